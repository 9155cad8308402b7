//! An interpreter whose source is the name of a Rust function, and helpers to call it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use runtime_core::engine::{Answer, Descriptor, EngineRuntime, Finished, Job, Operation, Reply};
use runtime_core::{EvalArgs, EvalResult, Evaluator, Language, Limits, Stream, Value};
use runtime_worker::{HOST, Interpreter, WorkerPool, host};

pub(crate) const MIB: usize = 1 << 20;

pub(crate) struct Probe {
    template: u32,
    environment: usize,
    prepared: bool,
    jobs: i64,
    /// Address space taken before the fork, as some allocators do.
    reserved: Vec<u8>,
}
runtime_worker::register!(Probe);

impl Interpreter for Probe {
    const DESCRIPTOR: Descriptor = Descriptor::new("probe", Language::Python).interruptible(true);
    const STACK_BYTES: usize = 4 * MIB;

    fn boot() -> Result<Self, String> {
        let (template, environment) =
            (std::process::id(), std::env::vars_os().filter(|(name, _)| name != "TZ").count());
        let reserved = Vec::with_capacity(128 * MIB);
        Ok(Self { template, environment, prepared: false, jobs: 0, reserved })
    }

    fn prepare(&mut self) {
        self.prepared = true;
    }

    fn execute(&mut self, job: Job) -> Reply {
        let Job::Eval(mut job) = job else {
            print(format!("{job:?}").as_bytes());
            return Reply::Exited(0);
        };
        self.jobs += 1;
        let input = job.inputs.swap_remove("input").unwrap_or_default();
        let number = input.as_i64().unwrap_or(0) as usize;
        Reply::Value(Some(match &*job.code {
            "echo" => input,
            "jobs" => self.jobs.into(),
            "prepared" => self.prepared.into(),
            "environment" => (self.environment as u64).into(),
            "pids" => vec![std::process::id().into(), self.template.into()].into(),
            "call" => {
                let (op, args) = input.as_list().unwrap().split_first().unwrap();
                host::call(op.as_str().unwrap(), args.into())
                    .unwrap_or_else(|e| e.to_string().into())
            }
            "start" => {
                assert!(HOST.start(7, Operation::Stat { path: "/tmp".into() }).unwrap());
                assert!(HOST.start(8, Operation::Stat { path: "/none".into() }).unwrap());
                let mut ended = Vec::new();
                while ended.len() < 2 {
                    ended.extend(HOST.wait(None).unwrap());
                }
                ended.sort_by_key(|one| one.id);
                let describe = |one: Finished| match one.result {
                    Ok(Answer::Metadata(found)) => format!("{} {:?}", one.id, found.kind).into(),
                    other => format!("{} {}", one.id, other.unwrap_err()).into(),
                };
                Value::List(ended.into_iter().map(describe).collect())
            }
            "lines" => {
                (0..number).fold(Value::Null, |_, line| print(format!("{line}\n").as_bytes()))
            }
            "flood" => (0..number).any(|_| host::write(Stream::Stdout, &[0; MIB]).is_err()).into(),
            "nest" => (0..number).fold(Value::Null, |inner, _| vec![inner].into()),
            "allocate" => (black_box(vec![1u8; number]).len() as u64).into(),
            "fill reserved" => {
                self.reserved.resize(128 * MIB, 1);
                wait(|| false)
            }
            "hang" => wait(|| false),
            "wait for interrupt" => wait(host::is_interrupted),
            "panic" => {
                print(b"a");
                panic!("on purpose")
            }
            "recurse" => recurse(usize::MAX, 0).into(),
            "recurse with care" => recurse(usize::MAX, 64 << 10).into(),
            other => crate::confinement::attempt(other, &input),
        }))
    }
}

fn print(data: &[u8]) -> Value {
    host::write(Stream::Stdout, data).is_ok().into()
}

/// Prints `a`, then waits for at most a minute.
fn wait(done: impl Fn() -> bool) -> Value {
    print(b"a");
    let started = Instant::now();
    while !done() && started.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(1));
    }
    Value::Null
}

fn recurse(levels: usize, margin: usize) -> i64 {
    if levels == 0 || host::stack_left() < margin {
        return 0;
    }
    let frame = black_box([1u8; 1024]);
    recurse(levels - 1, margin) + i64::from(black_box(&frame)[7])
}

pub(crate) type Runtime = EngineRuntime<WorkerPool<Probe>>;

/// A runtime on a pool of its own.
pub(crate) fn runtime() -> Runtime {
    EngineRuntime::on(WorkerPool::new(Default::default()))
}

pub(crate) fn args(program: &str, input: impl Into<Value>) -> EvalArgs {
    EvalArgs::new(program).input("input", input)
}

/// In a session, where a failure is a result.
pub(crate) async fn step(runtime: &Runtime, args: EvalArgs) -> EvalResult {
    runtime.eval(args.session("s")).await.unwrap()
}

pub(crate) async fn value(runtime: &Runtime, program: &str, input: impl Into<Value>) -> Value {
    runtime.eval(args(program, input)).await.unwrap().value.unwrap()
}

pub(crate) fn memory(bytes: usize) -> Limits {
    Limits::default().memory(bytes as u64)
}
