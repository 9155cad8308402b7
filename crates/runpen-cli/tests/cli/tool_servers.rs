//! `--tools-from`, against `tool_server.py`.

use serde_json::json;

use crate::Home;
use crate::mcp::Client;

fn server(home: &Home, mode: &str) -> String {
    home.write("server.py", include_str!("tool_server.py"));
    format!("--tools-from 'python3 server.py {mode}'")
}

#[test]
fn every_page_of_tools_is_callable() {
    let home = Home::new();
    let line = format!(
        "eval {} 'import tools; [tools.get_user(id=2**70), await tools.aio.greet()]'",
        server(&home, "")
    );
    assert_eq!(
        home.run(&line).json(),
        json!([{"id": {"$int": "1180591620717411303424"}}, "hello\nthere"])
    );

    let mut client = Client::start(&home, &server(&home, ""));
    assert!(client.ask("tools/list", json!({})).to_string().contains("def get_user(*, id: int)"));
    assert_eq!(
        client.run(json!({"code": "import tools; tools.greet()"}))["structuredContent"]["value"],
        "hello\nthere"
    );
    client.end();
}

#[test]
fn a_call_that_hangs_holds_up_no_other() {
    let home = Home::new();
    let code = "import asyncio, tools; hung = asyncio.ensure_future(tools.aio.hang()); await asyncio.sleep(0.1); await tools.aio.greet()";
    assert_eq!(home.run(&format!("eval {} '{code}'", server(&home, ""))).json(), "hello\nthere");
}

#[test]
fn a_tool_that_fails_hangs_or_dies_says_so() {
    let home = Home::new();
    for (tool, code, cause) in [
        ("fail", 1, "ToolError: no luck"),
        ("die", 1, "python3 has stopped"),
        ("hang", 124, "timed out"),
    ] {
        let ran = home.run(&format!(
            "run --timeout 2s {} -c 'import tools; tools.{tool}()'",
            server(&home, "")
        ));
        assert!(ran.code == code && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_server_that_cannot_be_used_is_refused() {
    let home = Home::new();
    for (options, code, cause) in [
        (server(&home, "exit"), 125, "did not list its tools"),
        (server(&home, "endless"), 125, "did not list its tools"),
        (server(&home, "clash"), 2, "clash"),
        (server(&home, "") + " " + &server(&home, "again"), 2, "offered by both"),
    ] {
        let ran = home.run(&format!("run {options} -c 1"));
        assert!(ran.code == code && ran.stderr.contains(cause), "{ran:?}");
    }
}
