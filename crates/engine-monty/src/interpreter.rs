//! Monty as a worker's interpreter: from a job to a reply.

use monty::{MontyRepl, ReplContinuationMode};
use monty_types::{
    CompileOptions, ExcType, MontyException, MontyObject, ResourceLimits, ResourceTracker,
};
use runtime_core::engine::{Descriptor, EvalJob, FailureKind, Job, Reply, RunJob, Source};
use runtime_core::{Env, EvalMode, Language, Reach, Stream};
use runtime_worker::{Interpreter, host};

use crate::clock;
use crate::convert::{self, Refusal};
use crate::failure::{self, Origin};
use crate::source::{self, Prepared};
use crate::step::Step;

/// Run ahead of time, so that the pages which any program needs are already the worker's own.
const REHEARSAL: &str = "print(1 + 1)";

/// The interpreter in a worker of a [`MontyPool`](crate::MontyPool).
#[derive(Default)]
pub struct Monty {
    /// The heap and the globals, between two steps.
    repl: Option<MontyRepl>,
    env: Env,
    /// What the next step of a console binds to `_`. Only plain data can be given back to Monty.
    last_shown: Option<MontyObject>,
    has_tool_error: bool,
    /// Each source that Monty has been given, in order.
    origins: Vec<Origin>,
}

runtime_core::opaque_debug!(Monty);
runtime_worker::register!(Monty);

impl Interpreter for Monty {
    const DESCRIPTOR: Descriptor = Descriptor::new("monty", Language::Python)
        .idle_switches(lang_python::IDLE_SWITCHES)
        .interruptible(true)
        .import_hint(
            "the monty engine has only a few modules and imports no file; try the wasi engine, or \
             the subprocess engine for installed packages",
        );

    fn boot() -> Result<Self, String> {
        let mut monty = Self::default();
        monty.prepare();
        Ok(monty)
    }

    fn prepare(&mut self) {
        Self::default().eval(EvalJob::new(REHEARSAL));
    }

    fn execute(&mut self, job: Job) -> Reply {
        match job {
            Job::Run(job) => self.run(job),
            Job::Eval(job) => self.eval(job),
            Job::Finish => Reply::Exited(0),
        }
    }
}

impl Monty {
    fn run(&mut self, job: RunJob) -> Reply {
        self.env = job.env;
        let name = |default: &str| job.name.clone().unwrap_or_else(|| default.into());
        let (first_arg, file, content) = match job.source {
            Source::Code(code) => (name("-c"), name("<string>"), code.into_bytes()),
            Source::Script(content) => (name("-"), name("<stdin>"), content),
            Source::File { path, content } => (name("-"), path.to_string_lossy().into(), content),
            Source::Module(_) => return Reply::Crashed("it was given a module to run".into()),
        };
        let text = match source::decode(content) {
            Ok(text) => text,
            Err(problem) => {
                let error =
                    MontyException::new(ExcType::SyntaxError, Some(format!("{file}: {problem}")));
                return failure::report(&error, &[], true);
            }
        };
        let mut prepared = source::prepare(&text);
        prepared.discard_value();
        let argv = std::iter::once(first_arg).chain(job.args).map(MontyObject::String);
        let inputs = vec![("argv".into(), MontyObject::List(argv.collect()))];
        self.feed(file, text, &prepared, inputs).err().unwrap_or(Reply::Exited(0))
    }

    fn eval(&mut self, job: EvalJob) -> Reply {
        let may_print = job.prints_what_cannot_cross();
        if let Some(env) = job.env {
            self.env = env;
        }
        let text = source::tidy(job.code);
        let prepared = source::prepare(&text);
        if let (Some(complaint), true) = (&prepared.complaint, job.session)
            && monty::detect_repl_continuation_mode(&text) != ReplContinuationMode::Complete
        {
            return Reply::Incomplete(format!("SyntaxError: {complaint}"));
        }
        let step = self.origins.len() + 1;
        let file = if job.session { format!("<input-{step}>") } else { "<string>".into() };
        let inputs = job.inputs.into_iter().map(|(name, value)| (name, convert::to_monty(value)));
        let last_shown = self.last_shown.take().map(|value| ("_".into(), value));
        match self.feed(file, text, &prepared, last_shown.into_iter().chain(inputs).collect()) {
            Ok(MontyObject::None) if job.mode == EvalMode::Console => Reply::Value(None),
            Ok(value) if prepared.has_value && job.mode == EvalMode::Console => {
                let text = convert::printed(&value);
                self.last_shown = Some(value).filter(|value| convert::from_monty(value).is_ok());
                Reply::Printed(text.into())
            }
            Ok(value) if prepared.has_value => value_reply(&value, may_print),
            Ok(_) => Reply::Value(None),
            Err(reply) => reply,
        }
    }

    /// Runs source to its end. A failure is printed.
    fn feed(
        &mut self,
        file: String,
        text: String,
        prepared: &Prepared,
        inputs: Vec<(String, MontyObject)>,
    ) -> Result<MontyObject, Reply> {
        if prepared.calls_timestamp {
            clock::check_timestamps(&self.env)
                .map_err(|error| failure::report(&error, &[], false))?;
        }
        // The kernel enforces the limit. Told of it, Monty refuses a huge result without trying.
        let memory = host::limits().memory_for(Reach::Workspace).try_into().unwrap_or(usize::MAX);
        let tracker = || ResourceTracker::new(ResourceLimits::default().max_memory(memory));
        let options = CompileOptions { assert_message_annotations: false.into() };
        let mut repl =
            self.repl.take().unwrap_or_else(|| MontyRepl::new(&file, tracker(), options));
        *repl.tracker_mut() = tracker();
        // An exception class cannot be passed in from outside.
        if !self.has_tool_error && text.contains("ToolError") {
            self.has_tool_error = true;
            self.origins.push(Origin { file: "<runpen>".into(), original: None });
            repl = Step::new(&self.env).run(repl, "ToolError = RuntimeError", Vec::new()).0;
        }
        let rewritten = prepared.code.strip_prefix(&text).is_none();
        self.origins.push(Origin { file, original: rewritten.then_some(text) });

        let (repl, result) = Step::new(&self.env).run(repl, &prepared.code, inputs);
        self.repl = Some(repl);
        result.map_err(|error| failure::report(&error, &self.origins, prepared.complaint.is_some()))
    }
}

fn value_reply(value: &MontyObject, may_print: bool) -> Reply {
    match convert::from_monty(value) {
        Ok(value) => Reply::Value(Some(value)),
        Err(Refusal::Over(limit)) => Reply::OverLimit(limit),
        Err(Refusal::Kind(_)) if may_print => Reply::Printed(convert::printed(value).into()),
        Err(Refusal::Kind(message)) => {
            host::write(Stream::Stderr, format!("TypeError: {message}\n").as_bytes()).ok();
            Reply::failed(FailureKind::Unconvertible, &message)
        }
    }
}
