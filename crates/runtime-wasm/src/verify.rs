//! Proves that a finished module cannot run for long without calling its host.
//!
//! The time limit rests on this property, so it is checked on the encoded bytes, by code that
//! shares nothing with the pass that establishes it. Keep it so: import nothing from this crate.

use std::collections::HashSet;

use wasmparser::{
    BlockType, ExternalKind, FunctionBody, Operator, Parser, Payload, TypeRef, Validator,
    WasmFeatures,
};
use wasmtime::error::Context;
use wasmtime::{Result, bail, ensure};

/// A copy or fill of a constant length below this needs no charge.
const MAX_FREE_BYTES: i32 = 4096;
/// A copy or fill must be charged at least one unit for every 2^this bytes.
const MAX_LENGTH_SHIFT: i32 = 12;
/// A larger charge could wrap the fuel round to a positive number.
const MAX_CHARGE: i32 = 1 << 30;

/// Checks that every loop and call cycle of `module` uses fuel.
///
/// A *charge* subtracts from the exported global `fuel`, and refills it from the host if it falls
/// below zero. The rules are:
///
/// - every branch back to a loop comes directly after a charge;
/// - a charge comes directly after every indirect call, and after at least one call in each cycle
///   of direct calls. A recursion that never returns ends when the stack overflows;
/// - a charge for its length comes directly after every long `memory.copy` and `memory.fill`;
/// - nothing but a charge writes the fuel;
/// - the module is valid WebAssembly 2, which has no tail calls or exceptions.
///
/// # Errors
///
/// If a rule is broken. The error names the rule and a function.
pub fn verify_metering(module: &[u8]) -> Result<()> {
    Validator::new_with_features(WasmFeatures::WASM2).validate_all(module)?;
    let mut imports = 0;
    let mut fuel = None;
    let mut bodies = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    ensure!(matches!(import?.ty, TypeRef::Func(_)), "an import is no function");
                    imports += 1;
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    if export.name == "fuel" && export.kind == ExternalKind::Global {
                        fuel = Some(export.index);
                    }
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body),
            _ => {}
        }
    }

    let fuel = fuel.context("the module exports no fuel")?;
    let mut refills = HashSet::new();
    for (function, body) in (imports..).zip(&bodies) {
        if only_calls_host(body, imports)? {
            refills.insert(function);
        }
    }
    let verifier = Verifier { fuel, refills };
    let mut uncharged_calls = vec![Vec::new(); imports as usize];
    for (function, body) in (imports..).zip(&bodies) {
        let callees = verifier.check(body).with_context(|| format!("in function {function}"))?;
        uncharged_calls.push(callees);
    }
    check_acyclic(&uncharged_calls)
}

/// Whether a function does nothing but return what an import answers to constant arguments.
fn only_calls_host(body: &FunctionBody<'_>, imports: u32) -> Result<bool> {
    let mut called = false;
    for operator in body.get_operators_reader()? {
        match operator? {
            Operator::Block { .. } | Operator::I64Const { .. } if !called => {}
            Operator::Call { function_index } if function_index < imports => called = true,
            Operator::I32WrapI64 | Operator::End => {}
            _ => return Ok(false),
        }
    }
    Ok(called)
}

struct Verifier {
    fuel: u32,
    /// The functions that a charge may call for more fuel.
    refills: HashSet<u32>,
}

/// An instruction, or a whole charge. No branch can enter a charge or leave it.
enum Step<'a> {
    /// A charge of at least one unit.
    Charge,
    /// A charge in proportion to this local, which may come to nothing.
    LengthCharge(u32),
    Other(&'a Operator<'a>),
}

impl Verifier {
    /// Checks the rules within one function, and returns the callees of its uncharged calls.
    fn check(&self, body: &FunctionBody<'_>) -> Result<Vec<u32>> {
        let operators = body.get_operators_reader()?.into_iter().collect::<Result<Vec<_>, _>>()?;
        let steps = self.steps(&operators);
        // For each open block, whether it is a loop. The first is the function's body.
        let mut is_loop = vec![false];
        let mut callees = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let Step::Other(operator) = step else { continue };
            let previous = steps[..index].last();
            let next = steps.get(index + 1);
            let check_branch = |depth: u32| -> Result<()> {
                let goes_back = is_loop[is_loop.len() - 1 - depth as usize];
                let is_charged = matches!(previous, Some(Step::Charge));
                ensure!(!goes_back || is_charged, "a loop is not metered");
                Ok(())
            };
            match operator {
                Operator::Block { .. } | Operator::If { .. } => is_loop.push(false),
                Operator::Loop { .. } => is_loop.push(true),
                Operator::End => _ = is_loop.pop(),
                Operator::Br { relative_depth } | Operator::BrIf { relative_depth } => {
                    check_branch(*relative_depth)?;
                }
                Operator::BrTable { targets } => {
                    check_branch(targets.default())?;
                    for depth in targets.targets() {
                        check_branch(depth?)?;
                    }
                }
                Operator::Call { function_index } if !matches!(next, Some(Step::Charge)) => {
                    callees.push(*function_index);
                }
                Operator::CallIndirect { .. } => {
                    ensure!(matches!(next, Some(Step::Charge)), "an indirect call is not metered");
                }
                Operator::MemoryCopy { .. } | Operator::MemoryFill { .. } => {
                    ensure!(covers_length(previous, next), "a copy or fill is not metered");
                }
                Operator::GlobalSet { global_index } => {
                    ensure!(*global_index != self.fuel, "the fuel is written outside a charge");
                }
                _ => {}
            }
        }
        Ok(callees)
    }

    fn steps<'a>(&self, mut operators: &'a [Operator<'a>]) -> Vec<Step<'a>> {
        let mut steps = Vec::with_capacity(operators.len());
        while let [first, others @ ..] = operators {
            let (step, rest) = self.charge(operators).unwrap_or((Step::Other(first), others));
            steps.push(step);
            operators = rest;
        }
        steps
    }

    /// The charge that `operators` start with, and what follows it.
    fn charge<'a>(&self, operators: &'a [Operator<'a>]) -> Option<(Step<'a>, &'a [Operator<'a>])> {
        use Operator as O;
        let [O::GlobalGet { global_index: read }, rest @ ..] = operators else { return None };
        let (step, rest) = match rest {
            [O::I32Const { value: 1..=MAX_CHARGE }, rest @ ..] => (Step::Charge, rest),
            [
                O::LocalGet { local_index },
                O::I32Const { value: 2..=MAX_LENGTH_SHIFT },
                O::I32ShrU,
                rest @ ..,
            ] => (Step::LengthCharge(*local_index), rest),
            _ => return None,
        };
        let [
            O::I32Sub,
            O::GlobalSet { global_index: written },
            O::GlobalGet { global_index: tested },
            O::I32Const { value: 0 },
            O::I32LtS,
            O::If { blockty: BlockType::Empty },
            O::Call { function_index },
            O::GlobalSet { global_index: refilled },
            O::End,
            rest @ ..,
        ] = rest
        else {
            return None;
        };
        let uses_fuel = [*read, *written, *tested, *refilled] == [self.fuel; 4];
        (uses_fuel && self.refills.contains(function_index)).then_some((step, rest))
    }
}

/// Whether the steps around a copy or fill show that it is short, or charge for its length.
fn covers_length(previous: Option<&Step<'_>>, next: Option<&Step<'_>>) -> bool {
    match (previous, next) {
        (Some(Step::Other(Operator::I32Const { value: 0..MAX_FREE_BYTES })), _) => true,
        (
            Some(Step::Other(Operator::LocalTee { local_index })),
            Some(Step::LengthCharge(local)),
        ) => local_index == local,
        _ => false,
    }
}

/// Removes functions that nothing calls until none is left. What remains is in or below a cycle.
fn check_acyclic(callees: &[Vec<u32>]) -> Result<()> {
    let mut callers = vec![0_usize; callees.len()];
    for &callee in callees.iter().flatten() {
        callers[callee as usize] += 1;
    }
    let mut uncalled: Vec<_> = (0..callees.len()).filter(|&index| callers[index] == 0).collect();
    while let Some(function) = uncalled.pop() {
        for &callee in &callees[function] {
            callers[callee as usize] -= 1;
            if callers[callee as usize] == 0 {
                uncalled.push(callee as usize);
            }
        }
    }
    match callers.iter().position(|&count| count > 0) {
        Some(function) => bail!("a call cycle that reaches function {function} is not metered"),
        None => Ok(()),
    }
}
