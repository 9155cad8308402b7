//! Drives a guest's work under its deadline and its token, and passes streamed output on.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::Host;
use crate::CancellationToken;

/// How long an interrupted guest has to end its job.
const GRACE: Duration = Duration::from_millis(250);

/// Why work was stopped from outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Deadline,
    Cancelled,
}

/// How work is stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stopping {
    AtOnce,
    /// The guest is asked to end its job, and has a moment to do so and keep its state.
    InterruptFirst,
}

pub(super) struct Supervisor<'a> {
    host: &'a Host,
    cancel: Option<&'a CancellationToken>,
    pub(super) started: Instant,
    /// A write to the sink is never dropped half done while the call goes on.
    flushing: Option<BoxFuture<'a, ()>>,
}

impl<'a> Supervisor<'a> {
    pub(super) fn start(host: &'a Host, cancel: Option<&'a CancellationToken>) -> Self {
        let supervisor = Self { host, cancel, started: Instant::now(), flushing: None };
        if let Some(deadline) = supervisor.deadline() {
            host.files().scope().context().set_deadline(deadline.into_std());
        }
        supervisor
    }

    /// The work's result if it got to its end, and why it was stopped if it was. A guest that
    /// was interrupted can have both.
    pub(super) async fn drive<T>(
        &mut self,
        work: impl Future<Output = T>,
        stopping: Stopping,
    ) -> (Option<T>, Option<Stop>) {
        let mut work = pin!(work);
        let stop = match self.until(self.deadline(), self.cancel, &mut work).await {
            Ok(done) => return (Some(done), None),
            Err(stop) => stop,
        };
        if stopping == Stopping::AtOnce {
            return (None, Some(stop));
        }
        self.host.interrupt();
        (self.until(Some(Instant::now() + GRACE), None, work).await.ok(), Some(stop))
    }

    /// Hands the sink the rest. It has until the deadline, or a moment if that has passed.
    pub(super) async fn drain(&mut self) -> Result<(), Stop> {
        let earlier = self.flushing.take();
        let output = self.host.output();
        if earlier.is_none() && !output.has_unsent() {
            return Ok(());
        }
        let mut rest = Box::pin(async {
            futures_util::future::OptionFuture::from(earlier).await;
            output.flush().await;
        });
        if let Err(stop) = self.until(self.deadline(), self.cancel, &mut rest).await {
            return tokio::time::timeout(GRACE, rest).await.map_err(|_| stop);
        }
        Ok(())
    }

    fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.host.limits().timeout)
    }

    async fn until<T>(
        &mut self,
        deadline: Option<Instant>,
        cancel: Option<&CancellationToken>,
        work: impl Future<Output = T>,
    ) -> Result<T, Stop> {
        let mut work = pin!(work);
        // Neither registers a waker until the work first pauses, which a short run never does.
        let mut cancelled = pin!(cancelled(cancel));
        let mut expired = pin!(async {
            match deadline {
                Some(deadline) => tokio::time::sleep_until(deadline).await,
                None => pending().await,
            }
        });
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Ok(done));
            }
            while self.flushing.is_some() || self.host.output().has_unsent() {
                let flush =
                    self.flushing.get_or_insert_with(|| Box::pin(self.host.output().flush()));
                if flush.as_mut().poll(context).is_pending() {
                    break;
                }
                self.flushing = None;
            }
            if cancelled.as_mut().poll(context).is_ready() {
                Poll::Ready(Err(Stop::Cancelled))
            // The clock is read too: a timer stays silent once the task's budget is spent.
            } else if deadline.is_some_and(|at| Instant::now() >= at)
                || expired.as_mut().poll(context).is_ready()
            {
                Poll::Ready(Err(Stop::Deadline))
            } else {
                Poll::Pending
            }
        })
        .await
    }
}

async fn cancelled(token: Option<&CancellationToken>) {
    match token {
        Some(token) => token.cancelled().await,
        None => pending().await,
    }
}

/// Waits in a queue, unless `token` is cancelled first.
pub(super) async fn unless_cancelled<T>(
    token: Option<&CancellationToken>,
    turn: impl Future<Output = T>,
) -> Option<T> {
    tokio::select! {
        biased;
        () = cancelled(token) => None,
        turn = turn => Some(turn),
    }
}
