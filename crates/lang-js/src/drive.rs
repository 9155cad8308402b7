//! The outer half of the event loop, which alternates the driver with the engine's microtasks.

use runtime_core::engine::{Client, Descriptor, Job, Reply, RunJob, Source};
use runtime_core::{Dialect, Language, Limit, Value};

use crate::host::{self, host};
use crate::services;

/// An engine's global environment, with the driver loaded.
pub trait Realm {
    /// How the driver reaches files and tools. In a worker, `runtime_worker::HOST`.
    const HOST: &'static dyn Client;

    /// Calls one of the driver's functions. `undefined` comes back as null.
    ///
    /// # Errors
    ///
    /// If an error that JavaScript cannot catch ended it.
    fn call(&mut self, entry: Entry, argument: Value) -> Result<Value, Unwound>;

    /// Runs microtasks until there is none.
    ///
    /// # Errors
    ///
    /// As [`Self::call`].
    fn run_microtasks(&mut self) -> Result<(), Unwound>;

    /// Makes the realm fit for another job after [`Thrown::Halt`](crate::Thrown::Halt).
    fn recover(&mut self);
}

/// A function of the driver's `main`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    /// `start`, which takes a job.
    Start,
    /// `step`, which returns a reply when the job has ended.
    Step,
}

/// An exception that escaped the driver, as text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unwound(pub String);

/// The descriptor of an engine that runs this driver.
pub const fn descriptor(name: &'static str) -> Descriptor {
    Descriptor::new(name, Language::JavaScript)
        .idle_switches(&[
            "--enable-source-maps",
            "--experimental-strip-types",
            "--experimental-transform-types",
        ])
        .interruptible(true)
        .import_hint("the subprocess engine runs real Node")
}

/// Does a job.
pub fn execute<R: Realm>(realm: &mut R, job: Job) -> Reply {
    host::connect(R::HOST);
    services::begin_job();
    let ended = run(realm, job_value(job));
    if let Some(code) = services::halted() {
        realm.recover();
        return Reply::Exited(code);
    }
    let limits = host().limits();
    match ended {
        Ok(reply) => match reply.as_list().and_then(|items| items.first()?.as_str()) {
            Some("too_large") => Reply::OverLimit(Limit::ValueBytes(limits.value_bytes)),
            Some("too_deep") => Reply::OverLimit(Limit::ValueDepth(limits.value_depth)),
            Some("memory") => Reply::OutOfMemory,
            _ => Reply::from_value(reply),
        },
        Err(_) if services::allocation_failed() => Reply::OutOfMemory,
        Err(Unwound(text)) => Reply::Crashed(text),
    }
}

/// Runs a small program that leaves nothing behind. In a new worker this takes the page faults
/// that its first job would otherwise wait for.
pub fn rehearse(realm: &mut impl Realm) {
    let job = RunJob {
        source: Source::Code(include_str!("../js/rehearsal.js").into()),
        name: None,
        args: Vec::new(),
        switches: Vec::new(),
        dialect: Dialect::Standard,
        env: Default::default(),
    };
    execute(realm, Job::Run(job));
}

fn run(realm: &mut impl Realm, job: Value) -> Result<Value, Unwound> {
    realm.call(Entry::Start, job)?;
    while services::halted().is_none() {
        realm.run_microtasks()?;
        match realm.call(Entry::Step, Value::Null)? {
            Value::Null => {}
            reply => return Ok(reply),
        }
    }
    Ok(Value::Null)
}

/// The driver's `Job`, whose source is always text.
fn job_value(job: Job) -> Value {
    let mut job = job.into_value();
    if let Value::Map(fields) = &mut job {
        for field in fields.values_mut() {
            if let Value::Bytes(bytes) = field {
                *field = services::source_text(std::mem::take(bytes)).into();
            }
        }
        let limits = host().limits();
        let bytes = limits.value_bytes as f64;
        let depth = limits.value_depth as f64;
        let limits = Value::map([("bytes", bytes.into()), ("depth", depth.into())]);
        fields.insert("limits".into(), limits);
    }
    job
}
