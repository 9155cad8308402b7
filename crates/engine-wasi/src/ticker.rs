//! The thread that makes busy guests return to the executor. It sleeps when none has run lately.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

/// How long a guest runs before it yields.
const TICK: Duration = Duration::from_millis(2);
/// Waking the thread costs more than a small run, so it stays up for this many quiet ticks.
const LINGER_TICKS: u32 = 100;

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static RAN: AtomicBool = AtomicBool::new(false);

pub(crate) struct Ticker(Thread);

impl Ticker {
    /// The process's ticker, for its one engine.
    pub(crate) fn get(engine: &Engine) -> std::io::Result<&'static Self> {
        static TICKER: OnceLock<Ticker> = OnceLock::new();
        static STARTING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _one_at_a_time = STARTING.lock();
        if let Some(ticker) = TICKER.get() {
            return Ok(ticker);
        }
        let engine = engine.clone();
        let thread =
            thread::Builder::new().name("runpen-wasi-tick".into()).spawn(move || tick(&engine))?;
        Ok(TICKER.get_or_init(|| Self(thread.thread().clone())))
    }

    /// Keeps it ticking during each poll of `work`, and not while that waits.
    pub(crate) async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        std::future::poll_fn(|context| {
            let _running = Running::new();
            self.0.unpark();
            work.as_mut().poll(context)
        })
        .await
    }
}

struct Running;

impl Running {
    fn new() -> Self {
        RUNNING.fetch_add(1, SeqCst);
        RAN.store(true, SeqCst);
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

fn tick(engine: &Engine) {
    let mut quiet = 0;
    loop {
        thread::sleep(TICK);
        engine.increment_epoch();
        quiet = if RAN.swap(false, SeqCst) || RUNNING.load(SeqCst) > 0 { 0 } else { quiet + 1 };
        if quiet >= LINGER_TICKS {
            thread::park();
        }
    }
}
