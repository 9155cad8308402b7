//! Shell source, which alone among the languages would take a carriage return for part of a word.

/// A shell script as it would have been saved on Linux, if its first line says that it was not.
///
/// ```
/// assert_eq!(runtime_core::engine::script_as_typed(b"\xef\xbb\xbfa\r\nb\r\n"), b"a\nb\n");
/// assert_eq!(runtime_core::engine::script_as_typed(b"#!/bin/sh\rb"), b"#!/bin/sh\nb");
/// assert_eq!(runtime_core::engine::script_as_typed(b"tr -d '\r'"), b"tr -d '\r'");
/// ```
pub fn script_as_typed(source: &[u8]) -> Vec<u8> {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let lines = source.split_inclusive(|byte| *byte == b'\n');
    let first = lines.clone().next().unwrap_or_default();
    if first.ends_with(b"\r\n") {
        let parts = lines
            .flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |rest| [rest, b"\n"]));
        parts.flatten().copied().collect()
    } else if !first.ends_with(b"\n") && (first.starts_with(b"#") || first.ends_with(b"\r")) {
        source.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
    } else {
        source.into()
    }
}
