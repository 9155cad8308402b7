//! Turning a call's value into text, within the call's deadline and off the serving thread.

use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

use runtime_core::engine::{ValueBudget, offload};
use runtime_core::{Limit, Limits, Outcome, RunResult, Value, Wording};

/// A value that counts as less takes a few milliseconds at most, even as one long integer.
const MAX_INLINE_BYTES: u64 = 16 << 10;
/// A call that only just made its deadline still has this long.
const MIN_TIME: Duration = Duration::from_millis(250);

/// When a conversion must give up.
#[derive(Debug, Clone, Copy)]
pub struct Deadline(Option<Instant>);

/// What `convert` makes of `value`. If it runs out of time, `result` becomes a timeout.
pub async fn render<T: Send + 'static>(
    value: Option<Value>,
    result: &mut RunResult,
    limits: Limits,
    wording: Wording,
    convert: impl FnOnce(&Value, Deadline) -> io::Result<T> + Send + 'static,
) -> Option<T> {
    let value = value?;
    let time = limits.timeout.saturating_sub(result.duration).max(MIN_TIME);
    let deadline = Deadline::after(time);
    let is_small = ValueBudget::new(&limits.value_bytes(MAX_INLINE_BYTES)).value(&value).is_ok();
    let work = move || convert(&value, deadline);
    let rendered = if is_small { work() } else { offload(work).await };
    if rendered.is_err() {
        let limit = wording.apply(Limit::Timeout(limits.timeout).to_string());
        result
            .stderr
            .extend(format!("runpen: the value took too long to print; {limit}\n").bytes());
        result.outcome = Outcome::TimedOut;
        result.exit_code = result.outcome.exit_code().unwrap_or(1);
    }
    rendered.ok()
}

impl Deadline {
    pub(crate) fn after(time: Duration) -> Self {
        Self(Instant::now().checked_add(time))
    }

    /// Runs `produce` on a writer that passes on to `out`, and fails once the time is up.
    pub(crate) fn write(
        self,
        out: &mut dyn Write,
        produce: impl FnOnce(&mut BufWriter<Timed<'_>>) -> io::Result<()>,
    ) -> io::Result<()> {
        // Small enough for the allocator's quick path, since most values are a few bytes.
        let mut writer = BufWriter::with_capacity(1000, Timed { out, deadline: self });
        produce(&mut writer)?;
        writer.flush()
    }
}

pub(crate) struct Timed<'w> {
    out: &'w mut dyn Write,
    deadline: Deadline,
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.deadline.0.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The whole value as JSON.
///
/// # Errors
///
/// Once the time is up.
pub fn as_json(value: &Value, deadline: Deadline) -> io::Result<Box<serde_json::value::RawValue>> {
    let mut json = Vec::new();
    deadline.write(&mut json, |out| Ok(serde_json::to_writer(out, value)?))?;
    Ok(serde_json::value::RawValue::from_string(
        String::from_utf8(json).map_err(io::Error::other)?,
    )?)
}
