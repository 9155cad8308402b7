//! The repository's chores.

mod bench;
mod corpus;
mod dist;
mod install;
mod lint;
mod mcp_client;
mod new_engine;
mod node;
mod notices;
mod python;
mod run;
mod system;
mod tools;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use run::{Run, cargo};

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Run every check and test
    Test,
    /// Check the format, lints and types of all code
    Lint,
    /// Run the tests of the Node package
    TestNode,
    /// Run the tests of the Python package
    TestPython,
    /// Run the conformance suite, and print a table of engines by area
    TestEngines {
        /// Default: all
        engines: Vec<String>,
        /// Only the cases whose name holds this
        #[arg(long, default_value = "")]
        cases: String,
        /// Rewrite docs/engines.md from the results
        #[arg(long, conflicts_with_all = ["engines", "cases"])]
        write_page: bool,
    },
    /// Run the programs in a folder of .jsonl files (id, language, code, optional stdout)
    Corpus {
        folder: PathBuf,
        /// Default: the preferred engine of each language
        engines: Vec<String>,
    },
    /// Install the packages and the command outside the checkout, and run code on each
    Install,
    /// Build the wheel, the npm tarball and the command's archive, and install and run each
    Dist,
    /// Run a long mix of good and bad programs on every engine, and look for wrong results and leaks
    Soak {
        #[arg(long, default_value_t = 100_000)]
        runs: u64,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Call `runpen mcp` from the official Python client
    McpClient,
    /// Make the crate of a new engine, and enrol it in the command and the tests
    NewEngine {
        /// Lower-case letters and digits
        name: String,
        #[arg(long, default_value = "python", value_parser = ["python", "javascript", "shell"])]
        language: String,
    },
    /// Time runpen beside its peers
    Bench {
        /// Only the rows whose title holds this
        #[arg(default_value = "")]
        rows: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Redraw docs/performance.svg
        #[arg(long)]
        chart: bool,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    system::require_packages()?;
    match task {
        Task::Test => {
            lint::all()?;
            install::independence()?;
            new_engine::check()?;
            cargo("test")?.arg("--no-fail-fast").run()?;
            install::holds_no_environment(&run::runpen()?)?;
            mcp_client::run()?;
            node::test()?;
            python::test()
        }
        Task::Lint => lint::all(),
        Task::TestNode => node::test(),
        Task::TestPython => python::test(),
        Task::TestEngines { engines, cases, write_page } => {
            let chosen = [("RUNPEN_ENGINES", engines.join(",")), ("RUNPEN_CASES", cases)];
            let write = write_page.then_some(("RUNPEN_WRITE_PAGE", "1"));
            cargo("test")?.args(["--test", "conformance"]).envs(chosen).envs(write).run()
        }
        Task::Soak { runs, seed } => {
            let chosen =
                [("RUNPEN_SOAK_RUNS", runs.to_string()), ("RUNPEN_SOAK_SEED", seed.to_string())];
            cargo("test")?.args(["--test", "soak"]).envs(chosen).run()
        }
        Task::McpClient => mcp_client::run(),
        Task::NewEngine { name, language } => new_engine::run(&name, &language),
        Task::Corpus { folder, engines } => corpus::run(&folder, &engines),
        Task::Install => install::check(),
        Task::Dist => dist::all(),
        Task::Bench { rows, json, chart } => bench::run(&rows, json, chart),
    }
}
