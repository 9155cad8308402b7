//! Makes CPython's recursion use its C stack.
//!
//! CPython guards recursion by looking at its C stack. But a function that keeps all its variables
//! in WebAssembly locals takes little or none of it, and would recurse until the machine's stack
//! ran out. Each such function is given a frame.

use runtime_wasm::{Body, Symbols};
use wasm_encoder::BlockType;
use wasm_encoder::Instruction::{
    self, Block, Call, CallIndirect, End, GlobalGet, GlobalSet, I32Add, I32Const, I32Sub, Return,
};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasmparser::FuncType;
use wasmtime::Result;

const FRAME_BYTES: i32 = 64;

pub(crate) fn add_if_missing(body: &mut Body<'_>, symbols: &Symbols<'_>) -> Result<()> {
    let stack_checks =
        [symbols.function("_Py_CheckRecursiveCall")?, symbols.function("Py_EnterRecursiveCall")?];
    if !needs_frame(&body.code, stack_checks) {
        return Ok(());
    }
    let mut code = Vec::from(move_stack(-FRAME_BYTES));
    // The body's own `end` closes this block.
    code.push(Block(result_type(body.ty)?));
    for instruction in body.code.drain(..) {
        if matches!(instruction, Return) {
            code.extend(move_stack(FRAME_BYTES));
        }
        code.push(instruction);
    }
    code.extend(move_stack(FRAME_BYTES));
    code.push(End);
    body.code = code;
    Ok(())
}

/// `stack_checks` are the functions that C code calls before it recurses.
fn needs_frame(code: &[Instruction<'_>], stack_checks: [u32; 2]) -> bool {
    let checks_stack =
        code.iter().any(|one| matches!(one, Call(callee) if stack_checks.contains(callee)));
    // A function that reads the stack pointer and makes no frame has the check inlined.
    let reads_stack_pointer = code.iter().any(|one| matches!(one, GlobalGet(_)));
    let makes_calls = code.iter().any(|one| matches!(one, Call(_) | CallIndirect { .. }));
    let has_frame = code.windows(3).any(|run| {
        matches!(run, [GlobalGet(_), I32Const(bytes), I32Sub] if !checks_stack || *bytes >= FRAME_BYTES)
    });
    (checks_stack || reads_stack_pointer && makes_calls) && !has_frame
}

fn move_stack(bytes: i32) -> [Instruction<'static>; 4] {
    [GlobalGet(Body::STACK_POINTER), I32Const(bytes), I32Add, GlobalSet(Body::STACK_POINTER)]
}

fn result_type(ty: &FuncType) -> Result<BlockType> {
    Ok(match ty.results().first() {
        Some(&result) => BlockType::Result(RoundtripReencoder.val_type(result)?),
        None => BlockType::Empty,
    })
}
