//! `runpen mcp`, spoken to in plain JSON-RPC. `cargo xtask test` also runs the official client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command};

use serde_json::{Value, json};

use crate::Home;

pub(crate) struct Client {
    pub(crate) child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Client {
    pub(crate) fn start(home: &Home, options: &str) -> Self {
        Self::of(home.command(&format!("mcp {options}")))
    }

    pub(crate) fn of(mut command: Command) -> Self {
        let mut child = command.spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self { child, answers, last_id: 0 };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}));
        client.tell(json!({"method": "notifications/initialized"}));
        client
    }

    fn tell(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.tell(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub(crate) fn next(&mut self) -> Value {
        serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap()
    }

    /// The next line from the server must be this request's answer.
    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut answer = self.next();
        assert_eq!(answer["id"], id, "{answer}");
        answer["result"].take()
    }

    pub(crate) fn run(&mut self, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": "run_code", "arguments": arguments}))
    }

    pub(crate) fn step(&mut self, session: &str, code: &str) -> Value {
        self.run(json!({"code": code, "session": session}))["structuredContent"].take()
    }

    /// Ends the server as clients do, and returns its stderr.
    pub(crate) fn end(self) -> String {
        let output = self.child.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    }
}

pub(crate) fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn the_description_comes_from_the_workspace() {
    let home = Home::new();
    let mut client = Client::start(&home, "--mount w:/data:rw --timeout 7s");
    let tools = client.ask("tools/list", json!({}))["tools"].take();
    assert_eq!(tools.as_array().unwrap().len(), 1);
    for part in ["python", "/data: read-write", "7s"] {
        assert!(tools[0]["description"].as_str().unwrap().contains(part), "{part}");
    }
    assert!(!tools.to_string().contains(home.path().to_str().unwrap()));
    client.end();
}

#[test]
fn failures_are_results_and_output_cannot_break_the_protocol() {
    let home = Home::new();
    let mut client = Client::start(&home, "--timeout 1s");
    let fenced =
        client.run(json!({"code": "```python\nprint('{\"id\": 2, \"result\": {}}')\n6 * 7\n```"}));
    assert_eq!(text(&fenced), "value: 42\n\nstdout:\n{\"id\": 2, \"result\": {}}");
    assert_eq!(
        (&fenced["structuredContent"]["value"], &fenced["isError"]),
        (&json!(42), &json!(false))
    );

    for (arguments, exit_code, cause) in [
        (json!({"code": "1 / 0"}), 1, "ZeroDivisionError"),
        (json!({"code": "input()", "language": "python"}), 1, "EOFError"),
        (json!({"code": "print(1", "session": "s"}), 1, "incomplete"),
        (json!({"code": "while True: pass"}), 124, "time limit is 1s"),
        (json!({"code": "1", "language": "cobol"}), 2, "cobol"),
        (json!({}), 2, "code"),
    ] {
        let failed = client.run(arguments);
        assert!(
            failed["isError"] == true
                && failed["structuredContent"]["exit_code"] == exit_code
                && text(&failed).contains(cause),
            "{failed}"
        );
    }
    let huge = client.run(json!({"code": "list(range(10**6))"}));
    assert!(huge["structuredContent"]["truncated"] == true && huge.to_string().len() <= 40_000);
    let long = client.run(json!({"code": "print('x' * 10**6, 'end'); 'y' * 10**6"}));
    assert!(
        long["structuredContent"]["truncated"] == true
            && text(&long).contains(" end")
            && long.to_string().len() <= 40_000
    );
    client.end();
}

#[test]
fn calls_run_concurrently_and_can_be_cancelled() {
    let home = Home::new();
    let mut client = Client::start(&home, "--timeout 10m");
    client.step("a", "x = 1");
    let busy = client.send(
        "tools/call",
        json!({"name": "run_code", "arguments": {"code": "while True: pass", "session": "a"}}),
    );
    assert_eq!(client.step("b", "2")["value"], 2);
    client.tell(json!({"method": "notifications/cancelled", "params": {"requestId": busy}}));
    assert_eq!(client.step("a", "x")["value"], 1);
    client.end();
}

#[test]
fn a_session_that_was_reset_says_so() {
    let home = Home::new();
    let mut client = Client::start(&home, "--max-sessions 2");
    for session in ["a", "b", "c"] {
        client.step(session, "x = 1");
    }
    assert_eq!(client.step("c", "x")["value"], 1);
    assert!(client.step("a", "x")["notes"].to_string().contains("at most 2 sessions"));
    let reset = client.run(json!({"code": "x", "session": "c", "reset": true}));
    assert!(text(&reset).contains("NameError") && text(&reset).contains("was reset"));
    client.end();

    let mut client = Client::start(&home, "--session-idle 50ms");
    client.step("a", "x = 1");
    client.run(json!({"code": "import time; time.sleep(0.5)"}));
    assert!(client.step("a", "x")["notes"].to_string().contains("50ms of idleness"));
    client.end();
}

#[test]
fn images_that_a_call_wrote_come_back() {
    let home = Home::new();
    let mut client = Client::start(&home, "");
    let write = |name: &str, content: &str| format!("open('/tmp/{name}', 'wb').write({content})\n");
    let code = write("a.PNG", "b'\\x89PNG\\r\\n\\x1a\\n'")
        + &write("fake.png", "b'no'")
        + &write("big.jpg", "bytes(5 << 20)");
    let content = client.run(json!({"code": code, "session": "s"}))["content"].take();
    assert_eq!(
        content[2],
        json!({"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"})
    );
    assert!(
        content[0]["text"].as_str().unwrap().contains("big.jpg is not shown")
            && content[3].is_null()
    );
    assert!(client.run(json!({"code": "1", "session": "s"}))["content"][1].is_null());
    client.end();
}

#[test]
fn an_overlays_changes_are_shown_and_outlive_the_server() {
    for terminate in [false, true] {
        let home = Home::new();
        let mut client = Client::start(&home, "--mount w:/w:overlay");
        assert_eq!(
            client.step("", "open('a.txt', 'w').write('new\\n')")["changes"][0]["path"],
            "/w/a.txt"
        );
        assert!(text(&client.ask("tools/call", json!({"name": "show_changes"}))).contains("+new"));
        if terminate {
            crate::signal(&client.child, rustix::process::Signal::TERM);
        }
        let stderr = client.end();
        assert_eq!(home.read("w/a.txt"), "old\n");
        let advice = stderr.split('`').nth(3).unwrap();
        assert_eq!(home.run(advice.strip_prefix("runpen ").unwrap()).code, 0);
        assert_eq!(home.read("w/a.txt"), "new\n");
    }
}

#[test]
fn a_long_list_of_changes_is_cut() {
    let home = Home::new();
    let mut client = Client::start(&home, "--mount w:/w:overlay");
    let object = client.step("", "for n in range(300): open(f'new{n}', 'w').close()");
    assert_eq!(
        (object["changes"].as_array().unwrap().len(), &object["truncated"]),
        (200, &json!(true))
    );
    client.end();
}
