//! Our side, through `runpen mcp`, less the time of a ping.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::peers::Server;
use crate::rows::{How, Row};
use crate::{Batch, Contender, commands};

pub(crate) fn contender(row: &Row, engine: &str) -> Result<Contender> {
    let (command, folder) = commands::ours("mcp", row, engine)?;
    let (mut server, mut id) = (Server::start(command)?, 0);
    let mut ask = move |before: &str, method: &str, params: &Value| -> Result<Value> {
        id += 1;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        Ok(serde_json::from_str::<Value>(&server.ask(&format!("{before}{request}"))?)?["result"]
            .take())
    };
    let client = json!({"name": "bench", "version": "0"});
    ask(
        "",
        "initialize",
        &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    )?;

    let session = (row.how == How::McpStep).then_some("bench");
    let language = row.path.extension().and_then(|extension| extension.to_str());
    let call = |code: &str| json!({"name": "run_code", "arguments": {"code": code, "language": language, "session": session}});
    ask(
        "{\"jsonrpc\": \"2.0\", \"method\": \"notifications/initialized\"}\n",
        "tools/call",
        &call("x=0"),
    )?;
    let call = call(&std::fs::read_to_string(&row.path)?);
    Ok(Box::new(move |runs| {
        let _lives_as_long_as_this = &folder;
        // They alternate, since what a wake-up costs changes with where the kernel puts each side.
        let mut batch = Batch::default();
        for _ in 0..runs {
            let start = Instant::now();
            ask("", "ping", &json!({}))?;
            let pinged = Instant::now();
            let result = ask("", "tools/call", &call)?;
            let [both, ping] = [start.elapsed(), pinged - start].map(|time| time.as_secs_f64());
            batch.samples.push((both - 2.0 * ping) * 1e6);
            ensure!(result["isError"] == false, "{result}");
            batch.stdout =
                result["structuredContent"]["stdout"].as_str().context("no stdout")?.into();
        }
        Ok(batch)
    }))
}
