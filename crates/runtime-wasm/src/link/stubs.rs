//! The functions that the linker writes itself.

use wasm_encoder::Function;
use wasmparser::{FuncType, ValType};
use wasmtime::{Result, ensure};

use crate::abi::SYSCALL_ARGUMENTS;

/// Stands in for an undefined function.
pub(super) fn trap() -> Function {
    let mut function = Function::new([]);
    function.instructions().unreachable().end();
    function
}

/// A function of type `ty` that passes its arguments on to the import.
pub(super) fn syscall(ty: &FuncType, number: u32) -> Result<Function> {
    let mut types = ty.params().iter().chain(ty.results());
    ensure!(
        ty.params().len() <= SYSCALL_ARGUMENTS
            && ty.results().len() <= 1
            && types.all(|ty| matches!(ty, ValType::I32 | ValType::I64)),
        "a system call takes up to {SYSCALL_ARGUMENTS} integers, and returns at most one"
    );
    let mut function = Function::new([]);
    let mut body = function.instructions();
    body.i64_const(number.into());
    for index in 0..SYSCALL_ARGUMENTS {
        match ty.params().get(index) {
            Some(ValType::I32) => body.local_get(index as u32).i64_extend_i32_s(),
            Some(_) => body.local_get(index as u32),
            None => body.i64_const(0),
        };
    }
    body.call(0);
    match ty.results() {
        [] => body.drop().end(),
        [ValType::I32] => body.i32_wrap_i64().end(),
        _ => body.end(),
    };
    Ok(function)
}
