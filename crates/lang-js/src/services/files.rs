//! Whole files, so that their pieces never become JavaScript values.

use runtime_core::Value;
use runtime_core::engine::CallError;
use runtime_worker::host;

/// The size of the first read. Most files fit, and the host makes a buffer of the size asked for.
const FIRST_READ: usize = 16 << 10;

/// Reads to the end of a handle, or all of a path.
pub(super) fn read(file: Value, flags: i64) -> Result<Vec<u8>, CallError> {
    match file {
        Value::Int(_) => read_to_end(&file),
        path => with_open(path, flags, 0o666, read_to_end),
    }
}

pub(super) fn write(path: Value, flags: i64, mode: i64, data: Value) -> Result<Value, CallError> {
    with_open(path, flags, mode, |handle| host::call("write", vec![handle.clone(), data]))
}

fn read_to_end(handle: &Value) -> Result<Vec<u8>, CallError> {
    let mut content = Vec::new();
    loop {
        let most = (content.len() * 8).max(FIRST_READ) as u64;
        match host::call("read", vec![handle.clone(), most.into()])? {
            Value::Bytes(piece) if !piece.is_empty() => content.extend_from_slice(&piece),
            _ => return Ok(content),
        }
    }
}

fn with_open<T>(
    path: Value,
    flags: i64,
    mode: i64,
    work: impl FnOnce(&Value) -> Result<T, CallError>,
) -> Result<T, CallError> {
    let handle = host::call("open", vec![path, flags.into(), mode.into()])?;
    let result = work(&handle);
    let closed = host::call("close", vec![handle]);
    result.and_then(|value| closed.map(|_| value))
}
