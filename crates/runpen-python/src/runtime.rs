//! This process's tokio runtime. A fork has none of its parent's threads, and starts another.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock, RwLockWriteGuard};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use runtime_worker::helper::PerProcess;
use tokio::runtime::{Builder, Runtime};

#[derive(Default)]
struct State {
    runtime: OnceLock<Runtime>,
    /// Read while a call is polled, and written across a fork.
    polling: RwLock<()>,
}

thread_local! {
    static PAUSED: RefCell<Option<RwLockWriteGuard<'static, ()>>> = const { RefCell::new(None) };
}

fn state() -> &'static State {
    static STATE: LazyLock<PerProcess<State>> = LazyLock::new(PerProcess::default);
    STATE.get_or_init(State::default)
}

/// Starts it on first use. The `Python` keeps two threads from doing so, and a fork from coming
/// in between.
pub(crate) fn get(_: Python<'_>) -> PyResult<&'static Runtime> {
    let slot = &state().runtime;
    if let Some(runtime) = slot.get() {
        return Ok(runtime);
    }
    let runtime = Builder::new_multi_thread().thread_name("runpen").enable_all().build()?;
    Ok(slot.get_or_init(|| runtime))
}

/// Does `work`, and has a fork wait until it pauses. A lock that it held would otherwise stay held
/// in the child.
pub(crate) async fn between_forks<T>(work: impl Future<Output = T>) -> T {
    let polling = &state().polling;
    let mut work = pin!(work);
    poll_fn(|context| {
        let _polling = polling.read();
        work.as_mut().poll(context)
    })
    .await
}

pub(crate) fn pause_at_forks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let hooks = PyDict::new(module.py());
    hooks.set_item("before", wrap_pyfunction!(pause, module)?)?;
    hooks.set_item("after_in_parent", wrap_pyfunction!(resume, module)?)?;
    hooks.set_item("after_in_child", wrap_pyfunction!(resume, module)?)?;
    module.py().import("os")?.call_method("register_at_fork", (), Some(&hooks))?;
    Ok(())
}

/// Another hook of this fork may release the GIL, so a second thread must wait here without it.
#[pyfunction]
fn pause(py: Python<'_>) {
    py.detach(|| PAUSED.set(Some(state().polling.write().unwrap_or_else(PoisonError::into_inner))));
}

#[pyfunction]
fn resume() {
    PAUSED.set(None);
}
