//! Real npm packages, from a mounted folder, behave as they do on Node. This needs `npm` and `node`.

use std::path::Path;
use std::process::Command;

use runpen::fs::{DiskMount, Mode};
use runpen::{ENGINES, Language, Reach, RunArgs, Workspace};

const PACKAGES: &[&str] = &["lodash@4.18.1", "papaparse@5.7.2", "zod@4.6.7"];
const PROGRAMS: [(&str, &str); 2] =
    [("report.cjs", include_str!("report.cjs")), ("validate.mjs", include_str!("validate.mjs"))];

#[tokio::test]
async fn packages_behave_as_on_node() -> anyhow::Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("npm_packages");
    let options = ["--ignore-scripts", "--no-audit", "--prefer-offline", "--prefix"];
    stdout_of(Command::new("npm").arg("install").args(options).arg(&folder).args(PACKAGES))?;
    let engines: Vec<_> = ENGINES
        .iter()
        .filter(|engine| {
            engine.language == Language::JavaScript && engine.reach == Reach::Workspace
        })
        .filter(|engine| engine.is_compiled_in())
        .collect();
    assert!(!engines.is_empty());

    for (name, source) in PROGRAMS {
        std::fs::write(folder.join(name), source)?;
        let expected = stdout_of(Command::new("node").arg(folder.join(name)))?;
        for engine in &engines {
            let workspace = Workspace::builder()
                .mount("/app", DiskMount::open(&folder)?, Mode::ReadOnly)
                .shared_runtime(engine.runtime().unwrap())
                .build()?;
            let result =
                workspace.run(Language::JavaScript, RunArgs::file(format!("/app/{name}"))).await?;
            assert!(result.success(), "{name} on {}: {}", result.engine, result.stderr_text());
            assert_eq!(result.stdout_text(), expected, "{name} on {}", result.engine);
        }
    }
    Ok(())
}

fn stdout_of(command: &mut Command) -> anyhow::Result<String> {
    let output = command.output()?;
    anyhow::ensure!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
