//! Clocks and sleeping.

use std::time::{Duration, Instant, SystemTime};

use runtime_core::fs::nanos_of;

use super::{Answer, Args, Call, interruptibly};
use crate::abi::{Syscall, timespec_struct};

const SECOND: i64 = 1_000_000_000;
const REALTIME: i64 = 0;
const TIMER_ABSTIME: i64 = 1;

impl Call<'_> {
    pub(super) fn clock(&mut self, syscall: Syscall, [a, b, ..]: Args) -> Answer {
        match syscall {
            Syscall::Clock => {
                let now = self.now(self.memory.int(a)?);
                self.memory.put(b, &timespec_struct(now.into()))
            }
            Syscall::ClockResolution => self.memory.put(b, &timespec_struct(1)),
            Syscall::TimeOfDay => {
                let now = self.now(REALTIME);
                self.memory.put(
                    a,
                    [now / SECOND, now % SECOND / 1000].map(i64::to_le_bytes).as_flattened(),
                )
            }
            _ => {
                let seconds = self.now(REALTIME) / SECOND;
                if a != 0 {
                    self.memory.put(a, &seconds.to_le_bytes())?;
                }
                Ok(seconds)
            }
        }
    }

    pub(super) async fn sleep(&mut self, syscall: Syscall, [a, b, c, _, e, _]: Args) -> Answer {
        let nanos = |(seconds, fraction): (i64, i64), unit: i64| {
            seconds.saturating_mul(SECOND).saturating_add(fraction * unit)
        };
        let span = match syscall {
            Syscall::Sleep => nanos(self.memory.time(a)?, 1),
            Syscall::ClockSleep if b & TIMER_ABSTIME == 0 => nanos(self.memory.time(c)?, 1),
            Syscall::ClockSleep => {
                nanos(self.memory.time(c)?, 1).saturating_sub(self.now(self.memory.int(a)?))
            }
            // Files are always ready, and `select` leaves its sets as they were.
            Syscall::Select if a > 0 => return Ok(1),
            Syscall::Select if e != 0 => nanos(self.memory.time(e)?, 1000),
            // No other thread can end the wait.
            _ => i64::MAX,
        };
        if span > 0 {
            let sleep = tokio::time::sleep(Duration::from_nanos(span as u64));
            interruptibly(self.host, self.process.interrupted, sleep).await?;
        }
        Ok(0)
    }

    fn now(&mut self, clock: i64) -> i64 {
        match clock {
            REALTIME => nanos_of(SystemTime::now()),
            _ => {
                SECOND
                    + self.process.started.get_or_insert_with(Instant::now).elapsed().as_nanos()
                        as i64
            }
        }
    }
}
