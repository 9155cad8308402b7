//! `--tools-from` and `--mcp-config`, against `tool_server.py`.

use serde_json::json;

use crate::Home;
use crate::mcp::Client;

fn server(home: &Home, mode: &str) -> String {
    home.write("server.py", include_str!("tool_server.py"));
    format!("--tools-from 'python3 server.py {mode}'")
}

/// A file with a server in each of `modes`, which are also their names. It is saved as on Windows.
fn config(home: &Home, modes: &[&str]) -> &'static str {
    server(home, "");
    let entry = |mode: &&str| {
        (mode.to_string(), json!({"command": "python3", "args": ["server.py", mode]}))
    };
    let servers: serde_json::Map<_, _> = modes.iter().map(entry).collect();
    home.write(
        "servers.json",
        format!("\u{feff}{:#}", json!({"mcpServers": servers})).replace('\n', "\r\n"),
    );
    "--mcp-config servers.json"
}

#[test]
fn every_page_of_tools_is_callable() {
    let home = Home::new();
    let line = format!(
        "eval {} 'import tools; [tools.get_user(id=2**64-1), await tools.aio.greet()]'",
        server(&home, "")
    );
    assert_eq!(
        home.run(&line).json(),
        json!([{"id": {"$int": "18446744073709551615"}}, ["hello", "there"]])
    );

    let mut client = Client::start(&home, &server(&home, ""));
    assert!(client.ask("tools/list", json!({})).to_string().contains("def get_user(*, id: int)"));
    assert_eq!(
        client.run(json!({"code": "import tools; tools.greet()"}))["structuredContent"]["value"],
        json!(["hello", "there"])
    );
    client.end();
}

#[test]
fn a_call_that_hangs_holds_up_no_other() {
    let home = Home::new();
    let code = "import asyncio, tools; hung = asyncio.ensure_future(tools.aio.hang()); await asyncio.sleep(0.1); await tools.aio.greet()";
    assert_eq!(home.run(&format!("eval {} '{code}'", server(&home, ""))).json()[0], "hello");
}

#[test]
fn a_tool_that_fails_hangs_or_dies_says_so() {
    let home = Home::new();
    for (tool, code, cause) in [
        ("fail", 1, "ToolError: no luck"),
        ("die", 1, "server has stopped"),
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
        ("--tools-from ./missing".into(), 2, "cannot start"),
        ("--mcp-config server.py".into(), 2, "server.py: it is not JSON"),
    ] {
        let ran = home.run(&format!("run {options} -c 1"));
        assert!(ran.code == code && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn two_commands_with_the_same_tools_are_both_callable() {
    let home = Home::new();
    let both = format!("{} {}", server(&home, "one"), server(&home, "two"));
    let ran =
        home.run(&format!("eval {both} '[tools.server.greet()[1], tools.server_2.greet()[1]]'"));
    assert_eq!(ran.json(), json!(["one", "two"]));
}

#[test]
fn a_server_of_any_version_is_followed_and_restarted() {
    let code = "
for server in tools.old, tools.modern:
    server.grow()
    server.grown()
    try: server.die()
    except ToolError: print(server.greet()[1])
";
    let home = Home::new();
    home.write("job.py", code);
    let ran = home.run(&format!("run {} job.py", config(&home, &["old", "modern", "exit"])));
    assert_eq!(ran.stdout, "old\nmodern\n", "{ran:?}");
    assert!(ran.stderr.contains("exit did not list its tools"), "{ran:?}");
}

#[test]
fn a_slow_server_delays_nothing_and_the_client_is_told_when_it_comes() {
    let home = Home::new();
    let mut client = Client::start(&home, config(&home, &["slow", "old"]));
    assert_eq!(client.step("", "tools.old.greet()[1]")["value"], "old");
    let before = client.ask("tools/list", json!({})).to_string();
    assert!(before.contains("tools.slow is still starting") && before.contains("search_tools"));
    home.write("go", "");
    assert_eq!(client.next()["method"], "notifications/tools/list_changed");
    assert!(client.ask("tools/list", json!({})).to_string().contains("class slow:"));
    client.end();
}

#[test]
fn a_file_that_names_runpen_itself_starts_it_once() {
    let home = Home::new();
    // With no guard, the depth would still be bounded.
    let line = format!(
        "[ ${{#DEPTH}} -lt 3 ] && DEPTH=x$DEPTH exec {} mcp --mcp-config servers.json",
        env!("CARGO_BIN_EXE_runpen")
    );
    home.write("start.sh", line);
    home.write(
        "servers.json",
        json!({"mcpServers": {"me": {"command": "sh", "args": ["start.sh"]}}}).to_string(),
    );
    let ran = home
        .run("eval --mcp-config servers.json \"tools.me.run_code(code='dir(tools)')['value']\"");
    assert_eq!(ran.json(), json!(["aio"]), "{ran:?}");
}
