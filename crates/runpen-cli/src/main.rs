//! The `runpen` command.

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
mod render;
mod repl;
mod report;
mod run;
mod say;
mod setup;
mod signals;
mod state;
mod terminal;
mod tool_servers;

use clap::{CommandFactory, Parser};
use cli::{Cli, Command};
use failure::{Failure, Result};
use tool_servers::ToolServers;

fn main() {
    allocator::merge_on_free();
    let exit_code = Cli::try_parse().map_err(Failure::from).and_then(|cli| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        // Leaked, because shutting it down would wait for a read of stdin that may never end.
        Box::leak(Box::new(runtime.map_err(Failure::internal)?)).block_on(async {
            let mut servers = ToolServers::default();
            let exit_code = dispatch(cli.command, &mut servers).await;
            servers.stop().await;
            exit_code
        })
    });
    std::process::exit(exit_code.unwrap_or_else(Failure::report));
}

async fn dispatch(command: Command, servers: &mut ToolServers) -> Result<i32> {
    let touches_files = !matches!(command, Command::Completions { .. } | Command::Engines { .. });
    let just_finished = if touches_files { changes::recover().await } else { Vec::new() };
    match command {
        Command::Changes(command) => changes::run(command, &just_finished).await,
        Command::Run(args) => {
            let workspace = args.options.workspace(servers).await?;
            run::run(args, workspace).await
        }
        Command::Eval(args) => {
            let workspace = args.options.workspace(servers).await?;
            eval::eval(args, workspace).await
        }
        Command::Repl(options) => repl::repl(&options, options.workspace(servers).await?).await,
        Command::Mcp(mut args) => {
            args.options.max_output.get_or_insert(mcp::OUTPUT_CHARS);
            let workspace = args.options.workspace(servers).await?;
            mcp::serve(args, workspace).await
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "runpen", &mut script);
            terminal::print(runpen::Stream::Stdout, &script).map(|()| 0).map_err(Failure::output)
        }
        Command::Engines { json } => engines::list(json),
    }
}
