//! What this crate adds to RustPython. Each program checks itself.

use runtime_core::{LanguageRuntime, RunArgs};

async fn check(name: &str, args: &[&str]) {
    let path = format!("{}/tests/programs/{name}", env!("CARGO_MANIFEST_DIR"));
    let program = RunArgs::script(name, std::fs::read(path).unwrap()).args(args.iter().copied());
    let result = engine_rustpython::runtime().run(program).await.unwrap();
    assert_eq!((&*result.stdout_text(), &*result.stderr_text()), ("done\n", ""));
}

#[tokio::test]
async fn sorting_is_stable_and_not_quadratic() {
    check("sorting.py", &[]).await;
}

#[tokio::test]
async fn deep_nesting_raises_a_catchable_error() {
    check("nesting.py", &[]).await;
    let program = RunArgs::code("[".repeat(9000) + &"]".repeat(9000));
    let result = engine_rustpython::runtime().run(program).await.unwrap();
    assert_eq!(
        (result.exit_code, &*result.stderr_text()),
        (1, "SyntaxError: too many nested parentheses\n")
    );
}

#[tokio::test]
async fn code_that_awaits_keeps_its_globals() {
    check("awaiting.py", &[]).await;
}

#[tokio::test]
async fn the_standard_library_works_on_the_bridge() {
    check("system.py", &[]).await;
}

#[tokio::test]
async fn nothing_tells_of_the_build_or_the_executable() {
    let executable = std::env::current_exe().unwrap();
    let folder = executable.parent().unwrap().to_str().unwrap();
    check("secrets_of_the_build.py", &["CARGO_", "/registry/src/", "runpen-helper", folder]).await;
}
