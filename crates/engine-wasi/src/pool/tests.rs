//! Proof that a reused instance holds nothing of its last run.

use std::time::Duration;

use runtime_core::{EvalArgs, Evaluator, LanguageRuntime, Limits, Outcome, RunArgs};

use super::*;
use crate::abi::STACK_BYTES;
use crate::image::{self, FACTS};
use crate::{WasiRuntime, pages};

const CANARIES: &str = include_str!("../../tests/canaries.py");
const PROBE: &str = include_str!("../../tests/probe.py");

fn is_snapshot(memory: &[u8]) -> bool {
    let (stack, rest) = memory.split_at(STACK_BYTES);
    let (image, spare) = rest.split_at(image::memory().len());
    memory.len() == FACTS.memory_bytes
        && image == image::memory()
        && stack.iter().chain(spare).all(|&byte| byte == 0)
}

#[tokio::test]
async fn however_a_run_ends_the_next_starts_from_the_snapshot() {
    let limits = Limits::default().timeout(Duration::from_secs(2)).memory(8 << 20);
    for (ending, outcome, reused) in [
        ("pass", Outcome::Exited, true),
        ("sys.exit(3)", Outcome::Exited, true),
        ("1 / 0", Outcome::Exited, true),
        ("bytearray(1 << 30)", Outcome::OutOfMemory, true),
        ("big = b'CANARY' * 1_000_000", Outcome::Exited, false),
        ("os._exit(4)", Outcome::Exited, false),
        ("os.abort()", Outcome::Crashed, false),
        ("while True: pass", Outcome::TimedOut, false),
    ] {
        let pool = WasiPool::new(PoolLimits::default());
        let runtime = WasiRuntime::on(pool.clone());
        let result = runtime
            .run(RunArgs::code(format!("{CANARIES}\n{ending}")).limits(limits))
            .await
            .unwrap();
        assert_eq!(
            (&*result.stdout_text(), result.outcome),
            ("written\n", outcome),
            "{ending}: {}",
            result.stderr_text()
        );
        assert_eq!(pool.idle.lock().len(), usize::from(reused), "{ending}");
        assert!(
            pool.idle.lock().iter_mut().all(|instance| is_snapshot(instance.memory())),
            "{ending}"
        );

        let probe = runtime.run(RunArgs::code(PROBE)).await.unwrap();
        assert_eq!(probe.stdout_text(), "clean\n", "{ending}: {}", probe.stderr_text());
    }
}

#[tokio::test]
async fn a_closed_session_leaves_the_snapshot() {
    let pool = WasiPool::new(PoolLimits::default());
    let runtime = WasiRuntime::on(pool.clone());
    assert!(runtime.eval(EvalArgs::new(CANARIES).session("s")).await.unwrap().success());
    runtime.close_session(&"s".into()).await;
    assert!(is_snapshot(pool.idle.lock()[0].memory()));
}

#[tokio::test]
async fn both_ways_of_restoring_undo_a_write_to_any_page() {
    let mut instance = Instance::new().await.unwrap();
    let memory = instance.memory();
    let mut written = pages::Written::default();
    for restore in [pages::Written::restore, pages::Written::discard] {
        for first in (0..memory.len()).step_by(1 << 20) {
            assert!(written.discard(memory));
            // From the second time the pages are the instance's own, and writing them is no fault.
            for _ in 0..3 {
                memory[first..]
                    .iter_mut()
                    .take(1 << 20)
                    .step_by(4093)
                    .for_each(|byte| *byte ^= 0xff);
                assert!(restore(&mut written, memory));
            }
            assert!(is_snapshot(memory));
        }
    }
}
