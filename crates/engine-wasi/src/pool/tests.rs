//! Proof that a reused instance holds nothing of its last run.

use std::time::Duration;

use runtime_core::{EvalArgs, Evaluator, LanguageRuntime, Limits, Outcome, RunArgs};

use super::*;
use crate::{WasiRuntime, image};

const CANARIES: &str = include_str!("../../tests/canaries.py");
const PROBE: &str = include_str!("../../tests/probe.py");

fn is_snapshot(memory: &[u8]) -> bool {
    image::get().unwrap().snapshot().matches(memory)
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
