//! What a model meets.

use std::sync::Arc;

use runpen::agent::{Agent, Reply};
use runpen::fs::{MemoryMount, Mode};
use runpen::{Config, Effects, Language, Limits, MountConfig, Tool, ToolGroup, Value};
use serde_json::{Value as Json, json};

const PNG: &str = "iVBORw0KGgo=";

fn agent(config: &Config) -> Agent {
    config.agent(config.workspace().unwrap()).structured()
}

fn mounted(files: &[(&str, &str)], mode: Mode) -> Config {
    let tree = MemoryMount::new();
    files.iter().for_each(|(name, text)| tree.insert(name, *text).unwrap());
    let mut config = Config::default();
    config.mounts.push(MountConfig::tree("/w", Arc::new(tree), mode));
    config
}

async fn python(agent: &Agent, code: &str) -> Reply {
    agent.call("run_code", json!({"code": code, "language": "python"})).await
}

fn size(reply: &Reply) -> usize {
    json!([reply.text, reply.structured]).to_string().chars().count()
}

#[tokio::test]
async fn values_read_as_a_console_shows_them() {
    let agent = agent(&Config::default());
    for (code, text) in [
        ("import decimal; decimal.Decimal('1.10')", "value: Decimal('1.10')"),
        ("import datetime; [datetime.date(2020, 1, 2)]", "value: [datetime.date(2020, 1, 2)]"),
        ("'1.10'", "value: \"1.10\""),
        ("print('out'); {'a': None}", "value: {\"a\":null}\n\nstdout:\nout"),
        (
            "x = 1",
            "exit code: 0, with no output and no value: print what you need, or end with an expression",
        ),
        ("[2**70, -float('inf')]", "value: [1180591620717411303424,-Infinity]"),
        ("b'a\\xff'", "value: b\"a\\xff\""),
        ("exit(3)", "exit code: 3 (exited)"),
    ] {
        assert_eq!(python(&agent, code).await.text, text);
    }
    let failed = python(&agent, "print('out'); 1 / 0").await;
    assert!(failed.text.starts_with(
        "exit code: 1 (exited)\nerror: ZeroDivisionError: division by zero\n\nstderr:"
    ));
    for (config, language) in crate::each_engine().filter(|(_, it)| *it != Language::Shell) {
        let (code, text) = match language {
            Language::Python => ("{1}", "value: {1}"),
            _ => ("new Set([1])", "value: Set(1) { 1 }"),
        };
        let call = json!({"code": code, "language": language.name()});
        assert_eq!(
            self::agent(&config).call("run_code", call).await.text,
            text,
            "{:?}",
            config.engines
        );
    }
}

#[tokio::test]
async fn arguments_are_honoured_or_refused() {
    let agent = agent(&Config::default());
    for (call, wanted) in [
        (json!({"code": "len(s) + n", "inputs": {"s": "'\"\n", "n": 1}}), "value: 4"),
        (json!({"code": "echo \"$s\"", "inputs": {"s": "$(no)"}}), "stdout:\n$(no)"),
        (json!({"code": "while True: pass", "timeout": 0.1}), "the time limit is 100ms"),
        (json!({"code": "1", "timeout": 1e300}), "value: 1"),
        (json!({"code": "1", "timeout": -1}), "above zero"),
        (json!({"code": "1", "timeout": "1"}), "timeout: invalid type"),
        (json!({"code": "1", "stdin": ""}), "unknown field `stdin`"),
        (json!({"code": "1", "inputs": {"a b": 1}}), "not a variable's name"),
    ] {
        let reply = agent.call("run_code", call).await;
        assert!(reply.text.contains(wanted), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_reply_fits_and_what_was_cut_can_be_read() {
    let agent = agent(&mounted(&[], Mode::Overlay));
    let flood = "import sys\nfor n in range(300): open('x' * 200 + str(n), 'w').close()\n\
                 print(unit * 200_000); print(unit * 200_000, file=sys.stderr)\n";
    for unit in ["a", "\"", "\u{1}", "😀", "a\n"] {
        for end in [
            "unit * 99_000",
            "[unit] * 99_000",
            "[float('nan')] * 1200",
            "raise Exception(unit * 99_000)",
        ] {
            let call = json!({"code": format!("{flood}{end}"), "inputs": {"unit": unit}, "language": "python"});
            let reply = agent.call("run_code", call).await;
            assert!((20_000..=40_000).contains(&size(&reply)), "{unit:?} {end}: {}", size(&reply));
        }
    }
    for session in [None, Some("s")] {
        let call = json!({"code": "for n in range(50_000): print(n)", "session": session});
        let cut = agent.call("run_code", call).await;
        let path = cut.text.split_once("all of it is in ").unwrap().1.lines().next().unwrap();
        let call = json!({"code": format!("sed -n 25001p {path}"), "language": "bash", "session": session});
        assert_eq!(agent.call("run_code", call).await.text.lines().last(), Some("25000"));
    }
}

#[tokio::test]
async fn no_hint_names_a_setting_or_another_engine() {
    for (mut config, language) in crate::each_engine() {
        config.limits = Limits::default().held_bytes(1 << 20).tool_calls(0).value_bytes(1000);
        config.tools.push(Tool::new("t", "", json!({}), async |_| Ok(Value::Null)));
        let agent = agent(&config);
        let failing: &[_] = match language {
            Language::Python => &[
                "import nope",
                "tools.t()",
                "'x' * 9999",
                "open('/data/a')",
                "open('f', 'w').write('x' * 2**21)",
                "while True: pass",
            ],
            Language::JavaScript => &[
                "require('net').connect(1, '/nope')[0][0]",
                "await tools.t()",
                "'x'.repeat(9999)",
                "for (;;);",
            ],
            Language::Shell => &["python3 -c 'import nope'", "tools t", "cat /data/a", "sleep 9"],
        };
        for code in failing {
            if code.contains("'net'") && config.engines == ["subprocess"] {
                continue;
            }
            let call = json!({"code": code, "language": language.name(), "timeout": 1});
            let reply = agent.call("run_code", call).await;
            let all = json!([reply.text, reply.structured]).to_string();
            let signs = [" --", "Limits::", "Settings::", "subprocess engine", "raise it"];
            assert!(
                reply.is_error && !signs.iter().any(|sign| all.contains(sign)),
                "{code}: {all}"
            );
        }
    }
}

#[tokio::test]
async fn an_image_in_the_value_is_shown_once() {
    let mut config = Config::default();
    let block = json!({"type": "image", "mimeType": "image/jpeg", "data": PNG});
    let result = Value::from_json(&json!(["a chart", block])).unwrap();
    config
        .tools
        .push(Tool::new("chart", "", json!({}), move |_| std::future::ready(Ok(result.clone()))));
    let agent = agent(&config);
    for (code, text) in [
        ("tools.chart()", "value: [\"a chart\",\"<image 1>\"]"),
        ("(await tools.chart({}))[1] // js", "value: <image 1>"),
        (
            "import base64; d = base64.b64decode(tools.chart()[1]['data']); open('a.png', 'wb').write(d); d",
            "value: <image 1>",
        ),
    ] {
        let language = if code.ends_with("js") { "javascript" } else { "python" };
        let reply = agent.call("run_code", json!({"code": code, "language": language})).await;
        let images: Vec<_> = reply.images.iter().map(|it| (it.mime_type, it.base64())).collect();
        assert_eq!((&*reply.text, &images[..]), (text, &[("image/png", PNG.into())][..]));
    }
}

#[tokio::test]
async fn the_first_images_are_shown_and_the_rest_counted() {
    let code =
        r"for n in range(12): open(f'{n}.png', 'wb').write(b'\x89PNG\r\n\x1a\n' + bytes(n + 1))";
    for engine in ["wasi", "subprocess"] {
        let mut config = Config::default();
        config.engines.push(engine.into());
        let reply = python(&agent(&config), code).await;
        assert!(reply.images.iter().map(|image| image.data.len()).eq(9..17), "{engine}");
        assert!(reply.text.contains("/tmp/8.png and 3 more are not shown"), "{}", reply.text);
    }
}

#[tokio::test]
async fn the_description_fits_whatever_the_workspace_has() {
    for (tool_count, namespaces, mounts) in
        [(0, 1, 0), (3, 1, 1), (30, 2, 3), (500, 5, 80), (3000, 600, 1)]
    {
        let mut config = Config::default();
        for n in 0..mounts {
            let path = format!("/{}{n}", "é".repeat(if n % 2 == 0 { 3 } else { 120 }));
            config.mounts.push(MountConfig::tree(
                path,
                Arc::new(MemoryMount::new()),
                Mode::Overlay,
            ));
        }
        for namespace in 0..namespaces {
            let group = ToolGroup::new(&format!("server{namespace}"));
            let schema =
                json!({"properties": {"id": {"type": "integer", "description": "x".repeat(90)}}});
            let tool = |n| {
                Tool::new(format!("tool_{n}"), "Does it.", schema.clone(), async |_| {
                    Ok(Value::Null)
                })
            };
            group.set((0..tool_count / namespaces).map(tool));
            config.tool_groups.push(group);
        }
        let agent = agent(&config);
        let tools = agent.tools().await;
        let text = &tools[0].description;
        assert!(text.len() <= 4096 && agent.instructions().len() <= 2048, "{}", text.len());
        let start = &text[..text.floor_char_boundary(2048)];
        for part in ["python", "bash", "32-bit", "Packages", "/tmp", "30s", "256.0 MiB"] {
            assert!(start.contains(part), "{part}: {text}");
        }
        let has_search = tools.iter().any(|tool| tool.name == "search_tools");
        assert_eq!(
            (has_search, text.matches("def tool_0").count()),
            (tool_count > 3, usize::from(tool_count == 3))
        );
    }
}

#[tokio::test]
async fn effects_follow_the_mounts_and_tools() {
    let with_tool = |effects| {
        let mut config = Config::default();
        config
            .tools
            .push(Tool::new("t", "", json!({}), async |_| Ok(Value::Null)).with_effects(effects));
        config
    };
    let writes = Effects::NONE.read_only(false);
    for (config, wanted) in [
        (mounted(&[], Mode::ReadOnly), Effects::NONE),
        (mounted(&[], Mode::Overlay), writes),
        (mounted(&[], Mode::ReadWrite), writes.destructive(true)),
        (with_tool(Effects::NONE), Effects::NONE),
        (with_tool(Effects::default()), Effects::default()),
    ] {
        assert_eq!(agent(&config).tools().await[0].effects, wanted);
    }
}

#[tokio::test]
async fn changes_start_with_a_summary_and_ignored_files_are_only_counted() {
    let files = [
        (".gitignore", "\u{feff}*.log\r\n!keep.log\r\nbuild/\r\n"),
        ("src/a.py", "old\n"),
        ("gone", ""),
    ];
    let agent = agent(&mounted(&files, Mode::Overlay));
    let script = "mkdir -p build/x .cache/v .git; echo new > src/a.py; rm gone; echo '*' > .cache/.gitignore
        for f in build/x/1 build/2 .cache/v/3 .git/HEAD src/a.log keep.log; do echo content > $f; done";
    let ran = agent.call("run_code", json!({"code": script, "language": "bash"})).await;
    assert!(ran.text.contains("pending changes: 3, and 6 in ignored files"), "{}", ran.text);
    assert_eq!(ran.structured.unwrap()["changes"].as_array().unwrap().len(), 3);

    let show = async |path: Json| agent.call("show_changes", json!({"path": path})).await.text;
    let all = show(Json::Null).await;
    assert!(
        all.starts_with("Pending changes: 1 added, 1 modified, 1 deleted.\nNot shown"),
        "{all}"
    );
    assert!(
        all.contains("/w/build (2)")
            && all.matches("+content").count() == 1
            && all.contains("+new"),
        "{all}"
    );
    let one = show(json!("./src/../src/")).await;
    assert!(one.contains("+new") && !one.contains("keep.log") && one.contains("1 more"), "{one}");
    assert!(show(json!("/w/build/x")).await.contains("+content"));
    assert_eq!(show(json!("sr")).await, "No changes are pending under /w/sr.");
}
