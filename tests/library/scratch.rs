//! A session's one scratch tree, between languages, engines and the host.

use runpen::{Config, EvalArgs, EvalResult, Language, Limits, SessionId, Workspace};

async fn step(workspace: &Workspace, language: Language, session: &str, code: &str) -> EvalResult {
    workspace.eval(language, EvalArgs::new(code).session(session)).await.unwrap()
}

async fn bash(workspace: &Workspace, code: &str) -> String {
    let result = step(workspace, Language::Shell, "s", code).await;
    assert!(result.success() && result.stderr.is_empty(), "{code}: {}", result.stderr_text());
    result.stdout_text().into()
}

fn on_the_host() -> Workspace {
    let mut config = Config::default();
    config.engines.push("subprocess".into());
    config.workspace().unwrap()
}

fn append(language: Language) -> &'static str {
    match language {
        Language::Python => "with open('/tmp/log', 'a') as f: f.write('x')",
        Language::JavaScript => "require('fs').appendFileSync('/tmp/log', 'x')",
        Language::Shell => "printf x >> /tmp/log",
    }
}

#[tokio::test]
async fn every_engine_shares_it_and_no_other_session_does() {
    for (config, _) in crate::each_engine() {
        let workspace = config.workspace().unwrap();
        let id = SessionId::from("s");
        workspace.session_files(&id).write_file("/tmp/log", b"host ").await.unwrap();
        for language in [Language::ALL, Language::ALL].concat() {
            let result = step(&workspace, language, "s", append(language)).await;
            assert!(result.success(), "{:?}: {}", config.engines, result.stderr_text());
        }
        let log = workspace.session_files(&id).read_file("/tmp/log").await.unwrap();
        assert_eq!(log, b"host xxxxxx", "{:?}", config.engines);
        assert!(!step(&workspace, Language::Shell, "other", "cat /tmp/log").await.success());

        workspace.close_session(&id).await;
        assert_eq!(workspace.sessions(), ["other".into()]);
        assert!(!step(&workspace, Language::Shell, "s", "cat /tmp/log").await.success());
        workspace.close().await;
    }
}

#[tokio::test]
async fn host_interpreters_see_each_others_moves_links_modes_and_removals() {
    let workspace = on_the_host();
    let python = async |code| {
        let result = step(&workspace, Language::Python, "s", code).await;
        assert!(result.success(), "{}", result.stderr_text());
        result.stdout_text().into_owned()
    };
    bash(&workspace, "mkdir -p a/b; echo 'echo ran' > a/b/run; chmod 500 a/b/run; ln -s /bin/sh sh; mkfifo pipe; touch -d @5 gone").await;
    let look =
        "import os; print(sorted(os.listdir()), os.readlink('sh'), os.stat('gone').st_mtime)";
    assert_eq!(python(look).await, "['a', 'gone', 'sh'] /bin/sh 5.0\n");
    python("os.rename('a', 'c'); os.remove('gone'); os.remove('sh'); os.mkdir('sh'); held = open('held', 'w+')").await;
    assert_eq!(
        bash(&workspace, "c/b/run; ls -F; echo late > held").await,
        "ran\nc/\nheld\npipe|\nsh/\n"
    );
    assert_eq!(python("print(held.read(), end='')").await, "late\n");

    // Each of these has the size, and perhaps the clock tick, of the one before.
    for number in 10..40 {
        bash(&workspace, &format!("echo {number} > same")).await;
        let seen = workspace.session_files(&"s".into()).read_file("/tmp/same").await.unwrap();
        assert_eq!(seen, format!("{number}\n").as_bytes());
    }
    step(&workspace, Language::Shell, "s", "echo last > same; exit 1").await;
    assert_eq!(bash(&workspace, "cat same").await, "last\n");
}

#[tokio::test]
async fn a_file_that_cannot_be_shared_is_named_and_never_seen_in_part() {
    let workspace = on_the_host();
    let limits = Limits::default().held_bytes(4 << 20);
    let sparse = EvalArgs::new("truncate -s 64M big; echo small > z").session("s").limits(limits);
    let result = workspace.eval(Language::Shell, sparse).await.unwrap();
    assert!(
        result.stderr_text().contains("\"/tmp/big\" is not shared"),
        "{}",
        result.stderr_text()
    );
    let listing = step(&workspace, Language::Python, "s", "import os; os.listdir()").await;
    assert_eq!(listing.value.unwrap().to_string(), r#"["z"]"#);
    assert_eq!(bash(&workspace, "ls").await, "big\nz\n");
}

#[tokio::test]
async fn a_wal_database_takes_writes_only_from_the_language_that_has_it_open() {
    let workspace = on_the_host();
    let python =
        async |code| assert!(step(&workspace, Language::Python, "s", code).await.success());
    let query = |sql: &str| {
        format!(
            r#"python3 -c "import sqlite3; db = sqlite3.connect('db'); print(db.execute('{sql}').fetchall()); db.commit()""#
        )
    };
    python("import sqlite3; db = sqlite3.connect('db'); db.executescript('pragma journal_mode=wal; create table t(n); insert into t values (1)')").await;
    assert_eq!(bash(&workspace, &query("select * from t")).await, "[(1,)]\n");
    let refused = step(&workspace, Language::Shell, "s", &query("insert into t values (0)")).await;
    assert!(refused.stderr_text().contains("readonly database"), "{}", refused.stderr_text());
    python("db.executescript('insert into t values (2)'); db.close()").await;
    bash(&workspace, &query("insert into t values (3)")).await;
    python(
        "assert sqlite3.connect('db').execute('select * from t').fetchall() == [(1,), (2,), (3,)]",
    )
    .await;
}
