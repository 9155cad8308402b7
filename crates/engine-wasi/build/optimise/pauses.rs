//! Makes the guest call the host now and then, whatever it runs, so that it can be stopped.
//!
//! A global counts down the work done: each turn of a loop, each return from a call that could be
//! part of a recursion, and the bytes of each bulk copy. Only the code added here can reach it.
//! wasmtime's epochs would do the same job, with a check at the start of every function,
//! which costs more and makes inlining pointless.

use std::collections::HashSet;

use wasmparser::{BlockType, Operator, ValType};

use super::Program;
use super::code::{Code, Label, Op};
use crate::link::FUEL_GLOBAL;

/// Copying 2^5 bytes counts as one turn of a loop.
const BYTES_SHIFT: i32 = 5;

/// `pause` is the function to call when the count runs out, which returns a new one.
pub(super) fn insert(program: &mut Program<'_>, pause: u32) {
    let recursive = recursive_calls(program);
    for (caller, code) in (0..).zip(&mut program.functions) {
        meter(code, pause, |callee| recursive.contains(&(caller, callee)));
    }
}

fn meter(code: &mut Code<'_>, pause: u32, recurses: impl Fn(u32) -> bool) {
    use Operator::{I32Const, I32ShrU, LocalGet, LocalTee};
    let one = [I32Const { value: 1 }];
    // For each open block that is a loop: its new label, and that of the block around it.
    let mut open: Vec<Option<(Label, Label)>> = Vec::new();
    for op in std::mem::take(&mut code.ops) {
        match op {
            // The loop's label goes to a block inside it, so that only going round is charged.
            Op::Loop(label, ty) => {
                assert!(!matches!(ty, BlockType::FuncType(_)), "a loop has parameters");
                let (again, done) = (code.label(), code.label());
                open.push(Some((again, done)));
                let round = Op::Block(label, BlockType::Empty);
                code.ops.extend([Op::Block(done, ty), Op::Loop(again, ty), round]);
            }
            Op::Block(..) | Op::If(..) => {
                open.push(None);
                code.ops.push(op);
            }
            Op::End if let Some((again, done)) = open.pop().flatten() => {
                code.ops.extend([Op::Br(done), Op::End]);
                charge(code, &one, pause);
                code.ops.extend([Op::Br(again), Op::End, Op::End]);
            }
            Op::Plain(Operator::MemoryCopy { .. } | Operator::MemoryFill { .. })
                if !matches!(code.ops.last(), Some(Op::Plain(I32Const { value: 0..4096 }))) =>
            {
                let local_index = code.local(ValType::I32);
                code.ops.extend([Op::Plain(LocalTee { local_index }), op]);
                let turns = [LocalGet { local_index }, I32Const { value: BYTES_SHIFT }, I32ShrU];
                charge(code, &turns, pause);
            }
            // After the call, its arguments are out of the way. Recursion that never returns
            // overflows the stack.
            Op::Plain(Operator::CallIndirect { .. } | Operator::Call { .. })
                if op.callee().is_none_or(&recurses) =>
            {
                code.ops.push(op);
                charge(code, &one, pause);
            }
            _ => code.ops.push(op),
        }
    }
}

fn charge(code: &mut Code<'_>, amount: &[Operator<'static>], pause: u32) {
    use Operator::{Call, GlobalGet, GlobalSet, I32Const, I32LtS, I32Sub};
    let (get, set) =
        (GlobalGet { global_index: FUEL_GLOBAL }, GlobalSet { global_index: FUEL_GLOBAL });
    let label = code.label();
    code.ops.push(Op::Plain(get.clone()));
    code.ops.extend(amount.iter().cloned().map(Op::Plain));
    code.ops.extend([I32Sub, set.clone(), get, I32Const { value: 0 }, I32LtS].map(Op::Plain));
    code.ops.push(Op::If(label, BlockType::Empty, Some(false)));
    code.ops.extend([Op::Plain(Call { function_index: pause }), Op::Plain(set), Op::End]);
}

/// Callers and callees, such that every cycle of direct calls has one of these calls.
fn recursive_calls(program: &Program<'_>) -> HashSet<(u32, u32)> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        NotYet,
        InProgress,
        Done,
    }
    fn visit(
        program: &Program<'_>,
        caller: u32,
        visits: &mut [Visit],
        found: &mut HashSet<(u32, u32)>,
    ) {
        visits[caller as usize] = Visit::InProgress;
        for callee in program.functions[caller as usize].ops.iter().filter_map(Op::callee) {
            match visits[callee as usize] {
                Visit::NotYet => visit(program, callee, visits, found),
                Visit::InProgress => _ = found.insert((caller, callee)),
                Visit::Done => {}
            }
        }
        visits[caller as usize] = Visit::Done;
    }
    let (mut visits, mut found) = (vec![Visit::NotYet; program.functions.len()], HashSet::new());
    for function in 0..visits.len() {
        if visits[function] == Visit::NotYet {
            visit(program, function as u32, &mut visits, &mut found);
        }
    }
    found
}
