//! The sample engine, in a confined worker.

use std::sync::{Arc, LazyLock};

use runtime_core::engine::{Descriptor, EngineRuntime, FailureKind, Job, Reply};
use runtime_core::{Language, Stream};
use runtime_worker::{Interpreter, WorkerPool, host};

/// A template process and its workers, which any number of workspaces can share.
pub type SamplePool = WorkerPool<Sample>;

/// One workspace's handle on a [`SamplePool`].
pub type SampleRuntime = EngineRuntime<SamplePool>;

/// A handle on the process's default pool.
pub fn runtime() -> SampleRuntime {
    static POOL: LazyLock<Arc<SamplePool>> = LazyLock::new(|| SamplePool::new(Default::default()));
    EngineRuntime::on(POOL.clone())
}

/// The interpreter. Each run or session gets a copy of it as `boot` left it.
#[derive(Debug)]
pub struct Sample;

runtime_worker::register!(Sample);

impl Interpreter for Sample {
    const DESCRIPTOR: Descriptor = Descriptor::new("sample", Language::Python);

    fn boot() -> Result<Self, String> {
        Ok(Self)
    }

    fn execute(&mut self, job: Job) -> Reply {
        let message = match job {
            Job::Run(_) => "the sample engine cannot run programs yet",
            Job::Eval(_) => "the sample engine cannot evaluate code yet",
            Job::Finish => return Reply::Value(None),
        };
        host::write(Stream::Stderr, format!("{message}\n").as_bytes()).ok();
        Reply::failed(FailureKind::Raised, message)
    }
}
