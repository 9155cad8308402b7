//! The processor time that one guest has used, on threads that it shares with others.

use std::future::poll_fn;
use std::pin::Pin;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

#[derive(Clone, Copy, Default)]
pub(super) struct CpuClock {
    used: Duration,
    running: Option<Start>,
}

/// When the guest last got the thread.
#[derive(Clone, Copy)]
enum Start {
    /// The thread's clock costs a system call, which a short job does without. This lasts until the
    /// guest first waits, yields or reads the clock.
    Wall(Instant),
    Thread(Duration),
}

impl CpuClock {
    pub(super) fn start_job(&mut self, now: Instant) {
        self.running = Some(Start::Wall(now));
    }

    pub(super) fn stop(&mut self) {
        self.used += match self.running.take() {
            Some(Start::Wall(start)) => start.elapsed(),
            Some(Start::Thread(start)) => thread_time().saturating_sub(start),
            None => Duration::ZERO,
        };
    }

    pub(super) fn read(&mut self) -> Duration {
        self.stop();
        self.resume();
        self.used
    }

    /// Awaits `work`, and does not count the time in which it is suspended.
    pub(super) async fn during<T>(&mut self, mut work: Pin<&mut impl Future<Output = T>>) -> T {
        poll_fn(|context| {
            self.resume();
            let polled = work.as_mut().poll(context);
            if polled.is_pending() {
                self.stop();
            }
            polled
        })
        .await
    }

    fn resume(&mut self) {
        self.running.get_or_insert_with(|| Start::Thread(thread_time()));
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
