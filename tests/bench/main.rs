//! Times runpen beside its peers. `cargo xtask bench` installs them and runs this.
//!
//! A row's contenders take turns, a batch at a time, so that a busy moment hits them alike. Every
//! contender must print what the first one printed.

mod chart;
mod commands;
mod footprint;
mod library;
mod mcp;
mod peers;
mod responsive;
mod rows;
mod wide;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rows::{How, Row};
use serde_json::json;

const ROUNDS: usize = 5;

/// The time of each run in microseconds, and what the last one printed.
#[derive(Default)]
pub(crate) struct Batch {
    samples: Vec<f64>,
    stdout: String,
}

impl Batch {
    /// Times `run`, which returns what was printed.
    fn of(runs: usize, mut run: impl FnMut() -> Result<String>) -> Result<Self> {
        let mut batch = Self::default();
        for _ in 0..runs {
            let start = std::time::Instant::now();
            batch.stdout = run()?;
            batch.samples.push(start.elapsed().as_secs_f64() * 1e6);
        }
        Ok(batch)
    }

    fn median(mut self) -> f64 {
        self.samples.sort_by(f64::total_cmp);
        self.samples[self.samples.len() / 2]
    }
}

/// Does this many runs.
pub(crate) type Contender = Box<dyn FnMut(usize) -> Result<Batch>>;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let filter = args.iter().find(|arg| !arg.starts_with("--")).map_or("", String::as_str);
    let as_json = args.iter().any(|arg| arg == "--json");
    if !as_json {
        println!(
            "| Row | Engine | Median | p99 | Peer | Median | p99 | Ratio | Goal |\n|{}",
            "---|".repeat(9)
        );
    }
    let (mut results, mut bars) = (Vec::new(), Vec::new());
    for row in rows::all().iter().filter(|row| row.title.contains(filter)) {
        let times = measure(row)?;
        for &(engine, peer, goal) in row.pairs {
            let (Some(&ours), Some(&theirs)) = (times.get(engine), times.get(peer)) else {
                eprintln!("{}: {engine} is not in this build", row.title);
                continue;
            };
            let ratio = ours[0] / theirs[0];
            bars.extend(
                goal.map(|goal| (format!("{}: {engine} / {peer}", row.title), ratio, goal)),
            );
            if as_json {
                let figures = |name, [median, p99]: [f64; 2]| json!({"name": name, "median_us": median, "p99_us": p99});
                results.push(json!({"row": row.title, "ours": figures(engine, ours), "peer": figures(peer, theirs), "ratio": ratio, "goal": goal}));
                continue;
            }
            let goal = goal.map_or(String::new(), |goal| {
                format!("{goal:.3} {}", if ratio <= goal { "met" } else { "missed" })
            });
            let [ours, theirs] = [ours, theirs].map(|figures| figures.map(readable).join(" | "));
            println!(
                "| {} | {engine} | {ours} | {peer} | {theirs} | {ratio:.3} | {goal} |",
                row.title
            );
        }
    }
    for (title, engine, figure) in footprint::all(filter)? {
        match as_json {
            true => results.push(json!({"row": title, "engine": engine, "figure": figure})),
            false => println!("| {title} | {engine} | {figure} |{}", " |".repeat(6)),
        }
    }
    results.extend(wide::all(filter, as_json)?);
    results.extend(responsive::all(filter, as_json)?);
    if args.iter().any(|arg| arg == "--chart") {
        std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/performance.svg"),
            chart::svg(&bars),
        )?;
    }
    if as_json {
        println!("{:#}", json!(results));
    }
    Ok(())
}

/// Each contender's median and 99th percentile.
fn measure(row: &Row) -> Result<BTreeMap<&'static str, [f64; 2]>> {
    let mut contenders: Vec<(&str, Contender, Vec<f64>)> = Vec::new();
    for &(engine, peer, _) in row.pairs {
        let bare = engine.split_once(", from ").map_or(engine, |(name, _)| name);
        if runpen::ENGINES.iter().any(|known| known.name == bare && known.is_compiled_in()) {
            for (name, ours) in [(peer, false), (engine, true)] {
                if contenders.iter().all(|(known, ..)| *known != name) {
                    contenders.push((name, contender(row, name, ours)?, Vec::new()));
                }
            }
        }
    }
    let mut expected = None;
    // The first round warms up, and is not counted.
    for round in 0..=ROUNDS {
        for (name, contender, samples) in &mut contenders {
            let batch = contender(row.runs.div_ceil(ROUNDS))?;
            let printed = batch.stdout.trim_end().to_owned();
            let expected = expected.get_or_insert_with(|| printed.clone());
            ensure!(
                printed == *expected,
                "{}: {name} printed {printed:.200}, not {expected:.200}",
                row.title
            );
            samples.extend(
                batch
                    .samples
                    .iter()
                    .filter(|_| round > 0)
                    .map(|sample| sample / row.operations as f64),
            );
        }
    }
    let figures = |(name, _, mut samples): (_, _, Vec<f64>)| {
        samples.sort_by(f64::total_cmp);
        (name, [samples[samples.len() / 2], samples[samples.len() * 99 / 100]])
    };
    Ok(contenders.into_iter().map(figures).collect())
}

fn contender(row: &Row, name: &'static str, ours: bool) -> Result<Contender> {
    match (ours, row.how) {
        (true, _) if name.contains(", from ") => peers::contender(row, name),
        (true, How::Command) => commands::runpen(row, name),
        (true, How::Mcp | How::McpStep) => mcp::contender(row, name),
        (true, How::McpFour) => mcp::at_once(row, name, 4),
        (false, How::McpFour) => mcp::at_once(row, row.pairs[0].0, 1),
        (true, _) => library::contender(row, name, true),
        (false, How::Policy) => library::contender(row, row.pairs[0].0, false),
        (false, _) if name == "bashkit" => library::bare_bashkit(row),
        (false, _) => peers::contender(row, name),
    }
}

fn folder_in_memory() -> Result<tempfile::TempDir> {
    Ok(tempfile::tempdir_in("/dev/shm")?)
}

fn readable(micros: f64) -> String {
    match micros {
        ..10.0 => format!("{micros:.2} µs"),
        ..1000.0 => format!("{micros:.0} µs"),
        ..100_000.0 => format!("{:.2} ms", micros / 1000.0),
        _ => format!("{:.0} ms", micros / 1000.0),
    }
}
