//! Our side, through `runpen mcp`, less the time of a ping.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::peers::Server;
use crate::rows::{How, Row};
use crate::{Batch, Contender, commands};

const INITIALIZED: &str = "{\"jsonrpc\": \"2.0\", \"method\": \"notifications/initialized\"}\n";

pub(crate) fn contender(row: &Row, engine: &str) -> Result<Contender> {
    let (command, folder) = commands::ours("mcp", row, engine)?;
    let (mut server, mut id) = (Server::start(command)?, 0);
    // The result, and the microseconds from sending the request to receiving it.
    let mut ask = move |before: &str, method: &str, params: &Value| -> Result<(Value, f64)> {
        id += 1;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let (request, start) = (format!("{before}{request}"), Instant::now());
        let (answer, time) = (server.ask(&request)?, start.elapsed());
        Ok((serde_json::from_str::<Value>(&answer)?["result"].take(), time.as_secs_f64() * 1e6))
    };
    let client = json!({"name": "bench", "version": "0"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    ask("", "initialize", &hello)?;

    let session = (row.how == How::McpStep).then_some("bench");
    let language = row.path.extension().and_then(|extension| extension.to_str());
    let call = |code: &str| json!({"name": "run_code", "arguments": {"code": code, "language": language, "session": session}});
    ask(INITIALIZED, "tools/call", &call("x=0"))?;
    let call = call(&std::fs::read_to_string(&row.path)?);
    Ok(Box::new(move |runs| {
        let _lives_as_long_as_this = &folder;
        let mut batch = Batch::default();
        // They alternate, since what a wake-up costs changes with where the kernel puts each side.
        for _ in 0..runs {
            let (_, ping) = ask("", "ping", &json!({}))?;
            let (result, time) = ask("", "tools/call", &call)?;
            batch.samples.push(time - ping);
            ensure!(result["isError"] == false, "{result}");
            batch.stdout =
                result["structuredContent"]["stdout"].as_str().context("no stdout")?.into();
        }
        Ok(batch)
    }))
}
