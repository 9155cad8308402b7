//! A worker as a [`Guest`]: sends it a job, and serves it until it replies.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use runtime_core::engine::{Answer, CallError, Guest, Host, Job, Operation, Reply, Request};
use runtime_core::fs::Errno;
use runtime_core::{Limits, Reach, Value, async_trait};
use rustix::process::Signal;

use super::connection::{Connection, Fault, Sleeper};
use super::reaper::Reaper;
use crate::helper::Owner;
use crate::sys::signals::INTERRUPT;
use crate::wire::{FromHost, FromWorker, Received};

/// How long a call may keep its thread from the executor.
const TURN: Duration = Duration::from_millis(1);
/// How often a busy worker's resident memory is checked.
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// What answers a worker's [custom](Operation::Custom) operations, for an engine that has some.
pub trait Operations: Sync {
    /// Does one. Its name and arguments are hostile.
    fn serve(
        &self,
        name: &str,
        args: Vec<Value>,
    ) -> impl Future<Output = Result<Value, CallError>> + Send;
}

/// An engine that has none.
impl Operations for () {
    async fn serve(&self, _: &str, _: Vec<Value>) -> Result<Value, CallError> {
        Err(Errno::ENOSYS.into())
    }
}

async fn answer(
    request: Request,
    host: &Host,
    operations: &impl Operations,
) -> Result<Answer, CallError> {
    match request {
        Request::Perform(Operation::Custom { name, args: Value::List(args) }) => {
            operations.serve(&name, args).await.map(Answer::Value)
        }
        request => host.request(request).await,
    }
}

/// One confined process, for one run or one session. Dropping it kills the process.
pub struct Worker {
    connection: Connection,
    /// The address space that is not the guest's.
    base_mapped: u64,
    /// The resident memory that is not the guest's, with room for the whole stack.
    base_resident: u64,
    memory_limit: Option<u64>,
    /// The worker dies with the reaper's thread.
    _reaper: Arc<Reaper>,
}

runtime_core::opaque_debug!(Worker);

impl Worker {
    /// Waits until the worker is ready, or says why it never will be.
    pub(super) async fn greet(
        mut connection: Connection,
        reaper: Arc<Reaper>,
        stack_bytes: usize,
    ) -> Result<Self, String> {
        if let Err(fault) = Self::await_ready(&mut connection).await {
            return Err(match connection.explain(fault) {
                Reply::Crashed(reason) => reason,
                _ => "out of memory".into(),
            });
        }
        // No guest has run yet, so these can be believed.
        let header = connection.channel.header();
        let base_mapped = header.mapped_bytes.load(Relaxed);
        let base_resident = header.resident_bytes.load(Relaxed) + stack_bytes as u64;
        Ok(Self { connection, base_mapped, base_resident, memory_limit: None, _reaper: reaper })
    }

    async fn await_ready(connection: &mut Connection) -> Result<(), Fault> {
        let mut sleeper = Sleeper::default();
        loop {
            connection.collect()?;
            match FromWorker::receive(&mut connection.inbox, &Limits::default())? {
                Some(Received::Message(FromWorker::Ready)) => return Ok(()),
                Some(_) => return Err(Fault::Malformed),
                None => {}
            }
            connection.wait(&mut sleeper).await?;
        }
    }

    /// Does a job as [`Guest::execute`] does, with `operations` beside the host's own.
    pub async fn execute_with(
        &mut self,
        job: Job,
        host: &Host,
        operations: &impl Operations,
    ) -> Reply {
        if !self.connection.process.owner.is_current() {
            return Reply::Crashed(Owner::INHERITED.into());
        }
        match self.converse(job, host, operations).await {
            Ok(reply) => reply,
            Err(fault) => {
                let reply = self.connection.explain(fault);
                self.salvage(host);
                reply
            }
        }
    }

    /// Whether the process is still there, for an engine that keeps idle workers.
    pub fn is_alive(&self) -> bool {
        self.connection.process.is_alive()
    }

    async fn converse(
        &mut self,
        job: Job,
        host: &Host,
        operations: &impl Operations,
    ) -> Result<Reply, Fault> {
        let limits = host.limits();
        let mut sleeper = Sleeper::default();
        let memory = limits.memory_for(Reach::Workspace);
        self.limit_memory(memory)?;
        let connection = &mut self.connection;
        let busy = Busy::start();
        let header = connection.channel.header();
        header.interrupted.store(0, Relaxed);
        header.broken.store(0, Relaxed);
        header.may_spin.store(busy.may_spin().into(), Relaxed);
        connection.send(FromHost::Job(job, limits.into()), &mut sleeper).await?;

        let mut turn_began = Instant::now();
        let mut audited = Instant::now();
        let mut interrupted = false;
        let mut made_room = false;
        loop {
            while let Some(message) = connection.next_message(limits).await? {
                match message {
                    Received::Output(stream, data) => {
                        if host.output().write(stream, data).await.is_err() {
                            connection
                                .channel
                                .header()
                                .broken
                                .fetch_or(1 << stream as u32, Relaxed);
                        }
                    }
                    Received::Message(FromWorker::Request(request)) => {
                        let answer = tokio::select! {
                            biased;
                            answer = answer(request, host, operations) => answer,
                            () = host.interrupted() => Err(Errno::EIO.into()),
                        };
                        pass_on_interrupt(connection, host, &mut interrupted);
                        connection.send(FromHost::Answer(answer), &mut sleeper).await?;
                        made_room = false;
                    }
                    Received::Message(FromWorker::Reply(reply)) => return Ok(reply),
                    Received::Message(FromWorker::Ready) => return Err(Fault::Malformed),
                }
            }
            if std::mem::take(&mut made_room) {
                connection.notify();
            }
            pass_on_interrupt(connection, host, &mut interrupted);
            if turn_began.elapsed() > TURN {
                // An allocator that reserved its address space in the template escapes that limit.
                if audited.elapsed() > MEMORY_CHECK_INTERVAL {
                    let most = self.base_resident.saturating_add(memory);
                    if connection.process.footprint().is_some_and(|used| used.resident > most) {
                        return Err(Fault::OutOfMemory);
                    }
                    audited = Instant::now();
                }
                connection.channel.header().may_spin.store(busy.may_spin().into(), Relaxed);
                tokio::task::yield_now().await;
                turn_began = Instant::now();
            }
            connection.wait(&mut sleeper).await?;
            made_room = connection.collect()?;
        }
    }

    fn limit_memory(&mut self, bytes: u64) -> Result<(), Fault> {
        if self.memory_limit != Some(bytes) {
            match self.connection.process.limit_memory(self.base_mapped.saturating_add(bytes)) {
                Err(error) if error.raw_os_error() == Some(libc::ESRCH) => return Err(Fault::Died),
                result => result?,
            }
            self.memory_limit = Some(bytes);
        }
        Ok(())
    }
}

fn pass_on_interrupt(connection: &Connection, host: &Host, already: &mut bool) {
    if host.is_interrupted() && !std::mem::replace(already, true) {
        connection.channel.header().interrupted.store(1, Relaxed);
        connection.process.signal(INTERRUPT);
    }
}

#[async_trait]
impl Guest for Worker {
    async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply {
        self.execute_with(job, host, &()).await
    }

    fn salvage(&mut self, host: &Host) {
        let connection = &mut self.connection;
        if !connection.process.owner.is_current() {
            return;
        }
        connection.process.signal(Signal::KILL);
        connection.collect().ok();
        while let Ok(Some(Received::Output(stream, data))) =
            FromWorker::receive(&mut connection.inbox, host.limits())
        {
            host.output().push(stream, data).ok();
        }
    }
}

/// Counts the jobs in progress, over all pools.
struct Busy;

static BUSY: AtomicUsize = AtomicUsize::new(0);
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

impl Busy {
    fn start() -> Self {
        BUSY.fetch_add(1, Relaxed);
        Self
    }

    /// Spinning pays only while each job can have a core for each side.
    fn may_spin(&self) -> bool {
        2 * BUSY.load(Relaxed) <= *CORES
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Relaxed);
    }
}
