//! Which calls' work an overlay commits.

use std::sync::Arc;

use runpen::fs::{Flaw, MemoryMount, Mode};
use runpen::{CancellationToken, EvalArgs, Language, Outcome, Tool, Value, Workspace};
use serde_json::json;
use tokio::sync::Notify;

use crate::printed;

/// Its tool `pause` says that it was called, and never returns.
fn fixture() -> (MemoryMount, Workspace, Arc<Notify>) {
    let (project, paused) = (MemoryMount::new(), Arc::new(Notify::new()));
    project.insert("a", "old").unwrap();
    let called = paused.clone();
    let pause = Tool::new("pause", "", json!({}), move |_| {
        called.notify_one();
        std::future::pending::<Result<Value, _>>()
    });
    let builder = runpen::builder().mount("/w", project.clone(), Mode::Overlay).tool(pause);
    (project, builder.build().unwrap(), paused)
}

const HALF: &str = "import os, tools
os.mkdir('d'); open('d/half', 'w').close()
f = open('a', 'w'); f.write('buffered')
tools.pause()";

#[tokio::test]
async fn a_call_that_is_cut_off_is_left_out_and_one_beside_it_is_not() {
    let (project, workspace, paused) = fixture();
    let cancel = CancellationToken::new();
    let long = EvalArgs::new(HALF).session("s").cancel(cancel.clone());
    let beside = async {
        paused.notified().await;
        printed(&workspace, "open('d/whole', 'w').write('whole')").await;
        cancel.cancel();
    };
    let (cut_off, ()) = tokio::join!(workspace.eval(Language::Python, long), beside);
    let cut_off = cut_off.unwrap();
    assert_eq!(cut_off.outcome, Outcome::Cancelled);
    assert!(cut_off.stderr_text().contains(": /w/a, /w/d/half"), "{cut_off:?}");

    // Closing the session flushes its buffer, which is still the work of that call.
    workspace.close_session(&"s".into()).await;
    workspace.commit().await.unwrap();
    assert_eq!(
        [project.read("a").unwrap(), project.read("d/whole").unwrap()],
        [&b"old"[..], b"whole"]
    );
    let left = workspace.mounts()[0].overlay().unwrap().changes().await.unwrap();
    assert!(left.len() == 2 && left.iter().all(|it| it.flaw == Some(Flaw::Unfinished)), "{left:?}");

    for (language, edit) in [
        (Language::Python, "open('a', 'a').write(' more')"),
        (Language::Python, "text = open('a').read(); open('a', 'w').write(text.upper())"),
        (Language::Shell, "sed -i s/MORE/less/ a && mv a b && mv b a"),
    ] {
        assert!(workspace.eval(language, EvalArgs::new(edit)).await.unwrap().success());
        workspace.commit().await.unwrap();
        assert_eq!(project.read("a").unwrap(), b"old", "{edit}");
    }
    workspace
        .eval(Language::Shell, EvalArgs::new("echo written anew, and longer > a"))
        .await
        .unwrap();
    workspace.commit().await.unwrap();
    assert_eq!(project.read("a").unwrap(), b"written anew, and longer\n");
    assert!(project.read("d/half").is_err());
}

#[tokio::test]
async fn a_call_that_is_dropped_is_left_out() {
    let (project, workspace, paused) = fixture();
    tokio::select! {
        _ = workspace.eval(Language::Python, EvalArgs::new(HALF)) => unreachable!("it pauses for ever"),
        () = paused.notified() => {}
    }
    workspace.commit().await.unwrap();
    assert_eq!(project.read("a").unwrap(), b"old");
}
