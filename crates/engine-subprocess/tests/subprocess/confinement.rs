//! What a guest cannot do, under each confinement, against files and listeners made here.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use engine_subprocess::{Confinement, Settings, SubprocessPool};
use runtime_core::fs::{DiskMount, MemoryMount, Mode};
use runtime_core::{Language, Limits, Outcome, RunArgs};

use crate::{is_running, on, pools, printed, run};

const MANY: &str = include_str!("programs/many.py");

#[tokio::test]
async fn the_hosts_files_sockets_and_processes_are_out_of_reach() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let _listeners = (
        UnixListener::bind(folder.path().join("socket")).unwrap(),
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(path).unwrap()).unwrap(),
        UnixDatagram::bind(folder.path().join("datagrams")).unwrap(),
    );
    fs::write(folder.path().join("canary"), "secret").unwrap();
    let mut bystander = Command::new("sleep").arg("300").spawn().unwrap();
    let (port, process) = (tcp.local_addr().unwrap().port(), bystander.id());
    let args = || {
        let args = [path.into(), port.to_string(), path.into(), process.to_string()];
        RunArgs::code(include_str!("programs/canaries.py")).args(args)
    };
    let mut worked = Vec::new();
    let unconfined = SubprocessPool::new(Language::Python, Settings::default().unconfined());
    for pool in pools(Language::Python).iter().chain([&unconfined]) {
        worked.push(printed(&on(pool).build().unwrap(), args()).await);
    }
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    // The last shows that each attempt can work.
    let all = "read list write create truncate chmod utime link tcp unix abstract datagram signal \
               environ limits ";
    assert_eq!(worked, ["", "", all]);
}

#[tokio::test]
async fn threads_asyncio_and_multiprocessing_work() {
    for pool in pools(Language::Python) {
        let args = RunArgs::code(include_str!("programs/concurrency.py"));
        assert_eq!(printed(&on(&pool).build().unwrap(), args).await, "[1, 4, 9] 4 9 child\n");
    }
}

#[tokio::test]
async fn node_runs_typescript_and_children() {
    for pool in pools(Language::JavaScript) {
        let code = "import { execSync } from 'child_process';\n\
                    const text: string = `${execSync('echo child')}`; console.log(text.trim())";
        let args = RunArgs::script("a.ts", code);
        assert_eq!(printed(&on(&pool).build().unwrap(), args).await, "child\n");
    }
}

#[tokio::test]
async fn every_descendant_dies_with_the_run() {
    let mark = format!("99.{}", std::process::id());
    let limits = Limits::default().timeout(Duration::from_secs(3));
    for pool in pools(Language::Shell) {
        let workspace = on(&pool).build().unwrap();
        let code = format!("(setsid sleep {mark} &); setsid sleep {mark} & sleep 0.2");
        assert!(run(&workspace, RunArgs::code(&code)).await.success());
        assert!(!is_running(&mark));
        let result =
            run(&workspace, RunArgs::code(format!("{code}; sleep {mark}")).limits(limits)).await;
        assert_eq!((result.outcome, is_running(&mark)), (Outcome::TimedOut, false));
    }
}

#[tokio::test]
async fn processes_memory_and_scratch_are_bounded_over_all_processes() {
    let limits = Limits::default().held_bytes(8 << 20).timeout(Duration::from_secs(120));
    for pool in pools(Language::Python) {
        let workspace = on(&pool).limits(limits).build().unwrap();
        for (what, complaints) in [
            ("processes", ["BlockingIOError", "the limit on processes"]),
            ("files", ["No space left", "Limits::held_bytes"]),
        ] {
            let result = run(&workspace, RunArgs::code(MANY).args([what])).await;
            let stderr = result.stderr_text();
            assert!(complaints.iter().any(|one| stderr.contains(one)), "{what}: {stderr}");
        }
        let small = limits.memory(128 << 20);
        let result = run(&workspace, RunArgs::code(MANY).args(["memory"]).limits(small)).await;
        assert_eq!(result.outcome, Outcome::OutOfMemory);
    }
}

#[tokio::test]
async fn a_plain_folder_keeps_the_rules_of_a_disk_mount() {
    for pool in pools(Language::Python) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        let _listener = UnixListener::bind(path.join("listener")).unwrap();
        let mounted = on(&pool).mount(&path, DiskMount::open(&path).unwrap(), Mode::ReadWrite);
        let limits = Limits::default().disk_growth(1 << 20);
        let workspace = mounted.cwd(&path).limits(limits).build().unwrap();
        let rules = RunArgs::code(include_str!("programs/disk_rules.py"));
        assert_eq!(printed(&workspace, rules).await, "");
        assert!(path.join("plain").exists());
        let result = run(&workspace, RunArgs::code(MANY).args(["files"])).await;
        assert!(result.stderr_text().contains("Limits::disk_growth"), "{result:?}");
    }
}

#[tokio::test]
async fn files_created_in_a_plain_folder_are_bounded() {
    for pool in pools(Language::Shell) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        let mounted = on(&pool).mount(&path, DiskMount::open(&path).unwrap(), Mode::ReadWrite);
        let workspace =
            mounted.cwd(&path).limits(Limits::default().files_created(500)).build().unwrap();
        // Neither what an earlier run left, nor changing it, counts.
        for name in ["a", "b"] {
            printed(&workspace, RunArgs::code(format!("touch * {name}{{1..400}}; sleep 0.2")))
                .await;
        }
        let many = "mkdir d; for n in {1..20}; do touch d/$n-{1..300}; sleep 0.5; done";
        let result = run(&workspace, RunArgs::code(many)).await;
        assert!(result.stderr_text().contains("Limits::files_created"), "{result:?}");
    }
}

#[tokio::test]
async fn a_mount_is_shown_or_refused_with_the_reason() {
    let has_fuse = fs::File::options().read(true).write(true).open("/dev/fuse").is_ok();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f"), "seen").unwrap();
    for pool in pools(Language::Shell) {
        let has_namespaces = pool.probe().unwrap().1 != Confinement::Landlock;
        let (memory, disk) = (MemoryMount::new(), || DiskMount::open(&folder).unwrap());
        memory.insert("f", "seen").unwrap();
        for (builder, needs_fuse) in [
            (on(&pool).mount("/w", disk(), Mode::ReadOnly), false),
            (on(&pool).mount("/usr/src/app", disk(), Mode::ReadOnly), false),
            (on(&pool).mount("/", disk(), Mode::ReadOnly), true),
            (on(&pool).mount("/w", memory, Mode::ReadOnly), true),
        ] {
            let workspace = builder.build().unwrap();
            let args = RunArgs::code("cat f; ! touch g").cwd(&workspace.mounts()[0].path);
            match workspace.run(Language::Shell, args).await {
                Ok(result) => assert!(result.success() && result.stdout == b"seen", "{result:?}"),
                Err(error) if has_namespaces => {
                    assert!(
                        needs_fuse && !has_fuse && error.to_string().contains("FUSE"),
                        "{error}"
                    );
                }
                Err(error) => assert!(error.to_string().contains("needs namespaces"), "{error}"),
            }
        }
    }
}

/// Runs the tests above again: as an ordinary user, where this one is root, and then on a machine
/// that allows no namespace.
#[test]
fn again_as_an_ordinary_user_with_and_without_user_namespaces() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    let program = folder.path().join("tests");
    // Another test's child could inherit a descriptor that writes the copy, which makes it busy.
    let copied = Command::new("cp").arg(std::env::current_exe().unwrap()).arg(&program).status();
    assert!(copied.unwrap().success());
    let forbid = "echo 0 > /proc/sys/user/max_user_namespaces && \
                  exec setpriv --bounding-set=-all --inh-caps=-all \"$0\" \"$@\"";
    let mut without = Command::new("unshare");
    without.args(["--map-root-user", "sh", "-c", forbid]).arg(&program);
    for mut command in [Command::new(&program), without] {
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534).env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin");
        }
        let tests = ["confinement::", "execute::", "--skip", "again_as"];
        let output = command.args(tests).current_dir("/").output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|one| String::from_utf8_lossy(one));
        assert!(output.status.success(), "{command:?}: {stdout}{stderr}");
    }
}
