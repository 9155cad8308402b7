//! Our side, through `runpen mcp`.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::peers::Server;
use crate::rows::{How, Row};
use crate::{Batch, Contender, commands};

const INITIALIZED: &str = "{\"jsonrpc\": \"2.0\", \"method\": \"notifications/initialized\"}\n";

struct Client {
    server: Server,
    last_id: u64,
    /// The parameters of the row's call.
    call: Value,
    _folder: tempfile::TempDir,
}

impl Client {
    fn start(row: &Row, engine: &str) -> Result<Self> {
        let (command, _folder) = commands::ours("mcp", row, engine)?;
        let session = (row.how == How::McpStep).then_some("bench");
        let language = row.path.extension().and_then(|extension| extension.to_str());
        let call = |code: &str| json!({"name": "run_code", "arguments": {"code": code, "language": language, "session": session}});
        let server = Server::start(command)?;
        let code = std::fs::read_to_string(&row.path)?;
        let mut client = Self { server, last_id: 0, call: call(&code), _folder };

        let info = json!({"name": "bench", "version": "0"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        let request = client.request("initialize", &hello);
        client.server.ask(&request)?;
        let request = client.request("tools/call", &call("x=0"));
        client.server.ask(&format!("{INITIALIZED}{request}"))?;
        Ok(client)
    }

    fn request(&mut self, method: &str, params: &Value) -> String {
        self.last_id += 1;
        json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
            .to_string()
    }

    /// The last answer, and the microseconds from sending `requests` together to receiving it.
    fn time(&mut self, requests: &[String]) -> Result<(String, f64)> {
        let lines = requests.join("\n");
        let start = Instant::now();
        let mut answer = self.server.ask(&lines)?;
        for _ in 1..requests.len() {
            answer = self.server.next_answer()?;
        }
        Ok((answer, start.elapsed().as_secs_f64() * 1e6))
    }

    /// What the last of `count` calls printed, and their time.
    fn call(&mut self, count: usize) -> Result<(String, f64)> {
        let call = self.call.clone();
        let requests: Vec<_> = (0..count).map(|_| self.request("tools/call", &call)).collect();
        let (answer, time) = self.time(&requests)?;
        let result = serde_json::from_str::<Value>(&answer)?["result"].take();
        ensure!(result["isError"] == false, "{result}");
        Ok((result["structuredContent"]["stdout"].as_str().context("no stdout")?.into(), time))
    }
}

/// One call at a time, less the time of a ping.
pub(crate) fn contender(row: &Row, engine: &str) -> Result<Contender> {
    let mut client = Client::start(row, engine)?;
    Ok(Box::new(move |runs| {
        let mut batch = Batch::default();
        // They alternate, since what a wake-up costs changes with where the kernel puts each side.
        for _ in 0..runs {
            let ping = client.request("ping", &json!({}));
            let (_, ping) = client.time(&[ping])?;
            let (stdout, time) = client.call(1)?;
            batch.samples.push(time - ping);
            batch.stdout = stdout;
        }
        Ok(batch)
    }))
}

pub(crate) fn at_once(row: &Row, engine: &str, count: usize) -> Result<Contender> {
    let mut client = Client::start(row, engine)?;
    Ok(Box::new(move |runs| Batch::of(runs, || Ok(client.call(count)?.0))))
}
