//! The runtime of any [`Engine`].

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio::sync::SemaphorePermit;

use super::conclude::{Concluded, Ending};
use super::sessions::{self, Live, Sessions};
use super::supervise::{Stop, Watch, unless_cancelled};
use super::{Engine, EvalJob, Guest, Host, Job, Reply, prepare};
use crate::fs::{Files, Resolver};
use crate::panics::{catch_panic, drop_quietly};
use crate::{
    CallOptions, Capabilities, Dispatch, Error, EvalArgs, EvalError, EvalResult, Evaluator,
    Language, LanguageRuntime, Limits, LineExecutor, Outcome, Reach, Result, RunArgs, RunResult,
    Runtime, Scope, SessionId, Stages, Stdin,
};

/// A light handle on an engine's pool, for one workspace. It owns that workspace's sessions.
pub struct EngineRuntime<E: Engine> {
    engine: Arc<E>,
    attached: OnceLock<Dispatch>,
    sessions: Sessions<E::Guest>,
    closed: AtomicBool,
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
        Ok(options.limits.or(options.scope.as_ref().map(Scope::limits)).unwrap_or_default())
    }

    fn scope(&self, options: &CallOptions, limits: Limits) -> Scope {
        options.scope.clone().unwrap_or_else(|| self.dispatch().scope(limits))
    }

    fn files(&self, scope: &Scope) -> Arc<Files> {
        Arc::new(self.dispatch().files(scope).with_library(self.engine.library()))
    }

    /// Waits for a place on the pool. `None` if the call was cancelled first.
    async fn queue(&self, options: &CallOptions) -> Option<Option<SemaphorePermit<'_>>> {
        // A stage or a policy script works for a run that has a place, which it could wait on.
        let place = async {
            if options.scope.is_some() {
                None
            } else {
                self.engine.capacity().runs.acquire().await.ok()
            }
        };
        unless_cancelled(options.cancel.as_ref(), place).await
    }

    /// Does the job that `make_job` gives on `guest`, which it starts if there is none and drops if
    /// it cannot go on.
    async fn work(
        &self,
        guest: &mut Option<E::Guest>,
        host: &Arc<Host>,
        watch: &mut Watch<'_>,
        gently: bool,
        make_job: impl Future<Output = Result<Result<Job, Reply>>>,
    ) -> Result<Ending> {
        let work = async {
            let job = match make_job.await? {
                Ok(job) => job,
                Err(reply) => return Ok(reply),
            };
            let guest = match &mut *guest {
                Some(guest) => guest,
                none => none.insert(self.engine.start(&job, host).await?),
            };
            Ok::<_, Error>(guest.execute(job, host).await)
        };
        let work = async {
            let crashed = || Ok(Reply::Crashed("it panicked".into()));
            catch_panic(work).await.unwrap_or_else(crashed)
        };
        let call = host.files().scope().begin_call();
        let (reply, stop) =
            watch.drive(work, gently && self.engine.descriptor().interruptible).await;
        let reply = match reply.transpose() {
            Err(Error::NoRuntime(hint)) => return Ok(Ending::no_runtime(hint)),
            reply => reply?,
        };
        match reply {
            None => guest.take().into_iter().for_each(|mut guest| guest.salvage(host)),
            Some(Reply::Terminated(_) | Reply::OutOfMemory | Reply::Crashed(_)) => {
                drop_quietly(guest.take());
            }
            Some(_) => {}
        }
        let ending = Ending::new(self.engine.descriptor(), host, reply, stop);
        if let Some(call) = call.filter(|_| ending.outcome == Outcome::Exited) {
            call.finish();
        }
        Ok(ending)
    }

    /// One job on a guest of its own.
    async fn once<F>(
        &self,
        options: &CallOptions,
        limits: Limits,
        stdin: Stdin,
        make_job: impl FnOnce(Arc<Host>) -> F,
    ) -> Result<Concluded>
    where
        F: Future<Output = Result<Result<Job, Reply>>>,
    {
        let files = self.files(&self.scope(options, limits));
        let host = Host::new(self.language(), files, limits, stdin, options);
        let Some(_place) = self.queue(options).await else {
            return Ok(self.cancelled_in_queue(&host).await);
        };
        let mut watch = Watch::start(&host, options.cancel.as_ref());
        let make_job = async {
            prepare::enter(host.files(), options.cwd.as_deref()).await?;
            make_job(host.clone()).await
        };
        let ending = self.work(&mut None, &host, &mut watch, false, make_job).await?;
        Ok(ending.conclude(self.engine.descriptor(), &host, watch).await)
    }

    async fn cancelled_in_queue(&self, host: &Host) -> Concluded {
        let ending = Ending::new(self.engine.descriptor(), host, None, Some(Stop::Cancelled));
        Box::pin(ending.conclude(self.engine.descriptor(), host, Watch::start(host, None))).await
    }

    async fn step(
        &self,
        id: &SessionId,
        mut job: EvalJob,
        options: &CallOptions,
        limits: Limits,
    ) -> Result<EvalResult> {
        let session = self
            .sessions
            .get_or_open(id, self.engine.capacity(), || self.scope(options, limits))?;
        let turn = unless_cancelled(options.cancel.as_ref(), session.lock()).await;
        let (Some(mut session), Some(_place)) = (turn, self.queue(options).await) else {
            let files = self.files(&self.dispatch().scope(limits));
            let host = Host::new(self.language(), files, limits, Stdin::default(), options);
            return Ok(self.cancelled_in_queue(&host).await.result);
        };
        session.scope.renew(limits);
        let lost_before = session.expected_alive && session.live.is_none();
        let files = session
            .live
            .as_ref()
            .map_or_else(|| self.files(&session.scope), |live| live.files.clone());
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

        let host =
            Host::new(self.language(), live.files.clone(), limits, Stdin::default(), options);
        let mut watch = Watch::start(&host, options.cancel.as_ref());
        session.expected_alive = true;
        let make_job = async { Ok(Ok(Job::Eval(job))) };
        let ending = self.work(&mut live.guest, &host, &mut watch, true, make_job).await;
        let mut ending = ending.inspect_err(|_| session.expected_alive = lost_before)?;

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
        let result = ending.conclude(self.engine.descriptor(), &host, watch).await.result;
        Ok(EvalResult { session_reset: lost_now || lost_before, ..result })
    }

    /// Lets a session's guest run its exit handlers and flush its files. Its output goes nowhere.
    async fn finish(&self, session: sessions::Shared<E::Guest>) {
        let mut session = session.lock().await;
        let Some(Live { guest: mut guest @ Some(_), files, .. }) = session.live.take() else {
            return;
        };
        let options = CallOptions::default();
        let host =
            Host::new(self.language(), files, session.scope.limits(), Stdin::default(), &options);
        let finish = async { Ok(Ok(Job::Finish)) };
        self.work(&mut guest, &host, &mut Watch::start(&host, None), false, finish).await.ok();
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
        let (engine, limits) = (self.engine.descriptor(), self.limits(&args.options)?);
        prepare::check_run(engine, &args, &limits)?;
        let (options, stdin) = (args.options.clone(), args.stdin.clone());
        let make_job = |host: Arc<Host>| async move { prepare::run_job(engine, args, &host).await };
        Ok(self.once(&options, limits, stdin, make_job).await?.result.transcript)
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
        let EvalArgs { code, inputs, session, options } = args;
        let mut job = EvalJob {
            code,
            inputs,
            session: session.is_some(),
            dialect: options.dialect,
            env: None,
        };
        if let Some(id) = session {
            return Ok(self.step(&id, job, &options, limits).await?);
        }
        job.env = Some(options.env.clone());
        self.once(&options, limits, Stdin::default(), |_| async { Ok(Ok(Job::Eval(job))) })
            .await?
            .strictly()
    }

    async fn close_session(&self, id: &SessionId) {
        if let Some(session) = self.sessions.remove(id) {
            self.finish(session).await;
        }
    }
}

#[async_trait]
impl<E: Engine> LineExecutor for EngineRuntime<E> {
    async fn run_line(&self, mut args: RunArgs, stages: Stages) -> Result<RunResult> {
        args.options.stages = stages;
        self.run(args).await
    }
}
