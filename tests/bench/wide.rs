//! Large jobs on every engine, through every interface, beside the real interpreter.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use runpen::{ENGINES, Language};
use serde_json::{Value, json};

use crate::rows::{How, Row, workload};
use crate::{Batch, Contender, commands, library, mcp, peers, readable};

/// A title, the name of its programs in `workloads`, and how they run.
const JOBS: [(&str, &str, How); 6] = [
    ("100 MB file, by lines and back", "lines", How::Files),
    ("10,000 small files", "small_files", How::Files),
    ("a million prints", "prints", How::Fresh),
    ("10 MB value in and out", "value", How::Value),
    ("heavy imports", "imports", How::Fresh),
    ("64 callers at once", "hello", How::Crowd),
];
const COLUMNS: [&str; 5] = ["A tenth", "Library", "Command", "MCP", "Real interpreter"];
/// Rounds go on for this long, or until there have been five.
const TIME_PER_ROW: Duration = Duration::from_secs(3);

/// Prints a table, or returns its rows as JSON.
pub(crate) fn all(filter: &str, as_json: bool) -> Result<Vec<Value>> {
    if !as_json {
        println!("\n| Job | Engine | {} | Ratio |\n|{}", COLUMNS.join(" | "), "---|".repeat(8));
    }
    let mut results = Vec::new();
    for (title, name, how) in JOBS.into_iter().filter(|(title, ..)| title.contains(filter)) {
        for (language, extension, real) in [
            (Language::Python, "py", "python3"),
            (Language::JavaScript, "js", "node, new process"),
            (Language::Shell, "sh", "bash"),
        ] {
            let program = workload(&format!("{name}.{extension}"));
            let engines = ENGINES.iter().filter(|engine| {
                engine.language == language && engine.is_compiled_in() && program.exists()
            });
            for engine in engines.map(|engine| engine.name) {
                let (full, folder) =
                    (Row::large(title, program.clone(), how), tempfile::tempdir()?);
                let tenth = tenth_of(&full, folder.path())?;
                // The others cannot take so large an input, and have one caller.
                let whole = (![How::Value, How::Crowd].contains(&how)).then_some(&full);
                let contenders = [
                    tenth.map(|row| library::contender(&row, engine, true)),
                    Some(library::contender(&full, engine, true)),
                    whole.map(|row| commands::runpen(row, engine)),
                    whole.map(|row| mcp::contender(row, engine)),
                    whole.map(|row| peers::contender(row, real)),
                ];
                let contenders = contenders.into_iter().map(Option::transpose);
                let times = measure(contenders.collect::<Result<_>>()?)
                    .with_context(|| format!("{title} on {engine}"))?;
                let engine = if engine == "subprocess" {
                    format!("{engine}, {}", language.name())
                } else {
                    engine.into()
                };
                let ratio = times[1]
                    .clone()
                    .ok()
                    .zip(times[4].clone().ok())
                    .map(|(ours, real)| ours / real);
                if as_json {
                    let medians =
                        times.iter().map(|time| time.clone().map_or_else(Value::from, Value::from));
                    let medians: serde_json::Map<_, _> =
                        COLUMNS.map(String::from).into_iter().zip(medians).collect();
                    results.push(json!({"row": title, "engine": engine, "medians_us": medians, "ratio": ratio}));
                } else {
                    let cells: Vec<_> = times
                        .into_iter()
                        .map(|time| time.map_or_else(|why| why, readable))
                        .collect();
                    let ratio = ratio.map_or(String::new(), |ratio| format!("{ratio:.2}"));
                    println!("| {title} | {engine} | {} | {ratio} |", cells.join(" | "));
                }
            }
        }
    }
    Ok(results)
}

/// The same job with the last zero taken off its `SIZE`. `None` if it has no size.
fn tenth_of(row: &Row, folder: &Path) -> Result<Option<Row>> {
    if row.how == How::Value {
        return Ok(Some(Row { records: row.records / 10, ..row.clone() }));
    }
    let mut code = std::fs::read_to_string(&row.path)?;
    let Some(size) = code.find("SIZE") else { return Ok(None) };
    code.remove(size + code[size..].find('0').context("the size has no zero")?);
    let path = folder.join(row.path.file_name().context("it is no file")?);
    std::fs::write(&path, code)?;
    Ok(Some(Row { path, ..row.clone() }))
}

/// Each contender's median, or else "fails", or nothing where there is no contender.
fn measure(mut contenders: Vec<Option<Contender>>) -> Result<Vec<Result<f64, String>>> {
    let blank = |contender: &Option<_>| {
        contender.as_ref().map(|_| Batch::default()).ok_or_else(String::new)
    };
    let mut batches: Vec<_> = contenders.iter().map(blank).collect();
    let start = Instant::now();
    for _ in (0..5).take_while(|_| start.elapsed() < TIME_PER_ROW) {
        for (contender, held) in contenders.iter_mut().zip(&mut batches) {
            let (Some(contender), Ok(all)) = (contender, &mut *held) else { continue };
            match contender(1) {
                Ok(batch) => {
                    all.samples.extend(batch.samples);
                    // MCP keeps only the head and the tail of long output.
                    all.stdout = batch.stdout.lines().last().unwrap_or_default().into();
                }
                Err(error) => {
                    eprintln!("{:.300}", error.to_string());
                    *held = Err("fails".into());
                }
            }
        }
    }
    let printed: Vec<_> = batches[1..].iter().flatten().map(|batch| &batch.stdout).collect();
    ensure!(printed.windows(2).all(|pair| pair[0] == pair[1]), "they printed {printed:?}");
    Ok(batches.into_iter().map(|batch| batch.map(Batch::median)).collect())
}
