//! `--diff`, `--commit` and `changes`.

use serde_json::json;

use crate::Home;

const EDIT: &str = "run --mount w:/w:overlay -c 'import sys; open(\"a.txt\", \"w\").write(\"new\\n\"); sys.exit(len(sys.argv) - 1)'";

#[test]
fn changes_apply_only_on_request_and_after_success() {
    let home = Home::new();
    assert!(home.run(EDIT).stderr.contains("were not applied"));
    assert!(
        home.run(&format!("{EDIT} --diff"))
            .stdout
            .ends_with("--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-old\n+new\n")
    );
    assert_eq!(
        home.run(&format!("{EDIT} --json")).json()["changes"],
        json!([{"path": "/w/a.txt", "kind": "modified"}])
    );
    assert_eq!(home.run(&format!("{EDIT} --commit -- fail")).code, 1);
    assert_eq!(home.read("w/a.txt"), "old\n");

    home.run(&format!("{EDIT} --commit")).ok();
    assert_eq!(home.read("w/a.txt"), "new\n");
}

#[test]
fn a_commit_that_conflicts_saves_the_changes() {
    let home = Home::new();
    let ran = home.run("run --mount w:/w:overlay --mount w:/host:rw --commit -c 'for p in [\"/w\", \"/host\"]: open(p + \"/a.txt\", \"w\").write(p)'");
    assert!(
        ran.code == 125
            && ran.stderr.contains("changed on the host meanwhile: /w/a.txt")
            && ran.stderr.contains("runpen changes apply"),
        "{ran:?}"
    );
    assert_eq!(home.read("w/a.txt"), "/host");
}
