//! The workspace that every case runs in.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::Duration;

use runtime_core::fs::{DiskMount, MemoryMount, Mode, Mount};
use runtime_core::{Tool, ToolError, Value, Workspace};
use tempfile::TempDir;

use crate::Subject;

/// What the mounts are made of.
#[derive(Debug, Clone, Copy)]
pub(crate) enum MountKind {
    Disk,
    Memory,
    Overlay,
}

impl MountKind {
    pub(crate) const ALL: &[Self] = &[Self::Disk, Self::Memory, Self::Overlay];
}

pub(crate) struct Fixture {
    pub(crate) workspace: Workspace,
    pub(crate) folder: TempDir,
}

impl Fixture {
    /// `/w` is empty and writable, and so is `/other/inner`. `/ro` holds `hello.txt`.
    pub(crate) fn new(
        subject: &Subject,
        kind: MountKind,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let folder = tempfile::tempdir()?;
        let mut builder = Workspace::builder().shared_runtime((subject.make)());
        for (path, mode) in
            [("/w", Mode::ReadWrite), ("/ro", Mode::ReadOnly), ("/other/inner", Mode::ReadWrite)]
        {
            let content = (mode == Mode::ReadOnly).then_some(("hello.txt", "hello\n"));
            let mount: Arc<dyn Mount> = match kind {
                MountKind::Disk | MountKind::Overlay => {
                    let root = folder.path().join(&path[1..]);
                    std::fs::create_dir_all(&root)?;
                    content
                        .map(|(name, text)| std::fs::write(root.join(name), text))
                        .transpose()?;
                    Arc::new(DiskMount::open(root)?)
                }
                MountKind::Memory => {
                    let mount = MemoryMount::new();
                    content.map(|(name, text)| mount.insert(name, text)).transpose()?;
                    Arc::new(mount)
                }
            };
            let mode = if let (MountKind::Overlay, Mode::ReadWrite) = (kind, mode) {
                Mode::Overlay
            } else {
                mode
            };
            builder = builder.shared_mount(path, mount, mode);
        }
        let workspace =
            tools().into_iter().fold(builder, |builder, tool| builder.tool(tool)).build()?;
        Ok(Self { workspace, folder })
    }
}

fn tools() -> Vec<Tool> {
    let schema = || serde_json::json!({"type": "object"});
    let simple = |name: &str, answer: fn(Value) -> Result<Value, ToolError>| {
        Tool::new(name, "", schema(), move |args| std::future::ready(answer(args)))
    };
    let number = |args: &Value, name: &str| args[name].as_i64().unwrap_or_default();
    let (arrived, running, peak) = <(Arc<AtomicI64>, Arc<AtomicI64>, Arc<AtomicI64>)>::default();
    vec![
        simple("ping", |_| Ok("pong".into())),
        simple("echo", Ok),
        simple("add", |args| {
            let sum = args["a"].as_i64().zip(args["b"].as_i64()).map(|(a, b)| Value::Int(a + b));
            sum.ok_or_else(|| ToolError::new("a and b must be integers"))
        }),
        simple("fail", |args| Err(ToolError::new(args["message"].as_str().unwrap_or("it failed")))),
        simple("get-user", |args| {
            Ok(Value::map([("id", args["id"].clone()), ("name", "Ada".into())]))
        }),
        simple("delete", |_| Ok("deleted".into())),
        simple("class", |_| Ok("classy".into())),
        // Returns the most calls of it that have been running at once.
        Tool::new("sleep", "", schema(), move |args| {
            let running = running.clone();
            let peak = peak.clone();
            async move {
                peak.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
                tokio::time::sleep(Duration::from_millis(number(&args, "ms") as u64)).await;
                running.fetch_sub(1, SeqCst);
                Ok(peak.load(SeqCst).into())
            }
        }),
        // Returns only once `count` calls have arrived, which proves that they overlap.
        Tool::new("meet", "", schema(), move |args| {
            let arrived = arrived.clone();
            async move {
                arrived.fetch_add(1, SeqCst);
                while arrived.load(SeqCst) < number(&args, "count") {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
                Ok(true.into())
            }
        }),
    ]
}
