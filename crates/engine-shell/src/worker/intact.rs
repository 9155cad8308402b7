//! A net under bashkit's text handling. Its variables and many of its commands hold only UTF-8, and
//! put U+FFFD for other bytes. If that character leaves the shell and never came in, data was
//! damaged, and the line is halted.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// The character was in something that this guest read.
static CAME_IN: AtomicBool = AtomicBool::new(false);

fn holds_replacement(bytes: &[u8]) -> bool {
    !bytes.is_ascii() && bytes.windows(REPLACEMENT.len()).any(|window| window == REPLACEMENT)
}

pub(super) fn start_afresh() {
    CAME_IN.store(false, Relaxed);
}

pub(super) fn note_input(bytes: &[u8]) {
    CAME_IN.fetch_or(holds_replacement(bytes), Relaxed);
}

pub(super) fn note_source(source: &str) {
    note_input(source.as_bytes());
    CAME_IN.fetch_or(
        ["fffd", "FFFD", "\\xbf\\xbd"].iter().any(|escape| source.contains(escape)),
        Relaxed,
    );
}

pub(super) fn check(bytes: &[u8]) -> std::io::Result<()> {
    if !CAME_IN.load(Relaxed) && holds_replacement(bytes) {
        return Err(super::halt::halt(
            "bash: refused to write damaged data: bytes that are not UTF-8 passed through a variable or a text \
             command (convert them with iconv, or use python3)",
        ));
    }
    Ok(())
}

/// The same for a path. A listing puts U+FFFD in a name too, which then names another file.
pub(super) fn check_name(path: &[u8]) -> std::io::Result<()> {
    if !CAME_IN.load(Relaxed) && holds_replacement(path) {
        let path = String::from_utf8_lossy(path);
        return Err(super::halt::halt(format!(
            "bash: {path}: the name is not UTF-8 (use python3)"
        )));
    }
    Ok(())
}
