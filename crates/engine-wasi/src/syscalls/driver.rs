//! `_runpen.call`: the driver's job and reply, tools, and the rest of `Host::serve`.

use lang_python::marshal::{self, DecodeError};
use runtime_core::Value;
use runtime_core::engine::{CallError, Job, MAX_INLINE_BYTES, Reply, ValueBudget, offload};
use runtime_core::fs::Errno;

use super::{Answer, Args, Call, Failure, interruptibly};

#[derive(Default)]
pub(super) struct Exchange {
    job: Option<Job>,
    pub(super) reply: Option<Reply>,
    /// The last answer, until the guest has made room for it.
    answer: Vec<u8>,
}

impl Exchange {
    pub(super) fn new(job: Job) -> Self {
        Self { job: Some(job), ..Self::default() }
    }
}

impl Call<'_> {
    /// Returns the length of the answer, negated for a failure.
    pub(super) async fn request(&mut self, [address, length, ..]: Args) -> Answer {
        let answer = self.respond(address, length).await;
        let sign = if answer.is_ok() { 1 } else { -1 };
        let (Ok(value) | Err(value)) = answer;
        let is_large = ValueBudget::is_large(&value);
        let mut encoded = std::mem::take(&mut self.process.exchange.answer);
        encoded.clear();
        let encode = move || {
            marshal::encode(&value, &mut encoded);
            encoded
        };
        self.process.exchange.answer =
            if is_large { Box::pin(offload(encode)).await } else { encode() };
        Ok(self.process.exchange.answer.len() as i64 * sign)
    }

    pub(super) fn take(&mut self, address: i64) -> Answer {
        let answer = &mut self.process.exchange.answer;
        let taken = self.memory.put(address, answer);
        answer.clear();
        answer.shrink_to(4096);
        taken
    }

    /// A failure is the list that `fail` in `_runpen_wasi.py` raises.
    async fn respond(&mut self, address: i64, length: i64) -> Result<Value, Value> {
        let os = |code: i32, text: &str| Value::List(vec!["os".into(), code.into(), text.into()]);
        let invalid = || os(Errno::EINVAL.code(), Errno::EINVAL.message());
        let request = self.memory.bytes(address, length).map_err(|_| invalid())?;
        let exchange = &mut self.process.exchange;
        let mut args = match decode(request, ValueBudget::new(self.host.limits())).await {
            Ok(args) if !args.is_empty() => args,
            Err(DecodeError::Limit(limit)) if marshal::first_word(request) == Some("reply") => {
                exchange.reply = Some(Reply::OverLimit(limit));
                return Ok(Value::Null);
            }
            Err(DecodeError::Limit(limit)) => {
                return Err(["limit", &limit.to_string()].into_iter().collect());
            }
            _ => return Err(invalid()),
        };
        let op = args.remove(0);
        match op.as_str().ok_or_else(invalid)? {
            "job" => exchange.job.take().map(Job::into_value).ok_or_else(invalid),
            "reply" => {
                exchange.reply = Some(Reply::from_value(args.into()));
                Ok(Value::Null)
            }
            op => {
                let served = Box::pin(self.host.serve(op, args));
                match interruptibly(self.host, self.process.interrupted, served).await {
                    Ok(Ok(value)) => Ok(value),
                    Ok(Err(CallError::Os(errno))) => Err(os(errno.code(), errno.message())),
                    Ok(Err(CallError::Tool(error))) => {
                        Err(["tool", &error.to_string()].into_iter().collect())
                    }
                    Err(Failure(code)) => {
                        self.process.pass_on_interrupt(self.memory.0);
                        Err(os(code, "Interrupted system call"))
                    }
                }
            }
        }
    }
}

/// A long request is copied out of the guest's memory piece by piece, and decoded on another thread.
async fn decode(request: &[u8], budget: ValueBudget) -> Result<Vec<Value>, DecodeError> {
    if request.len() <= MAX_INLINE_BYTES {
        return marshal::decode_message(request, &budget);
    }
    let mut copy = Vec::with_capacity(request.len());
    for piece in request.chunks(MAX_INLINE_BYTES) {
        copy.extend_from_slice(piece);
        tokio::task::yield_now().await;
    }
    Box::pin(offload(move || marshal::decode_message(&copy, &budget))).await
}
