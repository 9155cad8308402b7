//! Has python3 load the shared library, as it would an extension module.

use std::process::Command;

#[test]
fn every_engine_runs_from_a_shared_library_before_and_after_a_fork() {
    let built = std::env::current_exe().unwrap().with_file_name("librunpen_embedded.so");
    let folder = tempfile::Builder::new().prefix("a: b").tempdir().unwrap();
    std::fs::copy(built, folder.path().join("embedded.so")).unwrap();

    let host = concat!(env!("CARGO_MANIFEST_DIR"), "/host.py");
    let mut python = Command::new("python3");
    let output = python.args([host, "./embedded.so"]).current_dir(&folder).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!((&*output.stdout, output.status.code()), (&b"done\n"[..], Some(0)), "{errors}");
}
