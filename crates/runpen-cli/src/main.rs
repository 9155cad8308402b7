//! The `runpen` command.

mod cli;
mod engines;
mod eval;
mod failure;
mod mounts;
mod report;
mod run;
mod setup;
mod terminal;

use clap::Parser;
use cli::{Cli, Command};
use failure::{Failure, Result};

fn main() {
    let exit_code = Cli::try_parse().map_err(Failure::from).and_then(|cli| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        // Leaked, because shutting it down would wait for a read of stdin that may never end.
        Box::leak(Box::new(runtime.map_err(Failure::internal)?)).block_on(dispatch(cli.command))
    });
    std::process::exit(exit_code.unwrap_or_else(Failure::report));
}

async fn dispatch(command: Command) -> Result<i32> {
    match command {
        Command::Run(args) => run::run(args).await,
        Command::Eval(args) => eval::eval(args).await,
        Command::Engines { json } => engines::list(json),
    }
}
