//! Where a call runs. It starts on the serving thread, since handing it to another costs about as
//! much as a small call does. It moves to a thread for each core once it keeps other calls waiting.

use std::future::poll_fn;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

/// A call that has had the serving thread for this long moves at its next pause.
const LONG: Duration = Duration::from_millis(1);
/// After a call that took this long, the next looks for others before it starts.
const NOTICEABLE: Duration = Duration::from_micros(250);

static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);
static LAST_WAS_NOTICEABLE: AtomicBool = AtomicBool::new(false);

struct InFlight;

impl Drop for InFlight {
    fn drop(&mut self) {
        IN_FLIGHT.fetch_sub(1, Relaxed);
    }
}

/// Does `call`. Dropping the future stops it.
pub(super) async fn spread<T: Send + 'static>(call: impl Future<Output = T> + Send + 'static) -> T {
    IN_FLIGHT.fetch_add(1, Relaxed);
    let _in_flight = InFlight;
    let mut call = Box::pin(call);
    let mut is_crowded = false;
    if LAST_WAS_NOTICEABLE.load(Relaxed) {
        // The requests that have arrived meanwhile get to count themselves.
        tokio::task::yield_now().await;
        is_crowded = IN_FLIGHT.load(Relaxed) > 1;
    }
    if !is_crowded {
        let mut busy = Duration::ZERO;
        let done = poll_fn(|context| {
            let started = Instant::now();
            let polled = call.as_mut().poll(context);
            busy += started.elapsed();
            match polled {
                Poll::Pending if busy > LONG => Poll::Ready(None),
                polled => polled.map(Some),
            }
        });
        let done = done.await;
        LAST_WAS_NOTICEABLE.store(busy > NOTICEABLE, Relaxed);
        if let Some(done) = done {
            return done;
        }
    }
    let Some(threads) = threads() else { return call.await };
    match AbortOnDropHandle::new(threads.spawn(call)).await {
        Ok(done) => done,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}

/// `None` if the system gives no more threads or descriptors.
fn threads() -> Option<&'static Runtime> {
    static THREADS: OnceLock<Option<Runtime>> = OnceLock::new();
    let start = || Builder::new_multi_thread().thread_name("guests").enable_all().build().ok();
    THREADS.get_or_init(start).as_ref()
}
