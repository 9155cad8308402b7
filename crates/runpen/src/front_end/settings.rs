//! Settings that the bindings take by name or as text. An error says what was expected, and the
//! binding adds the argument's name.
#![allow(clippy::missing_errors_doc, reason = "the module's comment has them")]

use runtime_core::detect::{self, Syntax};
use runtime_core::fs::Mode;
use runtime_core::{Limits, OutputLimit};

/// Below this no interpreter starts. A smaller figure was most likely meant as MiB.
const MIN_MEMORY: u64 = 1 << 20;

/// The language that people call `name`.
pub fn syntax_named(name: &str) -> Result<Syntax, String> {
    detect::from_name(name).ok_or_else(|| {
        format!("expected python, javascript, typescript, bash or shell, not {name:.40?}")
    })
}

/// The mode `ro`, `rw` or `overlay`.
pub fn mode_named(name: &str) -> Result<Mode, String> {
    match name {
        "ro" => Ok(Mode::ReadOnly),
        "rw" => Ok(Mode::ReadWrite),
        "overlay" => Ok(Mode::Overlay),
        _ => Err(format!("expected ro, rw or overlay, not {name:.40?}")),
    }
}

/// The bytes of a size such as `256MiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = text.parse::<bytesize::ByteSize>().map(|size| size.as_u64());
    size.map_err(|_| format!("expected a size such as 256MiB or 2GiB, not {text:.40?}"))
}

/// Sets the field `name` of [`Limits`], which is any but `timeout`. `output` is in bytes.
pub fn with_limit(limits: Limits, name: &str, amount: u64) -> Result<Limits, String> {
    let count = usize::try_from(amount).unwrap_or(usize::MAX);
    Ok(match name {
        "memory" if amount < MIN_MEMORY => {
            return Err(format!("expected at least 1MiB, not {amount} bytes"));
        }
        "memory" => limits.memory(amount),
        "output" => limits.output(OutputLimit::Bytes(count)),
        "held_bytes" => limits.held_bytes(amount),
        "disk_growth" => limits.disk_growth(amount),
        "files_created" => limits.files_created(amount),
        "open_files" => limits.open_files(amount),
        "source_bytes" => limits.source_bytes(amount),
        "value_bytes" => limits.value_bytes(amount),
        "value_depth" => limits.value_depth(count),
        "tool_calls" => limits.tool_calls(amount),
        "tool_calls_in_flight" => limits.tool_calls_in_flight(count),
        _ => return Err("there is no such limit".into()),
    })
}
