//! `runpen mcp --http`, spoken to in plain HTTP. `cargo xtask test` also runs the official clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::Home;

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(home: &Home, options: &str) -> Self {
        let mut child = home.command(&format!("mcp --http 0 {options}")).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.split('/').nth(2).unwrap().into();
        Self { child, address }
    }

    /// The whole response. HTTP/1.0 keeps it in one piece.
    fn send(&self, method: &str, headers: &str, body: &[u8]) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!(
            "{method} /mcp HTTP/1.0\r\nHost: {}\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n{headers}\r\n",
            self.address,
            body.len()
        );
        // The server may answer, and close, before it has read all of it.
        stream.write_all(&[head.as_bytes(), body].concat()).ok();
        let mut response = String::new();
        stream.read_to_string(&mut response).ok();
        response
    }

    fn ask(&self, headers: &str, method: &str, params: Value) -> String {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send("POST", headers, request.to_string().as_bytes())
    }

    fn initialize(&self) -> String {
        let client = json!({"name": "test", "version": "0"});
        self.ask(
            "",
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        )
    }

    /// The header that names a new client.
    fn join(&self) -> String {
        let response = self.initialize();
        let header = response.lines().find(|line| line.starts_with("mcp-session-id")).unwrap();
        let header = format!("{header}\r\n");
        self.send("POST", &header, br#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        header
    }

    fn bash(&self, client: &str, code: &str) -> String {
        let arguments = json!({"code": code, "language": "bash", "session": "same"});
        self.ask(client, "tools/call", json!({"name": "run_code", "arguments": arguments}))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        crate::signal(&self.child, rustix::process::Signal::TERM);
        self.child.wait().unwrap();
    }
}

#[test]
fn http_clients_are_apart_and_bounded() {
    let home = Home::new();
    let server = Server::start(&home, "--mount w:/w:overlay --max-clients 2 --commit");
    let [first, second] = [(); 2].map(|()| server.join());
    server.bash(&first, "v=1; echo 2 > /tmp/a; echo 3 > /w/a.txt");
    let look = "echo $v $(cat /tmp/a /w/a.txt)";
    assert!(server.bash(&first, look).contains(r#""stdout":"1 2 3\n""#));
    assert!(server.bash(&second, look).contains(r#""stdout":"old\n""#));
    assert!(!server.bash("", look).contains("stdout"));
    assert!(server.initialize().contains("already has 2 clients"));
    assert!(server.send("POST", &first, &vec![b' '; 21 << 20]).starts_with("HTTP/1.0 413"));

    server.send("DELETE", &first, b"");
    let is_committed = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        home.read("w/a.txt") == "3\n"
    };
    assert!((0..3000).any(is_committed));
    server.bash(&second, "echo 4 > /w/b.txt");
    drop(server);
    assert_eq!(home.read("w/b.txt"), "4\n");
}

#[test]
fn http_needs_a_token_beyond_loopback() {
    let ran = Home::new().shell("RUNPEN_MCP_TOKEN= timeout 60 $0 mcp --http 0.0.0.0:0");
    assert!(ran.code == 2 && ran.stderr.contains("set RUNPEN_MCP_TOKEN"), "{ran:?}");
}
