//! The runtime of any [`Engine`].

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio::sync::SemaphorePermit;
use tokio_util::sync::DropGuard;

use super::conclude::{Concluded, Ending};
use super::prepare::{self, Prepared};
use super::sessions::{self, Live, Sessions};
use super::supervise::{Stop, Stopping, Supervisor, unless_cancelled};
use super::{Engine, EvalJob, Guest, Host, Job, Reply};
use crate::fs::{Files, Resolver};
use crate::panics::{catch_panic, drop_quietly};
use crate::{
    CallContext, CallOptions, Capabilities, Dispatch, Error, EvalArgs, EvalError, EvalMode,
    EvalResult, Evaluator, Language, LanguageRuntime, Limits, LineExecutor, Outcome, Reach, Result,
    RunArgs, RunResult, Runtime, Scope, SessionId, Stages, Stdin,
};

/// A light handle on an engine's pool, for one workspace. It owns that workspace's sessions.
pub struct EngineRuntime<E: Engine> {
    engine: Arc<E>,
    attached: OnceLock<Dispatch>,
    sessions: Sessions<E::Guest>,
    closed: AtomicBool,
}

/// A call's place among the runs of a pool, until this is dropped.
struct Place<'p> {
    _permit: Option<SemaphorePermit<'p>>,
}

impl<E: Engine> EngineRuntime<E> {
    /// A handle on `pool`. This boots nothing.
    pub fn on(pool: Arc<E>) -> Self {
        Self {
            engine: pool,
            attached: OnceLock::new(),
            sessions: Sessions::default(),
            closed: false.into(),
        }
    }

    /// The pool.
    pub fn pool(&self) -> &Arc<E> {
        &self.engine
    }

    fn dispatch(&self) -> Dispatch {
        self.attached.get().cloned().unwrap_or_default()
    }

    fn limits(&self, options: &CallOptions) -> Result<Limits> {
        if self.closed.load(Relaxed) {
            return Err(Error::Closed(self.name().into()));
        }
        let shared = options.internal.scope.as_ref().map(Scope::limits);
        Ok(options.limits.or(shared).unwrap_or_default())
    }

    fn scope(&self, options: &CallOptions, limits: Limits) -> Scope {
        let own = || {
            Scope::with_scratch(limits, true, options.internal.scratch.clone().unwrap_or_default())
        };
        options.internal.scope.clone().unwrap_or_else(own)
    }

    fn files(&self, scope: &Scope) -> Arc<Files> {
        Arc::new(self.dispatch().files(scope).with_library(self.engine.library()))
    }

    /// Waits for a place on the pool. `None` if the call was cancelled first.
    async fn queue(&self, options: &CallOptions) -> Option<Place<'_>> {
        let wait = async {
            // A stage or a policy script works for a run that has a place, which it could wait on.
            let needs_permit = options.internal.scope.is_none();
            match needs_permit {
                true => Place { _permit: self.engine.capacity().runs.acquire().await.ok() },
                false => Place { _permit: None },
            }
        };
        unless_cancelled(options.cancel.as_ref(), wait).await
    }

    /// Does the job that `prepare` gives on `guest`, which it starts if there is none and drops if
    /// it cannot go on.
    async fn work(
        &self,
        guest: &mut Option<E::Guest>,
        host: &Arc<Host>,
        supervisor: &mut Supervisor<'_>,
        stopping: Stopping,
        prepare: impl Future<Output = Result<Prepared>>,
    ) -> Result<Ending> {
        let mut unclosed = Vec::new();
        let work = async {
            let job = match prepare.await? {
                Prepared::Job(job) => job,
                Prepared::Ended(reply) => return Ok(reply),
            };
            let is_last = !matches!(&job, Job::Eval(job) if job.session);
            let guest = match &mut *guest {
                Some(guest) => guest,
                none => none.insert(self.engine.start(&job, host).await?),
            };
            let reply = guest.execute(job, host).await;
            let ended_by_itself = !matches!(reply, Reply::OutOfMemory | Reply::Crashed(_));
            if is_last && ended_by_itself && host.files().has_open_files() {
                unclosed = Box::pin(host.files().close_all()).await;
            }
            Ok::<_, Error>(reply)
        };
        let work = async {
            let crashed = || Ok(Reply::Crashed("it panicked".into()));
            catch_panic(work).await.unwrap_or_else(crashed)
        };
        let call = host.files().scope().begin_call();
        let (reply, stop) = supervisor.drive(work, stopping).await;
        let reply = match reply.transpose() {
            Err(Error::NoRuntime(hint)) => return Ok(Ending::no_runtime(hint)),
            reply => reply?,
        };
        match reply {
            None => {
                if let Some(mut abandoned) = guest.take() {
                    abandoned.salvage(host);
                }
            }
            Some(Reply::Terminated(_) | Reply::OutOfMemory | Reply::Crashed(_)) => {
                drop_quietly(guest.take());
            }
            Some(_) => {}
        }
        let mut ending = Ending::new(self.engine.descriptor(), host, reply, stop);
        for (path, errno) in unclosed {
            ending.note_unclosed(&path, errno);
        }
        if let Some(call) = call.filter(|_| ending.outcome == Outcome::Exited) {
            call.finish();
        }
        Ok(ending)
    }

    fn gently(&self) -> Stopping {
        if self.engine.descriptor().interruptible {
            Stopping::InterruptFirst
        } else {
            Stopping::AtOnce
        }
    }

    /// One job on a guest of its own.
    async fn once<F>(
        &self,
        options: &CallOptions,
        limits: Limits,
        stdin: Stdin,
        stopping: Stopping,
        prepare: impl FnOnce(Arc<Host>) -> F,
    ) -> Result<Concluded>
    where
        F: Future<Output = Result<Prepared>>,
    {
        let files = self.files(&self.scope(options, limits));
        let _ends_context = enter_context(files.scope(), None, options);
        let host = Host::new(self.language(), files, limits, stdin, options);
        let Some(_place) = self.queue(options).await else {
            return Ok(self.cancelled_in_queue(&host).await);
        };
        let mut supervisor = Supervisor::start(&host, options.cancel.as_ref());
        let prepare = async {
            prepare::enter(host.files(), options.cwd.as_deref()).await?;
            prepare(host.clone()).await
        };
        let ending = self.work(&mut None, &host, &mut supervisor, stopping, prepare).await?;
        Ok(ending.conclude(self.engine.descriptor(), &host, supervisor).await)
    }

    async fn cancelled_in_queue(&self, host: &Host) -> Concluded {
        let engine = self.engine.descriptor();
        let ending = Ending::new(engine, host, None, Some(Stop::Cancelled));
        Box::pin(ending.conclude(engine, host, Supervisor::start(host, None))).await
    }

    /// One call of a session.
    async fn step(
        &self,
        id: &SessionId,
        mut job: EvalJob,
        stdin: Stdin,
        options: &CallOptions,
        limits: Limits,
    ) -> Result<EvalResult> {
        let engine = self.engine.descriptor();
        let new_scope = || self.scope(options, limits);
        let session = self.sessions.get_or_open(id, self.engine.capacity(), new_scope)?;
        let turn = unless_cancelled(options.cancel.as_ref(), session.lock()).await;
        let (Some(mut session), Some(_place)) = (turn, self.queue(options).await) else {
            let files = self.files(&self.dispatch().scope(limits));
            let host = Host::new(self.language(), files, limits, Stdin::default(), options);
            return Ok(self.cancelled_in_queue(&host).await.result);
        };
        session.scope.renew(limits);
        let _ends_context = enter_context(&session.scope, Some(id), options);
        let lost_before = session.expected_alive && session.live.is_none();
        let files = match &session.live {
            Some(live) => live.files.clone(),
            None => self.files(&session.scope),
        };
        // As in a console, what the code did to these stands until the caller asks for others.
        if session.live.as_ref().is_none_or(|live| live.cwd != options.cwd) {
            prepare::enter(&files, options.cwd.as_deref()).await?;
        }
        let mut live =
            session.live.take().unwrap_or(Live { guest: None, files, env: None, cwd: None });
        live.cwd.clone_from(&options.cwd);
        if live.env.as_ref() != Some(&options.env) {
            live.env = Some(options.env.clone());
            job.env = live.env.clone();
        }

        let host = Host::new(self.language(), live.files.clone(), limits, stdin, options);
        let mut supervisor = Supervisor::start(&host, options.cancel.as_ref());
        let stopping = self.gently();
        session.expected_alive = true;
        let prepare = async { Ok(Prepared::Job(Job::Eval(job))) };
        let ending = self.work(&mut live.guest, &host, &mut supervisor, stopping, prepare).await;
        if ending.is_err() {
            session.expected_alive = lost_before;
        }
        let mut ending = ending?;

        let lost_now = live.guest.is_none();
        if lost_now {
            ending.notices.push("the session was reset: its variables are gone".into());
        } else if lost_before {
            ending.notices.push(
                "the session was reset before this call, when an earlier one was abandoned".into(),
            );
        }
        session.expected_alive = !lost_now;
        session.live = (!lost_now).then_some(live);
        let result = ending.conclude(engine, &host, supervisor).await.result;
        Ok(EvalResult { session_reset: lost_now || lost_before, ..result })
    }

    /// Lets a session's guest run its exit handlers and flush its files. Its output goes nowhere.
    /// Tools and policy see the session and the data of its last call.
    async fn finish(&self, session: sessions::Shared<E::Guest>) {
        let mut session = session.lock().await;
        let Some(Live { guest: mut guest @ Some(_), files, .. }) = session.live.take() else {
            return;
        };
        let (context, _ends_context) = session.scope.context().again();
        session.scope.set_context(context);
        let limits = session.scope.limits();
        let host = Host::new(self.language(), files, limits, Stdin::default(), &Default::default());
        let mut supervisor = Supervisor::start(&host, None);
        let prepare = async { Ok(Prepared::Job(Job::Finish)) };
        self.work(&mut guest, &host, &mut supervisor, Stopping::AtOnce, prepare).await.ok();
    }
}

/// Gives `scope` the context that the workspace made for the call. A call that was made on the
/// runtime itself gets a new one, which ends with the guard.
fn enter_context(
    scope: &Scope,
    session: Option<&SessionId>,
    options: &CallOptions,
) -> Option<DropGuard> {
    if let Some(context) = &options.internal.context {
        scope.set_context(context.clone());
        return None;
    }
    let (context, guard) = CallContext::begin(session.cloned(), options);
    scope.set_context(context);
    Some(guard)
}

impl<E: Engine> fmt::Debug for EngineRuntime<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EngineRuntime").field(&self.name()).finish()
    }
}

#[async_trait]
impl<E: Engine> Runtime for EngineRuntime<E> {
    fn name(&self) -> &str {
        self.engine.descriptor().name
    }

    fn captures(&self) -> &[&str] {
        self.engine.descriptor().captures
    }

    fn reach(&self) -> Reach {
        self.engine.descriptor().reach
    }

    fn capabilities(&self) -> Capabilities {
        self.engine.descriptor().capabilities
    }

    async fn close(&self) {
        self.closed.store(true, Relaxed);
        for session in self.sessions.remove_all() {
            self.finish(session).await;
        }
    }
}

#[async_trait]
impl<E: Engine> LanguageRuntime for EngineRuntime<E> {
    fn language(&self) -> Language {
        self.engine.descriptor().language
    }

    fn attach(&self, dispatch: Dispatch, _: Resolver) -> Result<()> {
        self.attached.set(dispatch).map_err(|_| Error::AlreadyAttached(self.name().into()))
    }

    async fn run(&self, args: RunArgs) -> Result<RunResult> {
        let engine = self.engine.descriptor();
        let limits = self.limits(&args.options)?;
        prepare::check_run(engine, &args, &limits)?;
        let options = args.options.clone();
        let stdin = args.stdin.clone();
        let prepare = |host: Arc<Host>| async move { prepare::run_job(engine, args, &host).await };
        Ok(self.once(&options, limits, stdin, Stopping::AtOnce, prepare).await?.result.transcript)
    }

    fn as_evaluator(&self) -> Option<&dyn Evaluator> {
        Some(self)
    }

    fn as_line_executor(&self) -> Option<&dyn LineExecutor> {
        (self.language() == Language::Shell && self.reach() == Reach::Workspace).then_some(self)
    }
}

#[async_trait]
impl<E: Engine> Evaluator for EngineRuntime<E> {
    async fn eval(&self, args: EvalArgs) -> Result<EvalResult, EvalError> {
        let limits = self.limits(&args.options)?;
        prepare::check_eval(self.engine.descriptor(), &args, &limits)?;
        let EvalArgs { code, inputs, session, mode, stdin, options } = args;
        let mut job = EvalJob {
            code,
            inputs,
            session: session.is_some(),
            mode,
            dialect: options.dialect,
            env: None,
        };
        if let Some(id) = session {
            return Ok(self.step(&id, job, stdin, &options, limits).await?);
        }
        job.env = Some(options.env.clone());
        let prepare = |_| async { Ok(Prepared::Job(Job::Eval(job))) };
        // A reader learns from the traceback where the time went.
        let stopping = if mode == EvalMode::Value { Stopping::AtOnce } else { self.gently() };
        self.once(&options, limits, stdin, stopping, prepare).await?.outside_a_session()
    }

    async fn close_session(&self, id: &SessionId) {
        if let Some(session) = self.sessions.remove(id) {
            self.finish(session).await;
        }
    }

    fn sessions(&self) -> Vec<SessionId> {
        self.sessions.ids()
    }
}

#[async_trait]
impl<E: Engine> LineExecutor for EngineRuntime<E> {
    async fn run_line(&self, mut args: RunArgs, stages: Stages) -> Result<RunResult> {
        args.options.internal.stages = stages;
        self.run(args).await
    }
}
