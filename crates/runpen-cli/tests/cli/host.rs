//! Guests that would hold the host up.

use serde_json::json;

use crate::Home;
use crate::mcp::{Client, text};

#[test]
fn sessions_that_leak_files_fail_alone() {
    let home = Home::new();
    let mut client = Client::of(home.shell_command("ulimit -n 1024; exec \"$0\" mcp --mount w:/w"));
    for session in 0..12 {
        let leak = "files = []\nwhile True: files.append(open('a.txt'))";
        let failed = client.step(&session.to_string(), leak);
        assert!(
            failed["stderr"].as_str().unwrap().contains("limit of 1024 descriptors"),
            "{failed}"
        );
    }
    for (language, code) in
        [("python", "print(open('a.txt').read(), end='')"), ("bash", "cat a.txt")]
    {
        let result = client.run(json!({"code": code, "language": language}));
        assert_eq!(text(&result), "stdout:\nold");
    }
    client.end();
}

#[test]
fn a_low_soft_limit_on_descriptors_is_raised() {
    let code = "len([open('a.txt') for _ in range(300)])";
    let line = format!("ulimit -Sn 128; exec \"$0\" eval --mount w:/w \"{code}\"");
    assert_eq!(Home::new().shell(&line).ok(), "300\n");
}

#[test]
fn printing_a_value_has_the_calls_deadline() {
    let ran = Home::new().run("eval --timeout 3s '[1 << 1000000] * 400'");
    assert!(
        ran.code == 124 && ran.stdout.is_empty() && ran.stderr.contains("too long to print"),
        "{}",
        ran.stderr
    );
}

#[test]
fn times_before_1970_can_be_set() {
    let code = "import os; os.utime('a.txt', (-1, -1.5)); os.stat('a.txt').st_mtime";
    for mode in ["rw", "overlay"] {
        assert_eq!(Home::new().run(&format!("eval --mount w:/w:{mode} \"{code}\"")).ok(), "-1.5\n");
    }
}
