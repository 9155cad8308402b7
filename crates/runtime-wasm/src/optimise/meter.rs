//! Makes the guest call the host now and then, whatever it runs, so that it can be stopped.
//!
//! A global, the fuel, counts down the work done: each turn of a loop, each return from a call that
//! could be part of a recursion, and the bytes of each bulk copy. Only the code added here can reach
//! it. wasmtime's epochs would do the same job, with a check at the start of every function, which
//! costs more and makes inlining pointless.

use std::collections::HashSet;

use wasmparser::{BlockType, Operator, ValType};
use wasmtime::{Result, bail};

use super::code::{Code, Label, Op};
use super::editable::Editable;
use crate::abi::SYSCALL_ARGUMENTS;
use crate::link::FUEL_GLOBAL;

/// Copying 2^5 bytes counts as one turn of a loop.
const BYTES_SHIFT: i32 = 5;
/// A copy of a constant length below this is not charged.
const SHORT_COPY_BYTES: i32 = 4096;

pub(super) fn apply(module: &mut Editable<'_>, refuel_syscall: u32) -> Result<()> {
    let mut body = vec![Operator::I64Const { value: refuel_syscall.into() }];
    body.extend(std::iter::repeat_n(Operator::I64Const { value: 0 }, SYSCALL_ARGUMENTS));
    body.extend([Operator::Call { function_index: 0 }, Operator::I32WrapI64]);
    let refuel = module.add_function("refuel", &[], body);

    let recursive = recursive_calls(&module.functions);
    for (caller, code) in (0..).zip(&mut module.functions) {
        meter(code, refuel, |callee| recursive.contains(&(caller, callee)))?;
    }
    Ok(())
}

/// A loop becomes `block $done (loop $again (block $old ... br $done) charge br $again)`. Branches
/// to its old label now leave the inner block, so only going round is charged.
struct MeteredLoop {
    again: Label,
    done: Label,
}

fn meter(code: &mut Code<'_>, refuel: u32, is_recursive: impl Fn(u32) -> bool) -> Result<()> {
    use Operator::{I32Const, I32ShrU, LocalGet, LocalTee};
    let one = [I32Const { value: 1 }];
    // An entry for each open block, which is `None` unless the block is a loop.
    let mut open: Vec<Option<MeteredLoop>> = Vec::new();
    for op in std::mem::take(&mut code.ops) {
        match op {
            Op::Loop(_, BlockType::FuncType(_)) => {
                bail!("a loop with parameters or several results cannot be metered")
            }
            Op::Loop(label, ty) => {
                let again = code.new_label();
                let done = code.new_label();
                open.push(Some(MeteredLoop { again, done }));
                let body = Op::Block(label, BlockType::Empty);
                code.ops.extend([Op::Block(done, ty), Op::Loop(again, ty), body]);
            }
            Op::Block(..) | Op::If(..) => {
                open.push(None);
                code.ops.push(op);
            }
            Op::End => match open.pop().flatten() {
                Some(MeteredLoop { again, done }) => {
                    code.ops.extend([Op::Br(done), Op::End]);
                    charge(code, &one, refuel);
                    code.ops.extend([Op::Br(again), Op::End, Op::End]);
                }
                None => code.ops.push(op),
            },
            Op::Plain(Operator::MemoryCopy { .. } | Operator::MemoryFill { .. })
                if !matches!(
                    code.ops.last(),
                    Some(Op::Plain(I32Const { value: 0..SHORT_COPY_BYTES }))
                ) =>
            {
                let local_index = code.new_local(ValType::I32);
                code.ops.extend([Op::Plain(LocalTee { local_index }), op]);
                let turns = [LocalGet { local_index }, I32Const { value: BYTES_SHIFT }, I32ShrU];
                charge(code, &turns, refuel);
            }
            // The charge follows the call, when its arguments no longer take up registers.
            // A recursion that never returns overflows the stack.
            Op::Plain(Operator::CallIndirect { .. } | Operator::Call { .. })
                if op.callee().is_none_or(&is_recursive) =>
            {
                code.ops.push(op);
                charge(code, &one, refuel);
            }
            _ => code.ops.push(op),
        }
    }
    Ok(())
}

/// Adds `fuel -= amount; if fuel < 0 { fuel = refuel() }`.
fn charge(code: &mut Code<'_>, amount: &[Operator<'static>], refuel: u32) {
    use Operator::{Call, I32Const, I32LtS, I32Sub};
    const GET: Operator<'_> = Operator::GlobalGet { global_index: FUEL_GLOBAL };
    const SET: Operator<'_> = Operator::GlobalSet { global_index: FUEL_GLOBAL };
    let label = code.new_label();
    code.ops.push(Op::Plain(GET));
    code.ops.extend(amount.iter().cloned().map(Op::Plain));
    code.ops.extend([I32Sub, SET, GET, I32Const { value: 0 }, I32LtS].map(Op::Plain));
    code.ops.push(Op::If(label, BlockType::Empty, Some(false)));
    code.ops.extend([Op::Plain(Call { function_index: refuel }), Op::Plain(SET), Op::End]);
}

/// The back edges of a depth-first search of the call graph, as callers and callees. Every cycle of
/// direct calls has one.
fn recursive_calls(functions: &[Code<'_>]) -> HashSet<(u32, u32)> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        NotYet,
        InProgress,
        Done,
    }
    let callees = |function: u32| functions[function as usize].ops.iter().filter_map(Op::callee);
    let mut visits = vec![Visit::NotYet; functions.len()];
    let mut back_edges = HashSet::new();
    for root in 0..functions.len() as u32 {
        if visits[root as usize] != Visit::NotYet {
            continue;
        }
        let mut path = vec![(root, callees(root))];
        while let Some((caller, remaining)) = path.last_mut() {
            visits[*caller as usize] = Visit::InProgress;
            let Some(callee) = remaining.next() else {
                visits[*caller as usize] = Visit::Done;
                path.pop();
                continue;
            };
            match visits[callee as usize] {
                Visit::NotYet => path.push((callee, callees(callee))),
                Visit::InProgress => _ = back_edges.insert((*caller, callee)),
                Visit::Done => {}
            }
        }
    }
    back_edges
}
