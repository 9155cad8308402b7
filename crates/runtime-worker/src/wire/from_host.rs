//! What the host sends.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use runtime_core::engine::{CallError, EvalJob, Job, RunJob, Source, ValueBudget};
use runtime_core::fs::Errno;
use runtime_core::{Dialect, Env, Limits, ToolError, Value};

use super::Malformed;
use super::frame::{self, Frame};
use super::value::{Reader, put_all, put_bytes, put_map, put_number, put_value};

const RUN: u8 = 1;
const EVAL: u8 = 2;
const FINISH: u8 = 3;
const ANSWER: u8 = 4;
const OS_ERROR: u8 = 5;
const TOOL_ERROR: u8 = 6;

const DIALECTS: [Dialect; 3] = [Dialect::Standard, Dialect::TypeScript, Dialect::Sh];

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a message is matched as soon as it is made")]
pub(crate) enum FromHost {
    /// Of the limits, only those on memory and values travel.
    Job(Job, Limits),
    Answer(Result<Value, CallError>),
}

impl FromHost {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        frame::append(out, |out| match self {
            Self::Job(job, limits) => {
                put_all(out, limits.memory, put_number);
                put_number(out, limits.value_bytes);
                put_number(out, limits.value_depth as u64);
                encode_job(job, out)
            }
            Self::Answer(Ok(value)) => {
                put_value(out, value);
                ANSWER
            }
            Self::Answer(Err(CallError::Os(errno))) => {
                put_number(out, errno.code() as u64);
                OS_ERROR
            }
            Self::Answer(Err(CallError::Tool(error))) => {
                put_bytes(out, error.to_string());
                TOOL_ERROR
            }
        });
    }

    pub(crate) fn decode(frame: Frame) -> Result<Self, Malformed> {
        let mut reader = Reader(frame.body);
        let message = match frame.kind {
            ANSWER => Self::Answer(Ok(reader.value(&mut unlimited())?)),
            OS_ERROR => Self::Answer(Err(Errno::from_code(reader.number()? as i32).into())),
            TOOL_ERROR => Self::Answer(Err(ToolError::new(reader.text()?).into())),
            kind => {
                let mut limits = Limits::default();
                limits.memory = reader.all(Reader::number)?.pop();
                limits.value_bytes = reader.number()?;
                limits.value_depth = reader.number()? as usize;
                Self::Job(decode_job(kind, &mut reader)?, limits)
            }
        };
        reader.end(message)
    }
}

/// The host has checked its own values.
fn unlimited() -> ValueBudget {
    ValueBudget::new(&Limits::default().value_bytes(u64::MAX).value_depth(usize::MAX))
}

fn encode_job(job: &Job, out: &mut Vec<u8>) -> u8 {
    let put_env = |out: &mut Vec<u8>, env: &Env| {
        put_all(out, env, |out, (name, value)| {
            put_bytes(out, name);
            put_bytes(out, value);
        });
    };
    let number_of =
        |dialect| DIALECTS.iter().position(|known| *known == dialect).map(|at| at as u8);
    match job {
        Job::Run(job) => {
            let (kind, content, path): (u8, &[u8], &[u8]) = match &job.source {
                Source::Code(code) => (0, code.as_bytes(), &[]),
                Source::Script(content) => (1, content, &[]),
                Source::File { path, content } => (2, content, path.as_os_str().as_bytes()),
                Source::Module(name) => (3, name.as_bytes(), &[]),
            };
            put_bytes(out, path);
            out.push(kind);
            put_bytes(out, content);
            put_all(out, &job.name, put_bytes);
            put_all(out, &job.args, put_bytes);
            put_all(out, &job.switches, put_bytes);
            out.extend(number_of(job.dialect));
            put_env(out, &job.env);
            RUN
        }
        Job::Eval(job) => {
            put_bytes(out, &job.code);
            put_map(out, &job.inputs);
            out.push(job.session.into());
            out.extend(number_of(job.dialect));
            put_all(out, &job.env, put_env);
            EVAL
        }
        Job::Finish => FINISH,
    }
}

fn decode_job(kind: u8, reader: &mut Reader) -> Result<Job, Malformed> {
    let string = |reader: &mut Reader| reader.text().map(String::from);
    let env = |reader: &mut Reader| -> Result<Env, Malformed> {
        let pair = |reader: &mut Reader| Ok::<_, Malformed>((string(reader)?, string(reader)?));
        Ok(reader.all(pair)?.into_iter().collect())
    };
    let dialect = |number: u8| DIALECTS.get(usize::from(number)).copied().ok_or(Malformed);
    Ok(match kind {
        RUN => {
            let path = OsStr::from_bytes(reader.bytes()?).into();
            Job::Run(RunJob {
                source: match reader.byte()? {
                    0 => Source::Code(string(reader)?),
                    1 => Source::Script(reader.bytes()?.into()),
                    2 => Source::File { path, content: reader.bytes()?.into() },
                    _ => Source::Module(string(reader)?),
                },
                name: reader.all(|reader| string(reader))?.pop(),
                args: reader.all(|reader| string(reader))?,
                switches: reader.all(|reader| string(reader))?,
                dialect: dialect(reader.byte()?)?,
                env: env(reader)?,
            })
        }
        EVAL => Job::Eval(EvalJob {
            code: string(reader)?,
            inputs: reader.map(&mut unlimited())?,
            session: reader.byte()? != 0,
            dialect: dialect(reader.byte()?)?,
            env: reader.all(|reader| env(reader))?.pop(),
        }),
        FINISH => Job::Finish,
        _ => return Err(Malformed),
    })
}
