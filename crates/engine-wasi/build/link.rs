//! What is linked into the interpreter, and how.

use runtime_wasm::{Linked, Linker};
use wasmtime::Result;

use crate::abi::{STACK_BYTES, STATIC_BUFFER_BYTES, SYSCALLS};
use crate::cpython::Package;
use crate::{frames, patches};

/// The files in `guest`. They come first, so their functions replace those of the same name.
const OWN_OBJECTS: [&str; 6] =
    ["glue", "allocator", "collector", "comprehensions", "last_value", "sqlite"];

/// The shared objects that make up the interpreter, each after those that it needs.
const LIBRARIES: [&str; 5] = [
    "libc.so",
    "libwasi-emulated-getpid.so",
    "libwasi-emulated-process-clocks.so",
    "libwasi-emulated-signal.so",
    "libpython3.14.so",
];

/// Functions that are called, replaced or patched by name, although no object exports them.
const INTERNAL: &[&str] = &[
    patches::PARSER_OVERFLOW,
    patches::SQLITE_HEADER_CHECK,
    "_PyCompile_PopFBlock",
    "_PyCompile_PushFBlock",
    "_PyCompile_RevertInlinedComprehensionScopes",
    "_PyCompile_TweakInlinedComprehensionScopes",
    "_PyGC_Collect",
    "__wasilibc_random",
    "checkAppendMsg",
    "dotlockCheckReservedLock",
    "dotlockLock",
    "dotlockUnlock",
    "isDate",
    "sqlite3NotPureFunc",
    "sqlite3_errcode",
    "sqlite3_errmsg",
    "sqlite3_result_error_nomem",
    "sqlite3_stricmp",
    "sqlite3_value_text",
    "unixCheckReservedLock",
    "unixFileSize",
    "unixLock",
    "unixRandomness",
    "unixRead",
    "unixUnlock",
    "unixWrite",
];

/// Imports that nothing calls: there is no C `main`, and `dlopen` never opens a library.
const UNDEFINED: &[&str] = &["__main_argc_argv", "dlsym"];
/// The C library's own WASI imports. The host's system calls replace the functions that use them.
const UNDEFINED_MODULES: &str = "wasi:";

pub(crate) fn link(package: &Package) -> Result<Linked> {
    let mut objects = Vec::new();
    for name in OWN_OBJECTS {
        objects.push(wat::parse_file(format!("guest/{name}.wat"))?);
    }
    for name in LIBRARIES {
        objects.push(package.read(name)?);
    }

    let mut linker = Linker::new(STACK_BYTES)
        .reserve(STATIC_BUFFER_BYTES)
        .expose(INTERNAL)
        .allow_undefined(UNDEFINED)
        .allow_undefined_modules(UNDEFINED_MODULES)
        .export_prefix("runpen_");
    for object in &objects {
        linker = linker.object(object);
    }
    for &(syscall, names) in SYSCALLS {
        for name in names {
            linker = linker.syscall(name, syscall as u32);
        }
    }
    linker.link_patched(|body, symbols| {
        patches::apply(body, symbols)?;
        frames::add_if_missing(body, symbols)
    })
}
