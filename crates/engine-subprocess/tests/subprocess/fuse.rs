//! What a guest shares with the host through FUSE.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use engine_subprocess::pool;
use runtime_core::fs::{DiskMount, MemoryMount, Mode};
use runtime_core::{EvalArgs, Language, RunArgs, Workspace};

use crate::{on, printed};

/// A mount in memory sends the whole workspace through FUSE.
fn over_fuse(folder: &Path) -> Workspace {
    on(&pool(Language::Python))
        .mount("/w", DiskMount::open(folder).unwrap(), Mode::ReadWrite)
        .mount("/memory", MemoryMount::new(), Mode::ReadWrite)
        .build()
        .unwrap()
}

/// A Python of the host's, which keeps what its code opened until it is dropped.
struct HostProgram(Child);

impl HostProgram {
    /// Also returns the line that it printed.
    fn start(folder: &Path, code: &str) -> (Self, String) {
        let mut python = Command::new("python3");
        python.args(["-uc", &format!("{code}\nimport sys; sys.stdin.read()")]).current_dir(folder);
        let mut program =
            Self(python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(program.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        (program, line)
    }
}

impl Drop for HostProgram {
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

const CONNECT: &str =
    "import sqlite3; db = sqlite3.connect('db', timeout=0, isolation_level=None)\n";
const COUNT: &str = "try: print(db.execute('select count(*) from t').fetchone()[0])\n\
                     except sqlite3.OperationalError: print('refused')";

#[tokio::test]
async fn sqlite_shares_its_locks_with_the_host() {
    for journal in ["delete", "wal"] {
        let folder = tempfile::tempdir().unwrap();
        let workspace = over_fuse(folder.path());
        let count = format!("{CONNECT}{COUNT}");
        let in_guest = async || printed(&workspace, RunArgs::code(&count).cwd("/w")).await;
        let in_host = || HostProgram::start(folder.path(), &count).1;
        let begin = "db.executescript('begin exclusive; insert into t values (2)')";

        let create = format!(
            "{CONNECT}db.executescript('pragma journal_mode={journal}; create table t(x); \
             insert into t values (1)'); {begin}; print()"
        );
        let writer = HostProgram::start(folder.path(), &create);
        assert_eq!(in_guest().await, "refused\n", "{journal}");
        drop(writer);
        assert_eq!(in_guest().await, "1\n", "{journal}");

        let step = async |code: String| {
            let args = EvalArgs::new(format!("import os; os.chdir('/w')\n{code}")).session("s");
            let result = workspace.eval(Language::Python, args).await.unwrap();
            assert_eq!(result.stderr_text(), "", "{journal}");
        };
        step(format!("{CONNECT}{begin}; None")).await;
        assert_eq!(in_host(), "refused\n", "{journal}");
        step("db.execute('commit'); db.close()".into()).await;
        assert_eq!(in_host(), "2\n", "{journal}");
    }
}

#[tokio::test]
async fn under_an_overlay_a_wal_database_is_refused_while_the_host_has_it_open() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = on(&pool(Language::Python))
        .mount("/w", DiskMount::open(folder.path()).unwrap(), Mode::Overlay)
        .build()
        .unwrap();
    let create = format!(
        "{CONNECT}db.executescript('pragma journal_mode=wal; create table t(x); \
         insert into t values (1)'); print()"
    );
    let in_guest = async |prelude: &str| {
        let code = format!("{CONNECT}{prelude}\n{COUNT}\ndb.close()");
        printed(&workspace, RunArgs::code(code).cwd("/w")).await
    };
    let host = HostProgram::start(folder.path(), &create);
    assert_eq!(in_guest("").await, "refused\n");
    assert_eq!(in_guest("db.execute('pragma locking_mode=exclusive')").await, "refused\n");
    drop(host);
    assert_eq!(in_guest("").await, "1\n");

    // The host comes second.
    let step = async |code: String| {
        let args = EvalArgs::new(format!("import os; os.chdir('/w')\n{code}")).session("s");
        workspace.eval(Language::Python, args).await.unwrap().stdout_text().to_string()
    };
    assert_eq!(step(format!("{CONNECT}{COUNT}")).await, "1\n");
    let insert = format!("{CONNECT}db.execute('insert into t values (2)'); print()");
    let host = HostProgram::start(folder.path(), &insert);
    assert_eq!(step(format!("{COUNT}\ndb.close()")).await, "refused\n");
    drop(host);
}

#[tokio::test]
async fn flock_is_shared_with_the_host() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = over_fuse(folder.path());
    let code = "import fcntl\n\
                try: fcntl.flock(open('/w/lock'), fcntl.LOCK_EX | fcntl.LOCK_NB); print('taken')\n\
                except BlockingIOError: print('refused')";
    let held = std::fs::File::create(folder.path().join("lock")).unwrap();
    held.lock().unwrap();
    assert_eq!(printed(&workspace, RunArgs::code(code)).await, "refused\n");
    held.unlock().unwrap();
    assert_eq!(printed(&workspace, RunArgs::code(code)).await, "taken\n");
}

#[tokio::test]
async fn a_guests_own_processes_lock_as_on_linux() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = over_fuse(folder.path());
    for cwd in ["/w", "/memory"] {
        let args = RunArgs::code(include_str!("programs/locks.py")).cwd(cwd);
        assert_eq!(printed(&workspace, args).await, "lockf\nflock\n");
    }
}

#[tokio::test]
async fn process_pools_work() {
    let folder = tempfile::tempdir().unwrap();
    let args = RunArgs::code(include_str!("programs/concurrency.py"));
    assert_eq!(printed(&over_fuse(folder.path()), args).await, "[1, 4, 9] 4 9 child\n");
}

#[tokio::test]
async fn times_and_modes_are_the_files_own() {
    let folder = tempfile::tempdir().unwrap();
    let code = "import os; os.umask(0o077)\n\
                for path in '/w/f', '/memory/f': open(path, 'w').close()\n\
                os.utime('/w/f', (1, 1)); os.utime('/memory/f', ns=(-1, -1_500_000_000))\n\
                old = os.stat('/memory/f')\n\
                print(old.st_atime_ns, old.st_mtime_ns, os.stat('/w/f').st_ctime_ns // 10**9)";
    let said = printed(&over_fuse(folder.path()), RunArgs::code(code)).await;
    let found = folder.path().join("f").metadata().unwrap();
    assert_eq!(said, format!("-1 -1500000000 {}\n", found.ctime()));
    assert_eq!(found.permissions().mode() & 0o777, 0o600);
}
