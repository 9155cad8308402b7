//! Modules from text, and back.

use runtime_wasm::{Linked, Linker};
use wasmtime::Result;

pub(crate) const STACK_BYTES: usize = 1 << 16;

/// Links modules given as their fields, and exports the functions whose names start with `run`.
pub(crate) fn link(
    objects: &[&str],
    configure: impl for<'a> FnOnce(Linker<'a>) -> Linker<'a>,
) -> Result<Linked> {
    let objects: Vec<_> = objects.iter().map(|fields| module(fields)).collect();
    let mut linker = Linker::new(STACK_BYTES).export_prefix("run");
    for object in &objects {
        linker = linker.object(object);
    }
    configure(linker).link()
}

pub(crate) fn module(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap()
}

/// The lines of a module's text, without indentation and comments.
pub(crate) fn lines(module: &[u8]) -> Vec<String> {
    let without_comments = |line: &str| {
        let mut line = line.split(";;").next().unwrap().to_owned();
        while let (Some(start), Some(end)) = (line.find("(;"), line.find(";)")) {
            line.replace_range(start..end + 2, "");
        }
        words(&line)
    };
    wasmprinter::print_bytes(module).unwrap().lines().map(without_comments).collect()
}

/// The names of a module's functions, in order.
pub(crate) fn function_names(module: &[u8]) -> Vec<String> {
    let name = |line: &String| Some(line.strip_prefix("(func $")?.split(' ').next()?.to_owned());
    lines(module).iter().filter_map(name).collect()
}

/// Compares the locals and code of the function with this name or index.
#[track_caller]
pub(crate) fn assert_function(module: &[u8], function: &str, expected: &str) {
    let lines = lines(module);
    let mut functions = lines.iter().enumerate().filter(|(_, line)| line.starts_with("(func "));
    let found = match function.parse::<usize>() {
        // Function 0 is the import.
        Ok(index) => functions.nth(index - 1),
        Err(_) => functions.find(|(_, line)| line.starts_with(&format!("(func {function} "))),
    };
    let body = lines[found.expect("no such function").0 + 1..].iter();
    let body: Vec<_> = body.take_while(|line| *line != ")").map(String::as_str).collect();
    assert_eq!(body.join(" "), words(expected));
}

#[track_caller]
pub(crate) fn assert_error<T>(result: Result<T>, expected: &str) {
    let message = format!("{:#}", result.err().expect("it should have failed"));
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
