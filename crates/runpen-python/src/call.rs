//! One piece of work, which Python either polls on its own thread or leaves to the runtime.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use runpen::{CancellationToken, Value};

use crate::ended::Ended;
use crate::inbox::Inbox;
use crate::mailbox::{Mailbox, Request};
use crate::{runtime, values};

/// How long a Ctrl-C can go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

type Work = BoxFuture<'static, PyResult<Done>>;

#[pyclass(frozen, module = "runpen._native")]
pub(crate) struct Call {
    /// Gone once it has ended or has been given to the runtime.
    work: Mutex<Option<Work>>,
    done: Arc<Mutex<Option<PyResult<Done>>>>,
    mailbox: Arc<Mailbox>,
    cancel: CancellationToken,
}

pub(crate) enum Done {
    Value(Value),
    Ended(Box<Ended>),
}

enum Step {
    Asked(Request),
    Done(PyResult<Done>),
    Paused,
}

impl Call {
    /// `work` must end soon after `cancel` is cancelled.
    pub(crate) fn new(
        mailbox: Arc<Mailbox>,
        cancel: CancellationToken,
        work: impl Future<Output = PyResult<Done>> + Send + 'static,
    ) -> Self {
        let work: Work = work.boxed();
        let work = AssertUnwindSafe(runtime::between_forks(work)).catch_unwind();
        let work = work.map(|done| done.unwrap_or_else(|_| Err(failure("runpen panicked"))));
        let work = Mutex::new(Some(mailbox.clone().serve(work).boxed()));
        Self { work, done: Arc::default(), mailbox, cancel }
    }

    /// For work that is stopped by dropping it.
    pub(crate) fn plain(work: impl Future<Output = PyResult<Value>> + Send + 'static) -> Self {
        let cancel = CancellationToken::new();
        let work = cancel.clone().run_until_cancelled_owned(work.boxed());
        let work = work.map(|value| value.unwrap_or(Ok(Value::Null)).map(Done::Value));
        Self::new(Arc::default(), cancel, work)
    }

    fn take_work(&self) -> PyResult<Work> {
        self.work.lock().take().ok_or_else(|| failure("the call has been made already"))
    }

    async fn step(&self, work: &mut Work) -> Step {
        let pause_at = Instant::now() + SIGNAL_INTERVAL;
        let mut timer = pin!(async { tokio::time::sleep_until(pause_at.into()).await });
        poll_fn(|context| {
            if let Poll::Ready(done) = work.poll_unpin(context) {
                return Poll::Ready(Step::Done(done));
            }
            if let Poll::Ready(request) = self.mailbox.poll_request(context) {
                return Poll::Ready(Step::Asked(request));
            }
            // The clock is read too, since the threads that fire timers may all be running guests.
            match Instant::now() >= pause_at || timer.as_mut().poll(context).is_ready() {
                true => Poll::Ready(Step::Paused),
                false => Poll::Pending,
            }
        })
        .await
    }
}

#[pymethods]
impl Call {
    /// For closing what is closed already.
    #[staticmethod]
    fn nothing() -> Self {
        Self::plain(async { Ok(Value::Null) })
    }

    /// Works on this thread, without the GIL, until there is a request or the result.
    fn wait(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let runtime = runtime::get(py)?;
        loop {
            let mut work = self.take_work()?;
            let request = match py.detach(|| runtime.block_on(self.step(&mut work))) {
                Step::Done(done) => return done?.into_python(py),
                Step::Asked(request) => Some(request),
                Step::Paused => None,
            };
            *self.work.lock() = Some(work);
            match request {
                Some(request) => return request.into_py_any(py),
                None => py.check_signals()?,
            }
        }
    }

    /// Works on the runtime's threads. Its requests and its end come to `inbox` under `key`. With
    /// no inbox, its requests fail.
    fn start(&self, py: Python<'_>, inbox: Option<Bound<'_, Inbox>>, key: u64) -> PyResult<()> {
        let runtime = runtime::get(py)?;
        let work = self.take_work()?;
        let address = inbox.map(|inbox| inbox.get().address(key));
        match &address {
            Some(address) => self.mailbox.forward_to(address.clone()),
            None => self.mailbox.close(),
        }
        let done = self.done.clone();
        runtime.spawn(async move {
            let result = work.await;
            *done.lock() = Some(result);
            if let Some(address) = address {
                address.send(None);
            }
        });
        Ok(())
    }

    /// That of a call that was started, once the inbox has had its end.
    fn result(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let done = self.done.lock().take();
        done.ok_or_else(|| failure("the call has not ended"))??.into_python(py)
    }

    /// Cancels it rather than dropping it, which lets a session keep its variables.
    fn stop(&self, py: Python<'_>) -> PyResult<()> {
        self.cancel.cancel();
        self.mailbox.close();
        if let Ok(work) = self.take_work() {
            let runtime = runtime::get(py)?;
            py.detach(|| drop(runtime.block_on(work)));
        }
        Ok(())
    }
}

impl Done {
    fn into_python(self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match self {
            Self::Value(value) => Ok(values::to_python(py, &value)?.unbind()),
            Self::Ended(ended) => (*ended).into_py_any(py),
        }
    }
}

fn failure(message: &'static str) -> PyErr {
    PyRuntimeError::new_err(message)
}
