//! `runpen repl`, on a pipe and on a real terminal.

use std::process::Command;

use crate::Home;

#[test]
fn lines_from_a_pipe() {
    let input = "def f(n):\n    n += 1\n    return n\n\nxs = [f(1),\n  None]\n1 / 0\nxs\nNone\nexit(3)\nprint('never')\n";
    let ran = Home::new().run_with_input("repl", input);
    assert!(
        ran.code == 3 && ran.stdout == "[2, None]\n" && ran.stderr.contains("ZeroDivisionError"),
        "{ran:?}"
    );
    assert_eq!(Home::new().run_with_input("repl", "for n in [1]:\n    print(n)").ok(), "1\n");
}

#[test]
fn editing_history_and_ctrl_c_on_a_terminal() {
    let home = Home::new();
    let mut typist = Command::new("python3");
    typist.args(["-c", include_str!("typist.py"), env!("CARGO_BIN_EXE_runpen")]);
    let output = typist.env("XDG_STATE_HOME", home.path()).env("TERM", "xterm").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
