//! What runs in the host's process.
//!
//! bashkit is safe Rust, but its commands can loop, allocate and recurse without bound, so it runs
//! in a worker. A guest cannot run native code there, and each gets a new shell, so a worker whose
//! guest ended quickly and quietly serves the next.

mod command_line;
mod line;
mod overwrite;
mod stage;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use line::Line;
use parking_lot::Mutex;
use runtime_core::engine::{Capacity, Descriptor, Engine, Guest, Host, Job, Reply};
use runtime_core::{PoolLimits, Result, async_trait};
use runtime_worker::{Worker, WorkerPool};

use crate::worker::Shell;

const MAX_IDLE: usize = 8;
/// A worker that was busy for longer may hold much memory, and is cheap to replace by comparison.
const BRIEF: Duration = Duration::from_millis(20);

type Idle = Arc<Mutex<Vec<Worker>>>;

/// The shell's workers, to share between workspaces.
pub struct ShellPool {
    workers: Arc<WorkerPool<Shell>>,
    idle: Idle,
}

runtime_core::opaque_debug!(ShellPool);

impl ShellPool {
    /// A pool with these limits. It starts nothing until its first call.
    pub fn new(limits: PoolLimits) -> Arc<Self> {
        Arc::new(Self { workers: WorkerPool::new(limits), idle: Idle::default() })
    }

    /// A pool for a host that is not an executable with this crate in it. See
    /// [`WorkerPool::with_program`].
    pub fn with_program(limits: PoolLimits, program: impl Into<PathBuf>) -> Arc<Self> {
        Arc::new(Self { workers: WorkerPool::with_program(limits, program), idle: Idle::default() })
    }
}

#[async_trait]
impl Engine for ShellPool {
    type Guest = ShellGuest;

    fn descriptor(&self) -> &Descriptor {
        self.workers.descriptor()
    }

    fn capacity(&self) -> &Capacity {
        self.workers.capacity()
    }

    async fn start(&self, job: &Job, host: &Arc<Host>) -> Result<ShellGuest> {
        let kept = std::iter::from_fn(|| self.idle.lock().pop()).find(Worker::is_alive);
        let worker = match kept {
            Some(worker) => worker,
            None => self.workers.start(job, host).await?,
        };
        Ok(ShellGuest { worker: Some(worker), idle: self.idle.clone(), reusable: false })
    }
}

/// One line's or session's shell.
pub struct ShellGuest {
    worker: Option<Worker>,
    idle: Idle,
    reusable: bool,
}

runtime_core::opaque_debug!(ShellGuest);

#[async_trait]
impl Guest for ShellGuest {
    async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply {
        let (started, only_job) = (
            Instant::now(),
            !matches!(&job, Job::Eval(job) if job.session) && !matches!(job, Job::Finish),
        );
        let worker = self.worker.as_mut().expect("it is taken only on drop");
        let reply = worker.execute_with(job, host, &Line::new(host)).await;
        self.reusable = only_job
            && started.elapsed() < BRIEF
            && matches!(reply, Reply::Exited(_) | Reply::Value(_));
        reply
    }

    fn salvage(&mut self, host: &Host) {
        self.worker.iter_mut().for_each(|worker| worker.salvage(host));
    }
}

impl Drop for ShellGuest {
    fn drop(&mut self) {
        let mut idle = self.idle.lock();
        if self.reusable && idle.len() < MAX_IDLE {
            idle.extend(self.worker.take());
        }
    }
}
