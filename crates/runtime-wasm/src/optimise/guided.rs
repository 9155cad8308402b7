//! The passes that use a profile: they move rare code out of the way, and speed up frequent calls.

use std::collections::HashMap;

use wasmparser::{BlockType, Operator, ValType};

use super::code::{Code, Hint, Op};
use super::editable::Editable;
use super::passes::Passes;
use super::profile::Site;

/// A function whose sites were reached fewer times than this in training is left as it is.
const MIN_VISITS: u32 = 2000;
/// What happens at most once in this many times is rare.
const RARE_RATIO: u32 = 50;
/// A function is inlined where it was called this often for each of its ops, unless it is too long.
const MIN_CALLS_PER_OP: usize = 20;
const MAX_INLINED_OPS: usize = 1500;

pub(super) fn apply(module: &mut Editable<'_>, sites: Vec<Vec<Site>>, passes: Passes) {
    let mut optimiser = Optimiser { module, sites, passes };
    for function in 0..optimiser.sites.len() {
        optimiser.optimise(function as u32);
    }
}

struct Optimiser<'m, 'a> {
    module: &'m mut Editable<'a>,
    /// Empty for a function once work on it has begun.
    sites: Vec<Vec<Site>>,
    passes: Passes,
}

/// A function that is being rewritten.
struct Caller<'a> {
    code: Code<'a>,
    /// The first local of each function inlined so far. Later copies use the same locals.
    inlined_locals: HashMap<u32, u32>,
}

impl<'a> Optimiser<'_, 'a> {
    fn optimise(&mut self, function: u32) {
        let sites = std::mem::take(&mut self.sites[function as usize]);
        if sites.iter().map(|site| u64::from(site.reached)).sum::<u64>() < MIN_VISITS.into() {
            return;
        }
        let calls = sites[0].reached;
        let mut code = self.module.functions[function as usize].clone();
        let ops = std::mem::take(&mut code.ops);
        // A branch to a label that takes no value can move into a block of its own.
        let mut takes_no_value = vec![false; code.labels as usize];
        let mut caller = Caller { code, inlined_locals: HashMap::new() };
        for (op, site) in ops.into_iter().zip(sites) {
            let hint = if self.passes.branch_hints { branch_hint(site, calls) } else { None };
            if let Op::Block(label, BlockType::Empty) | Op::Loop(label, BlockType::Empty) = op {
                takes_no_value[label as usize] = true;
            }
            let code = &mut caller.code;
            match op {
                Op::If(label, ty, _) => code.ops.push(Op::If(label, ty, hint)),
                // A hint on the branch itself would call its target rare, however else it is reached.
                Op::BrIf(label, _) if hint == Some(false) && takes_no_value[label as usize] => {
                    let rare = Op::If(code.new_label(), BlockType::Empty, hint);
                    code.ops.extend([rare, Op::Br(label), Op::End]);
                }
                Op::BrIf(label, _) => code.ops.push(Op::BrIf(label, hint.filter(|&taken| taken))),
                Op::Plain(Operator::Call { function_index }) => {
                    self.call(&mut caller, function_index, site.reached);
                }
                Op::Plain(Operator::CallIndirect { type_index, .. })
                    if let Some(callee) = self.usual_callee(site, type_index) =>
                {
                    let local_index = code.new_local(ValType::I32);
                    let usual = Operator::I32Const { value: site.usual as i32 };
                    let test = [Operator::LocalTee { local_index }, usual, Operator::I32Eq];
                    let label = code.new_label();
                    code.ops.extend(test.map(Op::Plain));
                    code.ops.push(Op::If(label, BlockType::FuncType(type_index), None));
                    self.call(&mut caller, callee, site.lead);
                    let slot = Op::Plain(Operator::LocalGet { local_index });
                    caller.code.ops.extend([Op::Else, slot, op, Op::End]);
                }
                _ => code.ops.push(op),
            }
        }
        self.module.functions[function as usize] = caller.code;
    }

    /// The function that an indirect call of type `ty` usually reached, if it is worth a test.
    fn usual_callee(&self, site: Site, ty: u32) -> Option<u32> {
        if !self.passes.devirtualisation || site.lead <= MIN_VISITS.max(site.reached / 4) {
            return None;
        }
        let object = &self.module.object;
        // Slot 0 is the null pointer.
        let callee = *object.elements.get(site.usual.checked_sub(1)? as usize)?;
        let callee_type = object.function_types[callee as usize];
        (object.types[callee_type as usize] == object.types[ty as usize]).then_some(callee)
    }

    /// Adds a call that was made `count` times, or a copy of the callee if that pays for its size.
    fn call(&mut self, caller: &mut Caller<'a>, callee: u32, count: u32) {
        if count > 0 {
            self.optimise(callee);
        }
        let body = &self.module.functions[callee as usize];
        let size = body.ops.len();
        let pays =
            (1..MAX_INLINED_OPS).contains(&size) && count as usize >= size * MIN_CALLS_PER_OP;
        if self.passes.inlining && pays {
            caller.inline(callee, body);
        } else {
            caller.code.ops.push(Op::Plain(Operator::Call { function_index: callee }));
        }
    }
}

impl<'a> Caller<'a> {
    fn inline(&mut self, callee: u32, body: &Code<'a>) {
        let code = &mut self.code;
        let first_local = *self.inlined_locals.entry(callee).or_insert_with(|| {
            code.locals.extend(&body.locals);
            (code.locals.len() - body.locals.len()) as u32
        });
        // The arguments are on the stack, and the other locals start as zero on every call.
        for (local, ty) in body.locals.iter().enumerate().rev() {
            if local as u32 >= body.parameters {
                code.ops.push(Op::Plain(zero(*ty)));
            }
            let local_index = first_local + local as u32;
            code.ops.push(Op::Plain(Operator::LocalSet { local_index }));
        }
        for mut op in body.ops.iter().cloned() {
            op.relabel(|label| code.labels + label);
            if let Op::Plain(
                Operator::LocalGet { local_index }
                | Operator::LocalSet { local_index }
                | Operator::LocalTee { local_index },
            ) = &mut op
            {
                *local_index += first_local;
            }
            code.ops.push(op);
        }
        code.labels += body.labels;
    }
}

fn is_rare(count: u32, of: u32) -> bool {
    count <= of / RARE_RATIO
}

/// The hint for a condition in a function that was called `calls` times.
fn branch_hint(site: Site, calls: u32) -> Hint {
    if is_rare(site.reached.saturating_sub(site.not_zero), site.reached.max(calls)) {
        Some(true)
    } else if is_rare(site.not_zero, site.reached) {
        Some(false)
    } else {
        None
    }
}

fn zero(ty: ValType) -> Operator<'static> {
    match ty {
        ValType::I32 => Operator::I32Const { value: 0 },
        ValType::I64 => Operator::I64Const { value: 0 },
        ValType::F32 => Operator::F32Const { value: 0.0.into() },
        ValType::F64 => Operator::F64Const { value: 0.0.into() },
        ValType::V128 => Operator::V128Const { value: 0_i128.into() },
        ValType::Ref(ty) => Operator::RefNull { hty: ty.heap_type() },
    }
}
