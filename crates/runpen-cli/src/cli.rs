//! The command line's grammar.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand};
use runpen::detect::Syntax;
use runpen::front_end;

use crate::mounts::MountSpec;

/// Runs untrusted code against the folders that you mount, and nothing else of this machine.
#[derive(Parser)]
#[command(name = "runpen", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a program
    #[command(after_help = "Examples:
  runpen run --mount ./data:/w report.py -- --month 3
  runpen run --mount ./out:/out:rw -c 'open(\"/out/a.txt\", \"w\").write(\"hi\")'
  echo '{\"a\": 1}' | runpen run -m json.tool")]
    Run(Run),
    /// Evaluate code, and print the value of its last expression as JSON
    #[command(after_help = "Example:
  runpen eval --lang python --input 'xs=[3, 1, 2]' 'sorted(xs)'")]
    Eval(Eval),
    /// Open a console
    #[command(after_help = "Example:
  runpen repl --lang python --mount .:/w:overlay --diff")]
    Repl(Options),
    /// Serve the tool run_code to an MCP client, over stdio or HTTP
    #[command(after_help = "Examples:
  runpen mcp --mount ~/project:/w:overlay --mcp-config servers.json
  runpen mcp --http 8000")]
    Mcp(Mcp),
    /// Review, apply or discard the changes to overlay mounts that were saved
    #[command(
        subcommand,
        after_help = "Example:
  runpen changes show | less
  runpen changes apply"
    )]
    Changes(Changes),
    /// Print a script that completes runpen's options in a shell
    #[command(after_help = "Example:
  source <(runpen completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// List the engines
    Engines {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
#[command(group(ArgGroup::new("program").required(true).args(["file", "code", "module"])))]
pub(crate) struct Run {
    /// The program, or - to read it from stdin. Its folder is visible only if you mount it
    pub(crate) file: Option<PathBuf>,
    /// Run this code
    #[arg(short, allow_hyphen_values = true)]
    pub(crate) code: Option<String>,
    /// Run this module
    #[arg(short)]
    pub(crate) module: Option<String>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARG")]
    pub(crate) args: Vec<String>,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Args)]
pub(crate) struct Eval {
    /// The code, or - to read it from stdin
    #[arg(allow_negative_numbers = true)]
    pub(crate) code: String,
    /// Bind a global; repeatable
    #[arg(long = "input", value_name = "NAME=JSON")]
    pub(crate) inputs: Vec<String>,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Args)]
pub(crate) struct Mcp {
    /// Live sessions; beyond this, the one that has been idle longest is closed
    #[arg(long, value_name = "COUNT", default_value = "64")]
    pub(crate) max_sessions: NonZeroUsize,
    /// Close a session that has been idle for this long
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = parse_duration)]
    pub(crate) session_idle: Duration,
    /// Serve streamable HTTP at this port of 127.0.0.1, or at IP:PORT, in place of stdio. Any address
    /// but loopback needs a bearer token, in the variable RUNPEN_MCP_TOKEN
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "8000", value_parser = parse_address)]
    pub(crate) http: Option<SocketAddr>,
    /// A name that HTTP clients reach this server by, beyond localhost and its addresses; repeatable
    #[arg(long, value_name = "NAME", requires = "http")]
    pub(crate) allow_host: Vec<String>,
    /// HTTP clients at once; one more is refused
    #[arg(long, value_name = "COUNT", default_value = "64", requires = "http")]
    pub(crate) max_clients: NonZeroUsize,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Subcommand)]
pub(crate) enum Changes {
    /// List the change sets, newest first
    List {
        /// Print a JSON list, with every change
        #[arg(long)]
        json: bool,
    },
    /// Print a change set's changes, then its patch
    Show(Which),
    /// Apply a change set to its folders, all or nothing, merging with your own edits
    Apply(Apply),
    /// Remove a change set
    Discard(Which),
}

#[derive(Args)]
pub(crate) struct Which {
    /// The change set [default: the newest]
    pub(crate) id: Option<String>,
}

#[derive(Args)]
pub(crate) struct Apply {
    #[command(flatten)]
    pub(crate) which: Which,
    /// Leave this file or folder as it is; the changes to it stay saved; repeatable
    #[arg(long, value_name = "PATH")]
    pub(crate) keep: Vec<PathBuf>,
    /// Overwrite your version of each file that conflicts, and apply incomplete files. A new file
    /// of yours in a removed folder stays
    #[arg(long)]
    pub(crate) force: bool,
    /// Apply the changes of calls that were cut off too
    #[arg(long)]
    pub(crate) unfinished: bool,
}

#[derive(Args)]
pub(crate) struct Options {
    /// python, javascript, typescript, bash or shell [default: from the extension, else the code]
    #[arg(long, value_parser = front_end::syntax_named)]
    pub(crate) lang: Option<Syntax>,
    /// Prefer this engine (see `runpen engines`); repeatable
    #[arg(long = "engine", value_name = "ENGINE")]
    pub(crate) engines: Vec<String>,
    /// Show a folder to the guest, read-only unless it ends in :rw, or in :overlay to hold its
    /// writes for review; repeatable
    #[arg(long = "mount", value_name = "HOST:GUEST[:ro|rw|overlay]", value_parser = OsStringValueParser::new().try_map(MountSpec::parse))]
    pub(crate) mounts: Vec<MountSpec>,
    /// The guest's working directory [default: the first mount, else /tmp]
    #[arg(long, value_name = "GUEST_DIR")]
    pub(crate) cwd: Option<PathBuf>,
    /// Set a variable; repeatable. Nothing else of your environment is passed
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_variable)]
    pub(crate) env: Vec<(String, String)>,
    /// Wall time, such as 500ms or 2m [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub(crate) timeout: Option<Duration>,
    /// Guest memory [default: 256MiB; 2GiB for a host interpreter]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, allow_hyphen_values = true)]
    pub(crate) memory: Option<u64>,
    /// Keep only this much output, its head and tail, and print it at the end
    #[arg(long, value_name = "CHARS")]
    pub(crate) max_output: Option<usize>,
    /// A Python or JavaScript file that allows or denies commands, file operations and tool calls
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
    /// Start this stdio MCP server, and let the guest call its tools; repeatable
    #[arg(long, value_name = "COMMAND")]
    pub(crate) tools_from: Vec<String>,
    /// Start the servers of this mcpServers file; the guest calls tools.SERVER.TOOL; repeatable
    #[arg(long, value_name = "FILE")]
    pub(crate) mcp_config: Vec<PathBuf>,
    /// Import this module once, before the first run of the subprocess engine's Python; repeatable
    #[arg(long, value_name = "MODULE")]
    pub(crate) preload: Vec<String>,
    /// Let the subprocess engine's guests do all that you can, for a kernel that cannot confine them
    #[arg(long)]
    pub(crate) unconfined: bool,
    /// At the end, print the overlay mounts' changes as a patch
    #[arg(long)]
    pub(crate) diff: bool,
    /// At the end, apply the overlay mounts' changes, if the exit code is 0
    #[arg(long)]
    pub(crate) commit: bool,
    /// Print one JSON object with the output, the exit code and the outcome
    #[arg(long)]
    pub(crate) json: bool,
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = port.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or(text.parse()).map_err(|_| "expected a port, or IP:PORT")
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a duration above zero, such as 500ms, 30s or 2m")
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let bytes = front_end::parse_size(text).ok();
    bytes
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("expected a size of at least 1MiB, such as 256MiB or 2GiB")
}
