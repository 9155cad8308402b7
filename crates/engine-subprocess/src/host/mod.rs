//! The host's side: the pool, and talking to a guest.

mod driver;
pub(crate) mod frames;
mod fuse;
mod interpreter;
mod layout;
mod nursery;
mod process;
mod shell;
mod streams;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use interpreter::Interpreter;
use nursery::Nursery;
use parking_lot::Mutex;
pub(crate) use process::Process;
use runtime_core::engine::{Capacity, Descriptor, Engine, Host, Job};
use runtime_core::policy::Hook;
use runtime_core::{Capabilities, Error, Language, Limits, Reach, Result, async_trait};

use crate::plan::{KIT, Kit, Plan, Setup};
use crate::{Confinement, Settings};

const NAME: &str = "subprocess";
/// Variables with these prefixes are read as an interpreter starts, so a warm one will not do.
const READ_AT_START: &[&str] = &["PYTHON", "NODE_", "LD_", "UV_THREADPOOL"];

/// One of the host's interpreters, and the processes that keep it warm.
pub struct SubprocessPool {
    descriptor: Descriptor,
    capacity: Capacity,
    starter: Arc<Starter>,
    /// The last guest's plan, and a guest that was started ahead of time on it.
    spare: Mutex<Option<(Plan, Option<Process>)>>,
}

struct Starter {
    language: Language,
    settings: Settings,
    /// Held while the interpreter is found and the nursery started, which blocks.
    starting: Mutex<()>,
    started: Mutex<Option<Arc<Started>>>,
}

struct Started {
    interpreter: Interpreter,
    nursery: Nursery,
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
        Arc::new(Self { descriptor, capacity, starter, spare: Mutex::default() })
    }

    /// The interpreter's path and what will hold its guests, or why none can run. The first call
    /// blocks while it asks the interpreter and the kernel.
    pub fn probe(&self) -> Result<(PathBuf, Confinement)> {
        let started = self.starter.start()?;
        Ok((started.interpreter.program.clone(), started.nursery.confinement))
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
        let launch = || started.nursery.launch(&plan).map_err(failed);
        if plan.kit == Kit::Shell || plan.bridged || own.is_some() {
            return launch()?.ready(host).await;
        }
        // A plan that came twice will come again. Node is slow enough to bet on the first.
        let last = self.spare.lock().take();
        let (expected, spare) = match last {
            Some((last, spare)) if last == plan => (true, spare.filter(Process::is_alive)),
            last => (last.is_none() && plan.kit == Kit::Node, None),
        };
        let process = spare.map_or_else(launch, Ok)?;
        let spare = expected.then(launch).and_then(Result::ok);
        let displaced = self.spare.lock().replace((plan, spare));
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
        let confinement = started.nursery.confinement;
        layout::arrange(&mut plan, confinement, host, own).await?;
        plan.cwd = host.files().cwd();
        plan.lend_scratch = host.collects().is_some() && !plan.bridged;
        let (env, switches) = match job {
            Job::Run(run) => (Some(&run.env), &run.switches[..]),
            Job::Eval(eval) => (eval.env.as_ref(), &[][..]),
            Job::Finish => (None, &[][..]),
        };
        if plan.kit == Kit::Shell {
            let is_session = matches!(job, Job::Eval(eval) if eval.session);
            if is_session && host.files().dispatch().governs(Hook::PreSession).await {
                return Err(Error::Invalid(
                    "a session of the host's bash cannot honour the policy's pre_session hook, \
                     since it keeps its variables itself; use the shell engine"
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
        plan.warm = plan.kit == Kit::Python
            && confinement.has_namespaces()
            && early.is_empty()
            && switches.iter().all(is_idle);
        plan.args.splice(1..1, switches.iter().cloned());
        Ok(plan)
    }
}

impl Starter {
    fn current(&self) -> Option<Arc<Started>> {
        self.started.lock().clone().filter(|started| started.nursery.is_alive())
    }

    fn start(&self) -> Result<Arc<Started>> {
        let _one_at_a_time = self.starting.lock();
        if let Some(started) = self.current() {
            return Ok(started);
        }
        let interpreter = Interpreter::find(self.language, &self.settings)?;
        let template = (self.language == Language::Python).then(|| {
            let mut plan = self.plain_plan(&interpreter, &Limits::default());
            plan.args[2] = "template".into();
            plan
        });
        let nursery = Nursery::start(&Setup {
            namespaces: !self.settings.without_namespaces,
            confined: !self.settings.unconfined,
            temp: std::path::absolute(std::env::temp_dir()).map_err(failed)?,
            template,
        });
        let started = Arc::new(Started { interpreter, nursery: nursery.map_err(failed)? });
        *self.started.lock() = Some(started.clone());
        Ok(started)
    }

    /// The plan of a guest with no mounts. Switches go after its first argument.
    fn plain_plan(&self, interpreter: &Interpreter, limits: &Limits) -> Plan {
        let memory = limits.memory_for(Reach::Host);
        let (kit, args) = match self.language {
            Language::Python => {
                let start = ["-u".into(), format!("{KIT}start.py"), "guest".into()];
                (Kit::Python, [&start[..], &self.settings.preload].concat())
            }
            Language::JavaScript => {
                let heap = format!("--max-old-space-size={}", (memory >> 20).clamp(8, 1 << 20));
                (Kit::Node, vec![heap, format!("{KIT}boot.js")])
            }
            Language::Shell => (Kit::Shell, Vec::new()),
        };
        Plan {
            kit,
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

fn failed(reason: impl std::fmt::Display) -> Error {
    Error::Engine { engine: NAME.into(), reason: reason.to_string() }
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
