//! The `runpen` command, as a function that the Python and Node packages call too.

mod allocator;
mod changes;
mod cli;
mod engines;
mod eval;
mod failure;
mod flags;
mod mcp;
mod mounts;
mod overlays;
mod repl;
mod report;
mod run;
mod say;
mod setup;
mod signals;
mod state;
mod terminal;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};
use cli::{Cli, Command, Options};
use failure::{Failure, Result};
use runpen::Config;
use runpen_mcp::ToolServers;

/// Runs the command line `args`, whose first word is the program's name, and returns the exit code.
///
/// It takes over the process's standard streams and signals, and leaves threads behind, so the
/// caller should exit next.
pub fn main(args: impl IntoIterator<Item = OsString>) -> i32 {
    allocator::merge_on_free();
    let exit_code = Cli::try_parse_from(args).map_err(Failure::from).and_then(|cli| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        // Leaked, because shutting it down would wait for a read of stdin that may never end.
        Box::leak(Box::new(runtime.map_err(Failure::internal)?)).block_on(async {
            let mut servers = None;
            let exit_code = dispatch(cli.command, &mut servers).await;
            if let Some(servers) = servers {
                servers.stop().await;
            }
            exit_code
        })
    });
    exit_code.unwrap_or_else(Failure::report)
}

async fn dispatch(command: Command, servers: &mut Option<ToolServers>) -> Result<i32> {
    // A server's client is not kept waiting for the tool servers.
    let must_start = !matches!(command, Command::Mcp(_));
    let mut configure = async |options: &Options| -> Result<Config> {
        let mut config = options.config()?;
        options.start_servers(servers, must_start).await?;
        config.tool_groups.extend(servers.iter().flat_map(ToolServers::groups));
        Ok(config)
    };
    let touches_files = !matches!(command, Command::Completions { .. } | Command::Engines { .. });
    let just_finished = if touches_files { changes::recover().await } else { Vec::new() };
    match command {
        Command::Changes(command) => changes::run(command, &just_finished).await,
        Command::Run(args) => {
            let config = configure(&args.options).await?;
            run::run(args, &config).await
        }
        Command::Eval(args) => {
            let config = configure(&args.options).await?;
            eval::eval(args, &config).await
        }
        Command::Repl(options) => repl::repl(&options, &configure(&options).await?).await,
        Command::Mcp(args) => {
            let config = configure(&args.options).await?;
            Box::pin(mcp::serve(args, config)).await
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "runpen", &mut script);
            terminal::print(runpen::Stream::Stdout, &script).map(|()| 0).map_err(Failure::output)
        }
        Command::Engines { json } => engines::list(json),
    }
}
