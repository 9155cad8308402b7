//! The pool of one of the host's interpreters.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use runtime_core::engine::{Capacity, Descriptor, Engine, Host, Job};
use runtime_core::policy::Hook;
use runtime_core::{Capabilities, Error, Language, Limits, Reach, Result, async_trait};
use runtime_worker::helper::PerProcess;

use super::error::{NAME, failed};
use super::fork_server::ForkServer;
use super::interpreter::Interpreter;
use super::process::Process;
use super::{layout, shell};
use crate::plan::{GUEST_FILES, GuestKind, Plan, Setup};
use crate::settings::{Confinement, Settings};

/// Variables with these prefixes are read as an interpreter starts, so a warm one will not do.
const READ_AT_START: &[&str] = &["PYTHON", "NODE_", "LD_", "UV_THREADPOOL"];

/// One of the host's interpreters, and the processes that keep it warm.
pub struct SubprocessPool {
    descriptor: Descriptor,
    capacity: Capacity,
    starter: Arc<Starter>,
    spare: PerProcess<Mutex<Option<Spare>>>,
}

/// The last guest's plan, and a guest that was started ahead of time on it.
struct Spare {
    plan: Plan,
    process: Option<Process>,
}

struct Starter {
    language: Language,
    settings: Settings,
    /// Held while the interpreter is found and the fork server started, which blocks.
    starting: PerProcess<Mutex<()>>,
    started: PerProcess<Mutex<Option<Arc<Started>>>>,
}

struct Started {
    interpreter: Interpreter,
    fork_server: ForkServer,
}

impl SubprocessPool {
    /// A pool of the interpreter of `language`. This starts nothing.
    pub fn new(language: Language, settings: Settings) -> Arc<Self> {
        let descriptor = Descriptor::new(NAME, language).reach(Reach::Host).capabilities(
            Capabilities::NONE
                .modules(language == Language::Python)
                .switches(true)
                .threads(true)
                .processes(true),
        );
        let capacity = Capacity::new(settings.limits);
        let (starting, started) = Default::default();
        let starter = Arc::new(Starter { language, settings, starting, started });
        Arc::new(Self { descriptor, capacity, starter, spare: PerProcess::default() })
    }

    /// The interpreter's path and what will hold its guests, or why none can run. The first call
    /// blocks while it asks the interpreter and the kernel.
    ///
    /// # Errors
    ///
    /// If the interpreter is missing, or the kernel cannot confine it.
    pub fn probe(&self) -> Result<(PathBuf, Confinement)> {
        let started = self.starter.start()?;
        Ok((started.interpreter.program.clone(), started.fork_server.confinement))
    }

    /// Starts a guest that may treat the mount at `own` as scratch.
    pub(crate) async fn start_with(
        &self,
        job: &Job,
        host: &Arc<Host>,
        own: Option<&Path>,
    ) -> Result<Process> {
        let started = match self.starter.current() {
            Some(started) => started,
            None => {
                let starter = self.starter.clone();
                tokio::task::spawn_blocking(move || starter.start()).await.map_err(failed)??
            }
        };
        let plan = self.plan(&started, job, host, own).await?;
        let launch = || started.fork_server.launch(&plan).map_err(failed);
        if plan.kind == GuestKind::Shell || plan.bridged || own.is_some() {
            return launch()?.ready(host).await;
        }
        // A plan that came twice will come again. Node is slow enough to bet on the first.
        let slot = self.spare.get_or_init(Mutex::default);
        let last = slot.lock().take();
        let (expected, spare) = match last {
            Some(last) if last.plan == plan => (true, last.process.filter(Process::is_usable)),
            last => (last.is_none() && plan.kind == GuestKind::Node, None),
        };
        let process = spare.map_or_else(launch, Ok)?;
        let next = expected.then(launch).and_then(Result::ok);
        let displaced = slot.lock().replace(Spare { plan, process: next });
        drop(displaced);
        process.ready(host).await
    }

    async fn plan(
        &self,
        started: &Started,
        job: &Job,
        host: &Host,
        own: Option<&Path>,
    ) -> Result<Plan> {
        let mut plan = self.starter.plain_plan(&started.interpreter, host.limits());
        let confinement = started.fork_server.confinement;
        layout::arrange(&mut plan, confinement, host, own).await?;
        plan.cwd = host.files().cwd();
        let is_session = matches!(job, Job::Eval(eval) if eval.session);
        plan.lend_scratch = (is_session || host.collects().is_some()) && !plan.bridged;
        let (env, switches) = match job {
            Job::Run(run) => (Some(&run.env), &run.switches[..]),
            Job::Eval(eval) => (eval.env.as_ref(), &[][..]),
            Job::Finish => (None, &[][..]),
        };
        if plan.kind == GuestKind::Shell {
            if is_session && host.files().dispatch().governs(Hook::PreSession).await {
                return Err(Error::Invalid(
                    "a session of the host's bash cannot honour the policy's pre_session hook, \
                     since it keeps its variables itself; use the shell engine, or have \
                     `Policy::governs` say no to that hook"
                        .into(),
                ));
            }
            shell::invoke(&mut plan, job, &started.interpreter);
            return Ok(plan);
        }
        let is_early = |name: &str| READ_AT_START.iter().any(|prefix| name.starts_with(prefix));
        let early: Vec<_> = env.into_iter().flatten().filter(|(name, _)| is_early(name)).collect();
        plan.env.extend(early.iter().map(|&(name, value)| (name.clone(), value.clone())));
        let is_idle = |switch: &String| lang_python::IDLE_SWITCHES.contains(&&**switch);
        plan.warm = plan.kind == GuestKind::Python
            && confinement.has_namespaces()
            && early.is_empty()
            && switches.iter().all(is_idle);
        plan.args.splice(1..1, switches.iter().cloned());
        Ok(plan)
    }
}

impl Starter {
    fn current(&self) -> Option<Arc<Started>> {
        let started = self.started.get_or_init(Mutex::default).lock().clone();
        started.filter(|started| started.fork_server.is_alive())
    }

    fn start(&self) -> Result<Arc<Started>> {
        let _one_at_a_time = self.starting.get_or_init(Mutex::default).lock();
        if let Some(started) = self.current() {
            return Ok(started);
        }
        let interpreter = Interpreter::find(self.language, &self.settings)?;
        let template = (self.language == Language::Python).then(|| {
            let mut plan = self.plain_plan(&interpreter, &Limits::default());
            plan.args[2] = "template".into();
            plan
        });
        let fork_server = ForkServer::start(&Setup {
            namespaces: !self.settings.without_namespaces,
            confined: !self.settings.unconfined,
            temp: std::path::absolute(std::env::temp_dir()).map_err(failed)?,
            template,
        });
        let started = Arc::new(Started { interpreter, fork_server: fork_server.map_err(failed)? });
        *self.started.get_or_init(Mutex::default).lock() = Some(started.clone());
        Ok(started)
    }

    /// The plan of a guest with no mounts. Switches go after its first argument.
    fn plain_plan(&self, interpreter: &Interpreter, limits: &Limits) -> Plan {
        let memory = limits.memory_for(Reach::Host);
        let (kind, args) = match self.language {
            Language::Python => {
                let start = ["-u".into(), format!("{GUEST_FILES}start.py"), "guest".into()];
                (GuestKind::Python, [&start[..], &self.settings.preload].concat())
            }
            Language::JavaScript => {
                let heap = format!("--max-old-space-size={}", (memory >> 20).clamp(8, 1 << 20));
                (GuestKind::Node, vec![heap, format!("{GUEST_FILES}boot.js")])
            }
            Language::Shell => (GuestKind::Shell, Vec::new()),
        };
        Plan {
            kind,
            program: interpreter.program.clone(),
            args,
            env: interpreter.env.clone(),
            script: None,
            warm: false,
            view: interpreter.view.clone(),
            bridged: false,
            cwd: "/tmp".into(),
            lend_scratch: false,
            memory,
            scratch_bytes: limits.held_bytes,
            disk_growth: limits.disk_growth,
            files_created: limits.files_created,
            open_files: limits.open_files,
        }
    }
}

/// The process-wide pool of a language, with the default [`Settings`].
pub fn pool(language: Language) -> Arc<SubprocessPool> {
    pool_with(language, Settings::default())
}

/// The process-wide pool of a language with these settings. It lasts as long as the process.
pub fn pool_with(language: Language, settings: Settings) -> Arc<SubprocessPool> {
    static POOLS: Mutex<Vec<Arc<SubprocessPool>>> = Mutex::new(Vec::new());
    let mut pools = POOLS.lock();
    let is_same = |pool: &&Arc<SubprocessPool>| {
        pool.starter.language == language && pool.starter.settings == settings
    };
    pools.iter().find(is_same).cloned().unwrap_or_else(|| {
        pools.push(SubprocessPool::new(language, settings));
        pools[pools.len() - 1].clone()
    })
}

impl fmt::Debug for SubprocessPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SubprocessPool")
            .field("language", &self.starter.language)
            .field("settings", &self.starter.settings)
            .finish_non_exhaustive()
    }
}

#[async_trait]
impl Engine for SubprocessPool {
    type Guest = Process;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    async fn start(&self, job: &Job, host: &Arc<Host>) -> Result<Process> {
        self.start_with(job, host, None).await
    }
}
