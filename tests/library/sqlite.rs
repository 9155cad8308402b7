//! The wasi engine's SQLite, on a database that it shares with the host's.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use runpen::fs::{CommitError, DiskMount, Mode};
use runpen::{EvalArgs, Language, Workspace};
use tempfile::TempDir;

use crate::printed;

/// Both sides' connection. `sql` answers with the last statement's rows, or with the error.
const CONNECT: &str = "
import os, sqlite3, sys
db = sqlite3.connect('db', timeout=0, isolation_level=None)
def sql(text):
    try:
        return str([db.execute(one).fetchall() for one in text.split(';')][-1])
    except sqlite3.Error as error:
        return str(error)
";
const SUM: &str = "select sum(x) from t";
const LOCKED: &str = "database is locked";
/// Changes more pages than the cache holds, so that they reach the file before the commit.
const SPILL: &str = "pragma cache_size = 1; begin; update t set x = 0, pad = randomblob(900)";

/// A folder with a database `db`, whose table `t` has 100 rows of `x = 1`.
struct Folder(TempDir);

impl Folder {
    fn new(journal_mode: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let fill = "with n(i) as (select 1 union all select i + 1 from n where i < 100) \
                    insert into t select 1, randomblob(900) from n";
        let script =
            format!("pragma journal_mode = {journal_mode}; create table t(x, pad); {fill}");
        assert_eq!(folder.host().sql(&script), "[]");
        folder
    }

    fn python(&self, code: &str) -> Host {
        let mut command = Command::new("python3");
        command.args(["-u", "-c", code]).current_dir(&self.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Host { child, answers }
    }

    fn host(&self) -> Host {
        self.python(&format!("{CONNECT}\nfor line in sys.stdin: print(sql(line))\ndb.close()"))
    }

    fn workspace(&self, mode: Mode) -> Workspace {
        runpen::builder().mount("/w", DiskMount::open(&self.0).unwrap(), mode).build().unwrap()
    }

    async fn guest(&self, mode: Mode) -> Guest {
        let guest = Guest(self.workspace(mode));
        guest.eval(&format!("{CONNECT}\n''")).await;
        guest
    }

    fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    fn assert_sound(&self, journal_mode: &str, sum: u32) {
        let mut host = self.host();
        assert_eq!(host.sql("pragma integrity_check"), "[('ok',)]");
        assert_eq!(host.sql("pragma journal_mode"), format!("[('{journal_mode}',)]"));
        assert_eq!(host.sql(SUM), format!("[({sum},)]"));
    }
}

/// A process of the host's Python. Dropping it ends its input, and waits for it.
struct Host {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Host {
    fn sql(&mut self, text: &str) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{text}").unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        answer.trim_end().into()
    }

    fn kill(mut self) {
        self.child.kill().unwrap();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

struct Guest(Workspace);

impl Guest {
    async fn eval(&self, code: &str) -> String {
        let result = self.0.eval(Language::Python, EvalArgs::new(code).session("s")).await.unwrap();
        assert!(result.success(), "{}", result.stderr_text());
        result.value.unwrap().as_str().unwrap().into()
    }

    async fn sql(&self, text: &str) -> String {
        self.eval(&format!("sql({text:?})")).await
    }
}

#[tokio::test]
async fn a_live_journal_of_the_host_is_left_alone() {
    for mode in [Mode::ReadWrite, Mode::ReadOnly] {
        let folder = Folder::new("delete");
        let mut host = folder.host();
        let guest = folder.guest(mode).await;
        // Without syncs a journal is valid from its first byte, so only the lock says it is live.
        assert_eq!(host.sql("pragma synchronous = off; begin; update t set x = 2"), "[]");
        assert_eq!(guest.sql(SUM).await, "[(100,)]");
        assert!(folder.names().contains(&"db-journal".into()));
        assert_eq!(host.sql("commit"), "[]");
        assert_eq!(guest.sql(SUM).await, "[(200,)]");
        assert_eq!(host.sql(SPILL), "[]");
        assert_eq!(guest.sql(SUM).await, LOCKED);
        assert_eq!(host.sql("rollback"), "[]");
        folder.assert_sound("delete", 200);
    }
}

#[tokio::test]
async fn the_host_and_other_guests_see_a_guests_locks() {
    let folder = Folder::new("delete");
    let mut host = folder.host();
    let writer = folder.guest(Mode::ReadWrite).await;
    let reader = folder.guest(Mode::ReadOnly).await;
    assert_eq!(writer.sql("begin; update t set x = 2").await, "[]");
    assert_eq!(host.sql(SUM), "[(100,)]");
    assert_eq!(host.sql("delete from t"), LOCKED);
    assert_eq!(reader.sql(&format!("begin; {SUM}")).await, "[(100,)]");
    assert_eq!(writer.sql("commit").await, LOCKED);
    assert_eq!(host.sql(SUM), LOCKED);
    assert_eq!(reader.sql("commit").await, "[]");
    assert_eq!(writer.sql("commit").await, "[]");
    folder.assert_sound("delete", 200);
}

#[tokio::test]
async fn either_side_rolls_back_a_guest_that_died() {
    for journal_mode in ["delete", "wal"] {
        let folder = Folder::new(journal_mode);
        let workspace = folder.workspace(Mode::ReadWrite);
        let dies = format!("{CONNECT}\nprint(sql({SPILL:?})); os._exit(0)");
        assert_eq!(printed(&workspace, &dies).await, "[]\n");
        assert!(folder.names().contains(&"db-journal".into()));
        folder.assert_sound(journal_mode, 100);
        assert_eq!(printed(&workspace, &dies).await, "[]\n");
        assert_eq!(folder.guest(Mode::ReadWrite).await.sql(SUM).await, "[(100,)]");
        assert_eq!(folder.names(), ["db"]);
        folder.assert_sound(journal_mode, 100);
    }
}

#[tokio::test]
async fn a_closed_wal_database_is_read_and_written() {
    let folder = Folder::new("wal");
    let reader = folder.guest(Mode::ReadOnly).await;
    let writer = folder.guest(Mode::ReadWrite).await;
    assert_eq!(writer.sql("pragma journal_mode = wal; begin; update t set x = 2").await, "[]");
    assert_eq!(reader.sql(SUM).await, "[(100,)]");
    assert_eq!(folder.host().sql("delete from t"), LOCKED);
    assert_eq!(writer.sql("commit; vacuum").await, "[]");
    assert_eq!(reader.sql(SUM).await, "[(200,)]");
    assert_eq!(folder.names(), ["db"]);
    // This changes no byte of the header.
    assert_eq!(folder.host().sql("update t set x = 3"), "[]");
    assert_eq!(reader.sql(SUM).await, "[(300,)]");
    folder.assert_sound("wal", 300);
}

#[tokio::test]
async fn a_wal_database_in_use_is_read_and_not_written() {
    let folder = Folder::new("wal");
    let mut host = folder.host();
    let guest = folder.guest(Mode::ReadWrite).await;
    assert_eq!(host.sql("insert into t select * from t"), "[]");
    assert_eq!(guest.sql("begin; select count(*) from sqlite_master").await, "[(1,)]");
    assert_eq!(host.sql("update t set x = 2; pragma wal_checkpoint; select 1"), "[(1,)]");
    assert_eq!(guest.sql(SUM).await, "[(200,)]");
    assert_eq!(host.sql(SPILL), "[]");
    assert_eq!(guest.sql(&format!("commit; {SUM}")).await, "[(400,)]");
    assert!(guest.sql("delete from t").await.contains("another program has it open in WAL mode"));
    drop(host);
    assert_eq!(guest.sql("update t set x = 3").await, "[]");
    folder.assert_sound("wal", 600);
}

#[tokio::test]
async fn a_program_that_opens_a_wal_database_in_mid_transaction_is_noticed() {
    let folder = Folder::new("wal");
    let guest = folder.guest(Mode::ReadOnly).await;
    assert_eq!(guest.sql("begin; select x from t limit 1").await, "[(1,)]");
    assert_eq!(folder.host().sql("update t set x = 2; pragma wal_checkpoint; select 1"), "[(1,)]");
    for query in [SUM, "pragma integrity_check"] {
        let answer = guest.sql(query).await;
        assert!(answer.contains("in WAL mode during this transaction"), "{answer}");
    }
    assert_eq!(guest.sql(&format!("rollback; {SUM}")).await, "[(200,)]");
}

#[tokio::test]
async fn a_log_that_was_left_behind_is_applied() {
    let folder = Folder::new("wal");
    let mut host = folder.host();
    assert_eq!(host.sql(&format!("insert into t select * from t; {SPILL}")), "[]");
    host.kill();
    let reader = folder.guest(Mode::ReadOnly).await;
    assert_eq!(reader.sql(SUM).await, "[(200,)]");
    reader.eval("db = sqlite3.connect('file:db?nolock=1', uri=True); ''").await;
    assert!(reader.sql(SUM).await.contains("cannot be read without locks"));
    assert_eq!(folder.guest(Mode::ReadWrite).await.sql("insert into t values (1, 0)").await, "[]");
    assert_eq!(folder.names(), ["db"]);
    folder.assert_sound("wal", 201);
}

#[tokio::test]
async fn the_log_of_a_deleted_database_is_not_applied_to_a_new_one() {
    let folder = Folder::new("wal");
    let mut host = folder.host();
    assert_eq!(host.sql("insert into t select * from t"), "[]");
    host.kill();
    std::fs::remove_file(folder.0.path().join("db")).unwrap();
    assert_eq!(folder.guest(Mode::ReadWrite).await.sql("create table t as select 7 x").await, "[]");
    folder.assert_sound("delete", 7);
}

#[tokio::test]
async fn hosts_and_guests_that_write_at_once_lose_nothing() {
    const TRANSFERS: &str = include_str!("sqlite_transfers.py");
    for journal_mode in ["delete", "wal"] {
        let folder = Folder::new(journal_mode);
        let workspace = folder.workspace(Mode::ReadWrite);
        let hosts = [folder.python(TRANSFERS), folder.python(TRANSFERS)];
        tokio::join!(printed(&workspace, TRANSFERS), printed(&workspace, TRANSFERS));
        for mut host in hosts {
            assert!(host.child.wait().unwrap().success());
        }
        folder.assert_sound(journal_mode, 100);
        assert_eq!(folder.host().sql("select count(*) from t"), "[(220,)]");
    }
}

#[tokio::test]
async fn a_query_under_an_overlay_shares_the_hosts_locks_and_is_no_change() {
    for journal_mode in ["delete", "wal"] {
        let folder = Folder::new(journal_mode);
        let guest = folder.guest(Mode::Overlay).await;
        assert_eq!(guest.sql(SUM).await, "[(100,)]");
        let mut host = folder.host();
        assert_eq!(host.sql("pragma synchronous = off; begin; update t set x = 2"), "[]");
        assert_eq!(guest.sql(SUM).await, "[(100,)]");
        assert_eq!(host.sql("commit"), "[]");
        assert_eq!(guest.sql(SUM).await, "[(200,)]");
        assert_eq!(guest.0.mounts()[0].overlay().unwrap().changes().await.unwrap(), []);
        assert_eq!(guest.0.mounts()[0].mount.held_bytes(), Some(0));
    }
}

#[tokio::test]
async fn a_guests_copy_ignores_the_hosts_log_and_is_not_committed_under_it() {
    let folder = Folder::new("wal");
    let guest = folder.guest(Mode::Overlay).await;
    assert_eq!(guest.sql("update t set x = 3").await, "[]");
    let mut host = folder.host();
    assert_eq!(host.sql(SUM), "[(100,)]");
    assert_eq!(guest.sql(SUM).await, "[(300,)]");
    guest.0.close().await;
    assert!(matches!(guest.0.commit().await, Err(CommitError::InUse(_))));
    drop(host);
    guest.0.commit().await.unwrap();
    folder.assert_sound("wal", 300);

    let guest = folder.guest(Mode::Overlay).await;
    assert_eq!(guest.sql("update t set x = 4").await, "[]");
    let mut host = folder.host();
    assert_eq!(host.sql("update t set x = 5"), "[]");
    assert_eq!(guest.sql(SUM).await, "[(400,)]");
    drop(host);
    guest.0.close().await;
    assert!(matches!(guest.0.commit().await, Err(CommitError::Conflict(_))));
    folder.assert_sound("wal", 500);
}
