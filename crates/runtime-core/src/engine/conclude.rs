//! From how a job ended to the caller's result.

use std::path::Path;

use super::supervise::{Stop, Supervisor};
use super::{Descriptor, FailureKind, Host, Reply};
use crate::fs::Errno;
use crate::{EvalError, EvalErrorKind, EvalResult, EvalStatus, Limit, Outcome, RunResult, Value};

/// How a call ended.
#[derive(Default)]
pub(super) struct Ending {
    pub(super) outcome: Outcome,
    exit_code: i32,
    value: Option<Value>,
    is_printed: bool,
    status: EvalStatus,
    exit_requested: bool,
    failure: Option<(EvalErrorKind, String)>,
    pub(super) notices: Vec<String>,
}

impl Ending {
    /// A guest that was stopped has that outcome, whatever it replied afterwards.
    pub(super) fn new(
        engine: &Descriptor,
        host: &Host,
        reply: Option<Reply>,
        stop: Option<Stop>,
    ) -> Self {
        let out_of_memory = || {
            let limit = Limit::Memory(host.limits().memory_for(engine.reach));
            Self::announced(Outcome::OutOfMemory, EvalErrorKind::Limit, limit.to_string())
        };
        match (stop, reply) {
            (Some(Stop::Deadline), _) => {
                let message = Limit::Timeout(host.limits().timeout).to_string();
                Self::announced(Outcome::TimedOut, EvalErrorKind::Limit, message)
            }
            (Some(Stop::Cancelled), _) | (None, None) => {
                Self::announced(Outcome::Cancelled, EvalErrorKind::Cancelled, "cancelled".into())
            }
            (None, Some(reply)) => match reply {
                Reply::Exited(0) | Reply::Terminated(0) => {
                    Self { exit_requested: true, ..Self::default() }
                }
                Reply::Exited(exit_code) | Reply::Terminated(exit_code) => Self {
                    exit_code,
                    exit_requested: true,
                    ..Self::failed(EvalErrorKind::Raised, format!("exited with code {exit_code}"))
                },
                Reply::Value(value) => Self { value, ..Self::default() },
                Reply::Printed(text) => {
                    Self { value: Some(text), is_printed: true, ..Self::default() }
                }
                Reply::Incomplete(message) => Self {
                    status: EvalStatus::Incomplete,
                    ..Self::failed(EvalErrorKind::Syntax, message)
                },
                Reply::Failed(failure) => match failure.kind {
                    FailureKind::Syntax => Self::failed(EvalErrorKind::Syntax, failure.message),
                    FailureKind::Raised => Self::failed(EvalErrorKind::Raised, failure.message),
                    FailureKind::Unconvertible => {
                        Self::failed(EvalErrorKind::Unconvertible, failure.message)
                    }
                    FailureKind::Memory => out_of_memory(),
                    FailureKind::Import => Self {
                        notices: engine.import_hint.into_iter().map(String::from).collect(),
                        ..Self::failed(EvalErrorKind::Raised, failure.message)
                    },
                },
                Reply::OverLimit(limit) => {
                    Self::announced(Outcome::Exited, EvalErrorKind::Limit, limit.to_string())
                }
                Reply::OutOfMemory => out_of_memory(),
                Reply::Crashed(reason) => {
                    let message = format!("the {} engine crashed: {reason}", engine.name);
                    Self::announced(Outcome::Crashed, EvalErrorKind::Crashed, message)
                }
            },
        }
    }

    /// A file that the guest left open could not be closed, so it did not do all that it meant to.
    pub(super) fn note_unclosed(&mut self, path: &Path, errno: Errno) {
        let message = format!("cannot close {}: {errno}", path.display());
        self.notices.push(message.clone());
        if self.exit_code == 0 {
            self.exit_code = 1;
            self.failure = Some((EvalErrorKind::Raised, message));
        }
    }

    pub(super) fn no_runtime(hint: String) -> Self {
        Self::announced(Outcome::NoRuntime, EvalErrorKind::Unavailable, hint)
    }

    fn failed(kind: EvalErrorKind, message: String) -> Self {
        Self { exit_code: 1, failure: Some((kind, message)), ..Self::default() }
    }

    /// A failure that the guest has not printed itself.
    fn announced(outcome: Outcome, kind: EvalErrorKind, message: String) -> Self {
        let exit_code = outcome.exit_code().unwrap_or(1);
        Self { outcome, exit_code, notices: vec![message.clone()], ..Self::failed(kind, message) }
    }

    /// Ends the output and makes the result.
    pub(super) async fn conclude(
        mut self,
        engine: &Descriptor,
        host: &Host,
        mut supervisor: Supervisor<'_>,
    ) -> Concluded {
        let reached = host.files().scope().take_reached();
        self.notices.splice(0..0, reached.iter().map(Limit::to_string));
        self.notices = self.notices.into_iter().map(|notice| host.reword(notice)).collect();
        let (stdout, stderr, truncated) = host.output().finish(&self.notices);
        // Output that a stalled sink never took must not pass for a clean run.
        if let (Err(stop), Outcome::Exited) = (supervisor.drain().await, self.outcome) {
            self = Self::new(engine, host, None, Some(stop));
        }
        let Self { outcome, exit_code, value, is_printed, status, exit_requested, failure, .. } =
            self;
        let duration = supervisor.started.elapsed();
        let collected = match host.collect {
            Some((collect, since)) => {
                Box::pin(collect.gather(host.files(), engine.reach, since)).await
            }
            None => Vec::new(),
        };
        let transcript = RunResult {
            stdout,
            stderr,
            exit_code,
            outcome,
            truncated,
            duration,
            engine: engine.name.into(),
            collected,
            save_error: None,
        };
        let (kind, error) = failure.unzip();
        let error = error.map(|error| match kind {
            Some(EvalErrorKind::Limit) => host.reword(error),
            _ => error,
        });
        Concluded {
            kind,
            result: EvalResult {
                value,
                is_printed,
                status,
                error,
                exit_requested,
                session_reset: false,
                transcript,
            },
        }
    }
}

pub(super) struct Concluded {
    kind: Option<EvalErrorKind>,
    pub(super) result: EvalResult,
}

impl Concluded {
    /// Outside a session, a failure is an error.
    pub(super) fn outside_a_session(self) -> Result<EvalResult, EvalError> {
        match self.kind {
            Some(kind) => Err(EvalError::new(
                kind,
                self.result.error.unwrap_or_default(),
                self.result.transcript,
            )),
            None => Ok(self.result),
        }
    }
}
