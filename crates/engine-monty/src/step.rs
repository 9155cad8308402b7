//! Runs one source, and answers Monty each time that it pauses to ask the host something.

use std::borrow::Cow;

use monty::{MontyRepl, ReplProgress, ReplStartError};
use monty_types::{
    ExcType, ExtFunctionResult, MontyDate, MontyDateTime, MontyException, MontyObject,
    NameLookupResult, OsFunctionCall, PrintWriter, PrintWriterCallback,
};
use runtime_core::fs::Handle;
use runtime_core::{Env, Stream};
use runtime_worker::{HOST, host};

use crate::errors::{interruption, os_error};
use crate::tools::{self, Tools};
use crate::{clock, files};

type Advance = Result<ReplProgress, Box<ReplStartError>>;

pub(crate) struct Step<'a> {
    env: &'a Env,
    tools: Tools,
    appending: files::Appending,
}

impl<'a> Step<'a> {
    pub(crate) fn new(env: &'a Env) -> Self {
        Self { env, tools: Tools::default(), appending: Default::default() }
    }

    pub(crate) fn run(
        mut self,
        repl: MontyRepl,
        code: &str,
        inputs: Vec<(String, MontyObject)>,
    ) -> (MontyRepl, Result<MontyObject, MontyException>) {
        let mut advance = repl.feed_start(code, inputs, PrintWriter::Callback(&mut Stdout));
        loop {
            advance = match advance {
                Ok(ReplProgress::Complete { repl, value }) => return (repl, Ok(value)),
                Ok(paused) if host::is_interrupted() => {
                    return (paused.into_repl(), Err(interruption()));
                }
                Ok(paused) => self.answer(paused),
                Err(failed) => return (failed.repl, Err(failed.error)),
            }
        }
    }

    fn answer(&mut self, paused: ReplProgress) -> Advance {
        let print = PrintWriter::Callback(&mut Stdout);
        match paused {
            ReplProgress::NameLookup(lookup) => {
                let found = if lookup.object_id().is_none() {
                    global(&lookup.name)
                } else {
                    NameLookupResult::Undefined
                };
                lookup.resume(found, print)
            }
            ReplProgress::OsCall(call) => call.resume_with(print, |call| {
                self.serve(call).map_or_else(ExtFunctionResult::Error, ExtFunctionResult::Return)
            }),
            ReplProgress::FunctionCall(call)
                if call.function_name == "exit" && call.object_id.is_none() =>
            {
                let error = system_exit(call.args.first());
                call.resume(error, print)
            }
            ReplProgress::FunctionCall(mut call) => {
                self.appending.close();
                let result = self.tools.call(&mut call);
                if host::is_interrupted() {
                    call.abort(interruption(), print)
                } else {
                    call.resume(result, print)
                }
            }
            ReplProgress::ResolveFutures(waiting) => {
                match self.tools.settle(waiting.pending_call_ids()) {
                    Ok(results) => waiting.resume(results, print),
                    Err(error) => waiting.abort(error, print),
                }
            }
            complete @ ReplProgress::Complete { .. } => Ok(complete),
        }
    }

    fn serve(&mut self, call: OsFunctionCall) -> Result<MontyObject, MontyException> {
        let text = |text: &String| MontyObject::String(text.clone());
        Ok(match call {
            OsFunctionCall::Getenv(asked) => self.env.get(&asked.key).map_or(asked.default, text),
            OsFunctionCall::GetEnviron => MontyObject::Dict(
                self.env.iter().map(|(name, value)| (text(name), text(value))).collect(),
            ),
            OsFunctionCall::DateToday => {
                let MontyDateTime { year, month, day, .. } = clock::now(None, self.env)?;
                MontyObject::Date(MontyDate { year, month, day })
            }
            OsFunctionCall::DateTimeNow(zone) => MontyObject::DateTime(clock::now(zone, self.env)?),
            other => files::serve(other, &mut self.appending)?,
        })
    }
}

/// The globals that are made when they are first read, unless the guest has its own.
fn global(name: &str) -> NameLookupResult {
    match name {
        "tools" | tools::GLOBAL => tools::module().into(),
        "argv" => MontyObject::List(vec![MontyObject::String(String::new())]).into(),
        "stdin" if HOST.has_stdin() != Ok(true) => MontyObject::None.into(),
        "stdin" => match HOST.read_to_end(Handle::STDIN) {
            Ok(input) => MontyObject::Bytes(input).into(),
            Err(error) => os_error(error, "'<stdin>'").into(),
        },
        _ => NameLookupResult::Undefined,
    }
}

/// Monty has no `sys.exit` and its exceptions take only text, so `exit` is how to give a code.
fn system_exit(status: Option<&MontyObject>) -> MontyException {
    let text = status.and_then(|status| match status {
        MontyObject::None => None,
        MontyObject::Bool(failed) => Some(u8::from(*failed).to_string()),
        other => Some(other.to_string()),
    });
    MontyException::new(ExcType::SystemExit, text)
}

struct Stdout;

impl PrintWriterCallback for Stdout {
    fn stdout_write(&mut self, text: Cow<str>) -> Result<(), MontyException> {
        host::write(Stream::Stdout, text.as_bytes())
            .map_err(|errno| os_error(errno.into(), "'<stdout>'"))
    }

    fn stdout_push(&mut self, end: char) -> Result<(), MontyException> {
        self.stdout_write(Cow::Borrowed(end.encode_utf8(&mut [0; 4])))
    }

    /// Monty calls this every few hundred instructions, which makes it the place to stop.
    fn poll_flush(&mut self) -> Result<(), MontyException> {
        if host::is_interrupted() { Err(interruption()) } else { Ok(()) }
    }
}
