//! RustPython as a worker's interpreter: hands each job to lang-python's driver.

use runtime_core::engine::{Descriptor, Job, Reply, RunJob, Source};
use runtime_core::{Capabilities, Dialect, Env, Language};
use runtime_worker::Interpreter;
use rustpython_vm::builtins::PyBaseExceptionRef;
use rustpython_vm::{AsObject, PyObjectRef, VirtualMachine};

use crate::convert::{self, Refusal};

const REHEARSAL: &str = "print(1 + 1)";
const WARM_UP_RUNS: usize = 60;

/// The interpreter in a worker of a [`RustPythonPool`](crate::RustPythonPool).
pub struct RustPython {
    machine: rustpython_vm::Interpreter,
    /// The driver's `main`.
    main: PyObjectRef,
    undo_rehearsal: PyObjectRef,
}

runtime_core::opaque_debug!(RustPython);
runtime_worker::register!(RustPython);

impl Interpreter for RustPython {
    // Not interruptible: the machine looks for signals only if it has access to the host's system.
    const DESCRIPTOR: Descriptor = Descriptor::new("rustpython", Language::Python)
        .capabilities(Capabilities::NONE.modules(true))
        .idle_switches(lang_python::IDLE_SWITCHES)
        .import_hint(
            "the rustpython engine has only its own standard library; try the wasi engine, or the \
             subprocess engine for installed packages",
        );
    const STACK_BYTES: usize = 256 << 20;

    fn boot() -> Result<Self, String> {
        let machine = crate::boot::machine();
        let (main, undo_rehearsal) = machine.enter(|vm| {
            let found = crate::boot::start(vm).and_then(|system| {
                Ok((system.get_attr("main", vm)?, system.get_attr("undo_rehearsal", vm)?))
            });
            found.map_err(|error| describe(&error, vm))
        })?;
        let mut booted = Self { machine, main, undo_rehearsal };
        // The machine rewrites code that has run a few times, which must not happen in each worker.
        (0..WARM_UP_RUNS).for_each(|_| booted.prepare());
        booted.machine.enter(|_| crate::collector::freeze());
        Ok(booted)
    }

    /// Runs a program and undoes it, so that a guest's finds the pages it needs already copied.
    fn prepare(&mut self) {
        self.execute(Job::Run(RunJob {
            source: Source::Code(REHEARSAL.into()),
            name: None,
            args: Vec::new(),
            switches: Vec::new(),
            dialect: Dialect::Standard,
            env: Env::new(),
        }));
        self.machine.enter(|vm| self.undo_rehearsal.call((), vm).ok());
    }

    fn execute(&mut self, job: Job) -> Reply {
        self.machine.enter(|vm| {
            let reply =
                convert::to_python(job.into_value(), vm).and_then(|job| self.main.call((job,), vm));
            match reply.as_ref().map(|reply| convert::each_from_python(reply, vm)) {
                Ok(Ok(parts)) => Reply::from_value(parts.into()),
                Ok(Err(Refusal::Over(limit))) => Reply::OverLimit(limit),
                Ok(Err(Refusal::Kind)) => Reply::Crashed("it gave a malformed reply".into()),
                Err(error) if error.fast_isinstance(vm.ctx.exceptions.memory_error) => {
                    Reply::OutOfMemory
                }
                Err(error) => Reply::Crashed(describe(error, vm)),
            }
        })
    }
}

fn describe(error: &PyBaseExceptionRef, vm: &VirtualMachine) -> String {
    let mut text = String::new();
    vm.write_exception(&mut text, error).ok();
    text
}
