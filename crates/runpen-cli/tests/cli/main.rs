//! The command as its users run it.

mod changes;
mod console;
mod host;
mod http;
mod mcp;
mod overlay;
mod run;
mod tool_servers;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder to run in, which holds `w/a.txt` and is also the state folder.
struct Home(TempDir);

#[derive(Debug)]
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(home.path().join("w")).unwrap();
        home.write("w/a.txt", "old\n");
        home
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// `line` is split as a shell would split it.
    fn command(&self, line: &str) -> Command {
        let mut command = self.prepare(Command::new(env!("CARGO_BIN_EXE_runpen")));
        command.args(shlex::split(line).unwrap());
        command
    }

    /// A line of `sh`, in which `$0` is the command.
    fn shell_command(&self, line: &str) -> Command {
        let mut command = self.prepare(Command::new("sh"));
        command.args(["-c", line, env!("CARGO_BIN_EXE_runpen")]);
        command
    }

    fn shell(&self, line: &str) -> Ran {
        Ran::of(self.shell_command(line), "")
    }

    fn prepare(&self, mut command: Command) -> Command {
        command.current_dir(self.path());
        command
            .env("XDG_STATE_HOME", self.path())
            .env("DATABASE_URL", "secret")
            .env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.run_with_input(line, "")
    }

    fn run_with_input(&self, line: &str, input: &str) -> Ran {
        Ran::of(self.command(line), input)
    }
}

impl Ran {
    fn of(mut command: Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn ok(self) -> String {
        assert_eq!((self.code, &*self.stderr), (0, ""), "{}", self.stdout);
        self.stdout
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn signal(child: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}
