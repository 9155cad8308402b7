//! How long `runpen mcp` keeps a ping waiting while a guest does its worst, and the memory it takes.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::commands::provided;
use crate::readable;
use crate::rows::workload;

const PING_GOAL: Duration = Duration::from_millis(50);
const PING_INTERVAL: Duration = Duration::from_millis(1);

/// The title of each row, its program in `workloads/hostile`, and what its answer must hold.
const ROWS: &[(&str, &str, &str)] = &[
    ("ping: a time before 1970", "old_time.py", "value: -1"),
    ("ping: sorting ten files of 0.6 MB", "sort_files.py", "pending changes: 10"),
    ("ping: 20 MB of blank lines", "blank_lines.py", "pending changes: 1"),
    ("ping: moving 40,000 files", "move_folder.py", "pending changes: 40000"),
    ("ping: 40 integers of a million bits", "long_integers.py", "[99006562292"),
    ("ping: 7 million zeros", "zeros.py", "[0,0,0"),
    ("ping: 64 results of 16 MB, never taken", "untaken_results.py", "value: 64"),
    ("ping: a stalled tool server", "stalled_server.py", "timed_out"),
    ("ping: leaking open files", "leak_files.py", "limit of 1024"),
    ("ping: every limit spent at once", "everything.py", "[{"),
];

/// Prints a table of the rows that `filter` selects, or returns them as JSON.
pub(crate) fn all(filter: &str, as_json: bool) -> Result<Vec<Value>> {
    let mut results = Vec::new();
    for (index, (title, program, expected)) in
        ROWS.iter().filter(|row| row.0.contains(filter)).enumerate()
    {
        let (ping, peak_mib) = measure(program, expected).context(*title)?;
        let micros = ping.as_secs_f64() * 1e6;
        if as_json {
            results.push(json!({"row": title, "slowest_ping_us": micros, "peak_mib": peak_mib}));
            continue;
        } else if index == 0 {
            println!(
                "\n| While a guest runs | Slowest ping | Goal | Peak memory |\n|---|---|---|---|"
            );
        }
        let (title, verdict) =
            (&title["ping: ".len()..], if ping <= PING_GOAL { "met" } else { "missed" });
        println!("| {title} | {} | {PING_GOAL:?} {verdict} | {peak_mib} MiB |", readable(micros));
    }
    Ok(results)
}

/// Runs the program, then a small call and `show_changes`, each under a stream of pings.
fn measure(program: &str, expected: &str) -> Result<(Duration, u64)> {
    let folder = tempfile::tempdir()?;
    for name in ["overlay", "disk"] {
        std::fs::create_dir(folder.path().join(name))?;
    }
    let mut random = fastrand::Rng::with_seed(1);
    for file in 0..10 {
        let lines: String =
            (0..30_000).map(|_| format!("{:019}\n", random.u64(..1 << 60))).collect();
        std::fs::write(folder.path().join(format!("overlay/{file}.txt")), lines)?;
    }
    for file in 0..8 {
        std::fs::write(folder.path().join(format!("overlay/{file}.bin")), vec![1; 15 << 20])?;
    }
    let tools = format!("python3 '{}'", workload("hostile/tool_server.py").display());
    let timeout = if program == "stalled_server.py" { "3s" } else { "30s" };
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 1024; exec \"$0\" \"$@\""]);
    command.arg(provided("RUNPEN_BENCH_COMMAND")?.get_program());
    command.args([
        "mcp",
        "--mount=overlay:/w:overlay",
        "--mount=disk:/disk:rw",
        "--timeout",
        timeout,
    ]);
    command
        .args(["--tools-from", &tools])
        .current_dir(&folder)
        .env("XDG_STATE_HOME", folder.path());
    let mut client = Client::start(command)?;

    let code = std::fs::read_to_string(workload("hostile").join(program))?;
    let run = |code: &str| json!({"name": "run_code", "arguments": {"code": code, "language": "python", "session": "s"}});
    // What a stalled server keeps would add up over calls.
    for _ in 0..if program == "stalled_server.py" { 8 } else { 1 } {
        let answer = client.call_under_pings(&run(&code))?;
        ensure!(
            answer.contains(expected),
            "it answered {}",
            &answer[answer.floor_char_boundary(answer.len().saturating_sub(1500))..]
        );
    }
    client.call_under_pings(&run("1"))?;
    // The last row is about one call, and a patch of all that it wrote would be another.
    if program != "everything.py" {
        client.call_under_pings(&json!({"name": "show_changes"}))?;
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.child.id()))?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    Ok((client.slowest_ping, peak.context("no peak")?.parse::<u64>()? >> 10))
}

struct Client {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    slowest_ping: Duration,
}

impl Client {
    fn start(mut command: Command) -> Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no stdout")?).lines();
        let mut client = Self { child, answers, slowest_ping: Duration::ZERO };
        let about = json!({"name": "bench", "version": "0"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        client.send(json!({"id": "hello", "method": "initialize", "params": hello}))?;
        client.receive()?;
        client.send(json!({"method": "notifications/initialized"}))?;
        Ok(client)
    }

    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        Ok(self
            .child
            .stdin
            .as_ref()
            .context("no stdin")?
            .write_all(format!("{message}\n").as_bytes())?)
    }

    fn receive(&mut self) -> Result<String> {
        Ok(self.answers.next().context("it ended without an answer")??)
    }

    fn call_under_pings(&mut self, params: &Value) -> Result<String> {
        self.send(json!({"id": "call", "method": "tools/call", "params": params}))?;
        let mut answer = None;
        loop {
            let sent = Instant::now();
            self.send(json!({"id": "ping", "method": "ping"}))?;
            let mut line = self.receive()?;
            if line.contains("\"id\":\"call\"") {
                answer = Some(std::mem::replace(&mut line, self.receive()?));
            }
            self.slowest_ping = self.slowest_ping.max(sent.elapsed());
            ensure!(line.contains("\"id\":\"ping\""), "it sent {line:.200}");
            if let Some(answer) = answer {
                return Ok(answer);
            }
            std::thread::sleep(PING_INTERVAL);
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        self.child.wait().ok();
    }
}
