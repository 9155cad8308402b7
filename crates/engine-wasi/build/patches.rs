//! Changes constants that CPython and SQLite were compiled with.

use runtime_wasm::{Body, Symbols};
use wasm_encoder::Instruction::{self, Call, I32Const, I32Eq, I32GtU, I32Load8U, I32LtU};
use wasmtime::{Result, ensure};

/// What a rule of CPython's parser calls when it is nested `MAXSTACK` deep.
pub(crate) const PARSER_OVERFLOW: &str = "_Pypegen_stack_overflow";
const WASI_MAXSTACK: i32 = 4000;
const LINUX_MAXSTACK: i32 = 6000;
/// The function where SQLite reads a database's header.
pub(crate) const SQLITE_HEADER_CHECK: &str = "btreeBeginTrans";

pub(crate) fn apply(body: &mut Body<'_>, symbols: &Symbols<'_>) -> Result<()> {
    deepen_parser(&mut body.code, symbols.function(PARSER_OVERFLOW)?)?;
    if body.index == symbols.function(SQLITE_HEADER_CHECK)? {
        accept_wal_databases(&mut body.code)?;
    }
    Ok(())
}

/// Lets the parser nest as deeply as on Linux, which 200 brackets need.
fn deepen_parser(code: &mut [Instruction<'_>], overflow: u32) -> Result<()> {
    let checks =
        code.iter().filter(|one| matches!(one, Call(callee) if *callee == overflow)).count();
    if checks == 0 {
        return Ok(());
    }
    let patched =
        patch(code, LINUX_MAXSTACK, |run| matches!(run, [_, I32Const(WASI_MAXSTACK), I32Eq]));
    ensure!(patched == checks, "a rule of the parser has {patched} limits for {checks} checks");
    Ok(())
}

/// Lets SQLite read and write a database whose format versions, at bytes 18 and 19, say WAL.
/// It was built without WAL, so the host deals with the log: see `syscalls/sqlite`.
fn accept_wal_databases(code: &mut [Instruction<'_>]) -> Result<()> {
    let writable = patch(
        code,
        3,
        |run| matches!(run, [I32Load8U(at), I32Const(2), I32LtU] if at.offset == 18),
    );
    let readable = patch(
        code,
        2,
        |run| matches!(run, [I32Load8U(at), I32Const(1), I32GtU] if at.offset == 19),
    );
    ensure!((writable, readable) == (1, 1), "{SQLITE_HEADER_CHECK} must check each version once");
    Ok(())
}

/// Puts `value` in the middle of each run of three instructions that matches, and counts them.
fn patch(
    code: &mut [Instruction<'_>],
    value: i32,
    matches: impl Fn(&[Instruction<'_>]) -> bool,
) -> usize {
    let starts: Vec<_> = code
        .windows(3)
        .enumerate()
        .filter(|(_, run)| matches(run))
        .map(|(start, _)| start)
        .collect();
    for start in &starts {
        code[start + 1] = I32Const(value);
    }
    starts.len()
}
