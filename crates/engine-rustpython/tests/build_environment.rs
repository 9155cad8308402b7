//! That no secret of a build reaches its executable.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use runtime_core::{Language, RunArgs, Workspace};

/// `.cargo/config.toml` sets it for every build script, and for this test.
const CANARY: &str = "RUNPEN_BUILD_CANARY";

#[tokio::test]
async fn the_executable_holds_nothing_of_its_builds_environment() {
    // Otherwise the linker would leave the interpreter out.
    let workspace = Workspace::builder().runtime(engine_rustpython::runtime()).build().unwrap();
    assert!(workspace.run(Language::Python, RunArgs::code("pass")).await.unwrap().success());

    let executable = fs::read(env::current_exe().unwrap()).unwrap();
    let executable = String::from_utf8_lossy(&executable);
    // An entry of the table that the environment would be in. Reversed, to keep it out of this file.
    assert!(executable.contains(&"derahs- cc".chars().rev().collect::<String>()));
    assert!(!executable.contains(&env::var(CANARY).unwrap()));
}

#[test]
fn a_dependents_build_fails_on_a_secret_and_gives_the_cure() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("dependent");
    let earlier = folder.join("build/rustpython-vm-0/out");
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&earlier).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.arg("--edition=2024").arg(source.join("build.rs")).env("CARGO_MANIFEST_DIR", source);
    assert!(rustc.arg("-o").arg(folder.join("script")).status().unwrap().success());
    let complaint = |variables: &[(&str, &str)]| {
        let mut script = Command::new(folder.join("script"));
        script.env_clear().env("OUT_DIR", folder.join("build/engine-rustpython-0/out"));
        let output = script.envs(variables.iter().copied()).output().unwrap();
        (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
    };

    let innocent = [("PATH", "/bin"), ("KEYBOARD", "us"), ("SSH_AUTH_SOCK", "/s"), ("TOKEN", "")];
    assert_eq!(complaint(&innocent), None);
    let wrapper = source.join("rustc-wrapper").display().to_string();
    for secret in [("GH_TOKEN", "s3cr3t"), ("apikey", "s3cr3t"), ("DB", "pg://me:s3cr3t@db/x")] {
        let said = complaint(&[secret, ("RUSTC_WRAPPER", "sccache")]).unwrap();
        assert!(said.contains(secret.0) && said.contains(&wrapper) && !said.contains("s3cr3t"));
        assert_eq!(complaint(&[secret, ("RUSTC_WRAPPER", &wrapper)]), None);
    }
    fs::write(earlier.join("env_vars.rs"), r#"sysvars! { "A" => "1", "OLD_KEY" => "2" }"#).unwrap();
    assert!(complaint(&[]).unwrap().contains("OLD_KEY"));
}
