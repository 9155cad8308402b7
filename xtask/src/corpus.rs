//! Runs outside programs with known answers through the `runpen` command.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::run::{Run, command, runpen};

#[derive(Deserialize)]
struct Case {
    id: String,
    language: String,
    code: String,
    stdout: Option<String>,
}

#[derive(Deserialize)]
struct Engine {
    name: String,
    language: String,
    available: bool,
}

pub(crate) fn run(folder: &Path, named: &[String]) -> Result<()> {
    let cases =
        read(folder).with_context(|| format!("cannot read the cases in {}", folder.display()))?;
    let runpen = runpen()?;
    let mut engines: Vec<Engine> =
        serde_json::from_str(&command(&runpen).args(["engines", "--json"]).read()?)?;
    engines.retain(|engine| engine.available && (named.is_empty() || named.contains(&engine.name)));
    if let Some(unknown) =
        named.iter().find(|name| !engines.iter().any(|engine| engine.name == **name))
    {
        anyhow::bail!("there is no engine named {unknown}");
    }
    if named.is_empty() {
        engines.sort_by(|a, b| a.language.cmp(&b.language));
        engines.dedup_by(|later, first| later.language == first.language);
    }

    let (mut passed, mut failed) = (0, 0);
    for engine in &engines {
        let own: Vec<_> = cases.iter().filter(|case| case.language == engine.language).collect();
        let mut failures = 0;
        for case in &own {
            if let Some(failure) = attempt(&runpen, engine, case)? {
                println!("FAILED on {}: {}: {failure}", engine.name, case.id);
                failures += 1;
            }
        }
        println!(
            "{} ({}): {} of {} pass",
            engine.name,
            engine.language,
            own.len() - failures,
            own.len()
        );
        (passed, failed) = (passed + own.len() - failures, failed + failures);
    }
    println!(
        "{passed} passed, {failed} failed, {} skipped",
        cases.iter().filter(|case| !engines.iter().any(|e| e.language == case.language)).count()
    );
    ensure!(passed > 0 && failed == 0, "the corpus did not pass");
    Ok(())
}

fn read(folder: &Path) -> Result<Vec<Case>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    let mut cases = Vec::new();
    for path in files {
        let text = fs::read_to_string(&path)?;
        for case in
            serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter()
        {
            cases.push(case.with_context(|| path.display().to_string())?);
        }
    }
    Ok(cases)
}

/// Why the case failed, if it did.
fn attempt(runpen: &Path, engine: &Engine, case: &Case) -> Result<Option<String>> {
    let mut call = command(runpen);
    call.args(["run", "--engine", &engine.name, "--lang", &case.language, "-"]);
    let mut child =
        call.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().context("no stdin")?.write_all(case.code.as_bytes())?;
    let output = child.wait_with_output()?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    Ok(match &case.stdout {
        _ if !output.status.success() => {
            Some(format!("{}: {}", output.status, stderr.lines().last().unwrap_or("")))
        }
        Some(wanted) if *wanted != stdout => Some(format!("printed {stdout:?}, not {wanted:?}")),
        _ => None,
    })
}
