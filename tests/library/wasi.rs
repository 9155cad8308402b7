//! What is particular to the wasi engine.

use std::time::Duration;

use runpen::fs::{DiskMount, Mode};
use runpen::{EvalArgs, Language, Limits, Outcome, RunArgs, Value};

use crate::printed;

#[tokio::test]
async fn the_whole_standard_library_imports() {
    let workspace = runpen::builder().build().unwrap();
    assert_eq!(printed(&workspace, include_str!("import_everything.py")).await, "");
}

#[tokio::test]
async fn a_session_outlives_a_deadline() {
    let workspace = runpen::builder().build().unwrap();
    let step = |code: &str| EvalArgs::new(code).session("s");
    workspace.eval(Language::Python, step("import asyncio, time; x = 1")).await.unwrap();
    let brief = Limits::default().timeout(Duration::from_millis(100));
    for code in [
        "while True: pass",
        "time.sleep(60)",
        "await asyncio.sleep(60)",
        "asyncio.run(asyncio.sleep(60))",
    ] {
        let stopped = workspace.eval(Language::Python, step(code).limits(brief)).await.unwrap();
        assert_eq!((stopped.outcome, stopped.session_reset), (Outcome::TimedOut, false), "{code}");
        let next =
            workspace.eval(Language::Python, step("await asyncio.sleep(0, x)")).await.unwrap();
        assert_eq!(next.value, Some(Value::Int(1)), "{code}: {}", next.stderr_text());
    }
}

#[tokio::test]
async fn a_file_far_larger_than_the_guests_memory_streams() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::File::create(folder.path().join("big")).unwrap().set_len(1 << 30).unwrap();
    let builder = runpen::builder().mount("/w", DiskMount::open(&folder).unwrap(), Mode::ReadOnly);
    let workspace = builder.limits(Limits::default().memory(8 << 20)).build().unwrap();
    let code = "f = open('big', 'rb'); print(sum(map(len, iter(lambda: f.read(1 << 20), b''))))";
    assert_eq!(printed(&workspace, code).await, format!("{}\n", 1 << 30));
}

#[tokio::test]
async fn memory_freed_in_one_size_of_object_serves_another() {
    let workspace = runpen::builder().limits(Limits::default().memory(48 << 20)).build().unwrap();
    let code = "print([len([bytes(size) for _ in range(24_000_000 // (size + 24))]) > 0 for size in (40, 200, 400, 9000, 64)])";
    assert_eq!(printed(&workspace, code).await, "[True, True, True, True, True]\n");
}

#[tokio::test]
async fn the_snapshot_froze_no_clock_and_no_seed() {
    let workspace = runpen::builder().build().unwrap();
    let age = "import logging; print(0 <= logging.makeLogRecord({}).relativeCreated < 30_000)";
    assert_eq!(printed(&workspace, age).await, "True\n");
    let draw =
        "import sqlite3; print(sqlite3.connect(':memory:').execute('select random()').fetchone())";
    assert_ne!(printed(&workspace, draw).await, printed(&workspace, draw).await);
}

#[tokio::test]
async fn tracemalloc_sees_allocations() {
    let workspace = runpen::builder().build().unwrap();
    let code = "import tracemalloc as t; t.start(); x = [str(n) for n in range(10_000)]; print(t.get_traced_memory()[0] > 200_000)";
    assert_eq!(printed(&workspace, code).await, "True\n");
}

#[tokio::test]
async fn packages_can_be_mounted_into_the_library() {
    let packages = runpen::fs::MemoryMount::new();
    packages.insert("extra/__init__.py", "NAME = 'extra'").unwrap();
    let workspace = runpen::builder()
        .mount("/.python/lib/python3.14/site-packages", packages, Mode::ReadOnly)
        .cwd("/tmp");
    assert_eq!(
        printed(&workspace.build().unwrap(), "import extra, json; print(extra.NAME)").await,
        "extra\n"
    );
}

/// Each of these stays in C, and goes round in its own way.
#[tokio::test]
async fn no_way_of_being_busy_outlasts_a_deadline() {
    let brief = Limits::default().timeout(Duration::from_millis(200));
    let workspace = runpen::builder().limits(brief).build().unwrap();
    for busy in [
        "sum(itertools.repeat(1))",
        "all(map(bytearray, itertools.repeat(bytes(100_000_000))))",
        "all(map(os.urandom, itertools.repeat(1_000_000)))",
        "len({functools.reduce(lambda tree, _: (tree, tree), range(99), ()) for _ in 'ab'})",
        "sqlite3.connect('').execute('with r as (select 1 union all select 1 from r) select count(*) from r')",
    ] {
        let code = format!("import functools, itertools, os, sqlite3; {busy}");
        let result = workspace.run(Language::Python, RunArgs::code(code)).await.unwrap();
        assert_eq!(result.outcome, Outcome::TimedOut, "{busy}: {}", result.stderr_text());
    }
}

#[tokio::test]
async fn a_growing_heap_is_collected_in_full_only_now_and_then() {
    let workspace = runpen::builder().build().unwrap();
    let code = "
import csv, gc
older = []
gc.callbacks.append(lambda phase, info: phase == 'stop' and info['generation'] and older.append(1))
rows = list(csv.DictReader(['a,b'] + ['1,2'] * 200_000))
print(0 < len(older) < 12)";
    assert_eq!(printed(&workspace, code).await, "True\n");
}

#[tokio::test]
async fn cycles_that_outlive_a_young_collection_are_freed() {
    let workspace = runpen::builder().limits(Limits::default().memory(48 << 20)).build().unwrap();
    let code = "
recent = [None] * 5000
for n in range(500_000):
    cycle = recent[n % 5000] = [bytes(400)]
    cycle.append(cycle)";
    assert_eq!(printed(&workspace, code).await, "");
}

#[tokio::test]
async fn processor_time_leaves_out_another_guest_on_the_thread() {
    let workspace = runpen::builder().build().unwrap();
    let busy = "import time\nwhile time.process_time() < 0.5: pass";
    let idle =
        "import time; time.process_time(); time.sleep(0.6); print(time.process_time() < 0.3)";
    assert_eq!(tokio::join!(printed(&workspace, idle), printed(&workspace, busy)).0, "True\n");
}

#[tokio::test]
async fn a_zone_file_of_the_guests_own_is_refused() {
    let workspace = runpen::builder().build().unwrap();
    let result = workspace.run(Language::Python, RunArgs::code("1").env("TZ", "/w/zone")).await;
    assert!(result.unwrap().stderr_text().contains("TZ names a file"));
}

#[tokio::test]
async fn too_many_nested_comprehensions_are_a_syntax_error() {
    let workspace = runpen::builder().build().unwrap();
    let nested = |depth| format!("{}1{}", "[".repeat(depth), " for x in 'a']".repeat(depth));
    printed(&workspace, &format!("{0}; {0}", nested(21))).await;
    let refused = crate::python(&workspace, &nested(40)).await;
    assert!(refused.stderr_text().contains("SyntaxError: too many statically nested blocks"));
}

#[tokio::test]
async fn long_copies_and_fills_are_exact_whichever_way_they_overlap() {
    let code = r#"
import random
original = random.Random(1).randbytes(4 << 20)
checked = 0
for length in (1 << 20, (1 << 20) + 1, 2 << 20, (3 << 20) - 7):
    for source, target in ((0, 5), (5, 0), (0, 1 << 20), (1 << 20, 3)):
        data, expected = bytearray(original), bytearray(original)
        memoryview(data)[target:target + length] = memoryview(data)[source:source + length]
        for at in range(0, length, 4096):
            end = min(at + 4096, length)
            expected[target + at:target + end] = original[source + at:source + end]
        assert data == expected, (length, source, target)
        checked += 1
    assert (b"x" * length).count(b"x") == length
print(checked)
"#;
    assert_eq!(crate::printed(&runpen::builder().build().unwrap(), code).await, "16\n");
}
