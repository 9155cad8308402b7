//! Runs the conformance suite on every engine that is compiled in. See `cargo xtask test-engines`.
//!
//! `RUNPEN_ENGINES` (names, separated by commas) and `RUNPEN_CASES` (part of a name) narrow it.
//! A whole run also checks `docs/engines.md`, or rewrites it if `RUNPEN_WRITE_PAGE` is set.

mod page;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use runpen::{ENGINES, EngineInfo, detect};
use runtime_conformance::Subject;

#[tokio::main]
async fn main() -> ExitCode {
    // cargo-nextest asks each test program for its list first.
    if std::env::args().any(|arg| arg == "--list") {
        if !std::env::args().any(|arg| arg == "--ignored") {
            println!("conformance: test");
        }
        return ExitCode::SUCCESS;
    }
    let [named, cases] =
        ["RUNPEN_ENGINES", "RUNPEN_CASES"].map(|name| std::env::var(name).unwrap_or_default());
    let named: Vec<_> = named.split_terminator(',').collect();
    let compiled = || ENGINES.iter().filter(|engine| engine.is_compiled_in());
    if let Some(name) = named.iter().find(|name| !compiled().any(|engine| engine.name == **name)) {
        eprintln!("this build has no engine named {name}");
        return ExitCode::FAILURE;
    }
    let subjects: Vec<_> = compiled()
        .filter(|engine| named.is_empty() || named.contains(&engine.name))
        .map(subject)
        .collect();
    let report = runtime_conformance::run(&subjects, &cases).await;
    print!("{report}");
    let is_whole = named.is_empty() && cases.is_empty();
    if report.passed() && (!is_whole || page::keep_current(&report)) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// An engine's known gaps are in `gaps/NAME.toml`, if it has any.
fn subject(engine: &'static EngineInfo) -> Subject {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("gaps/{}.toml", engine.name));
    let text = if file.exists() { std::fs::read_to_string(file).unwrap() } else { String::new() };
    let mut gaps: BTreeMap<String, String> = toml::from_str(&text).unwrap();
    gaps.retain(|case, _| {
        detect::from_extension(case.as_ref())
            .is_none_or(|(language, _)| language == engine.language)
    });
    let subject = Subject::new(|| engine.runtime().unwrap());
    gaps.into_iter().fold(subject, |subject, (case, reason)| subject.gap(case, reason))
}
