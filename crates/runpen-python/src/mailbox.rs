//! What a call asks of Python: tools, policy hooks and output.

use std::collections::VecDeque;
use std::future::pending;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use parking_lot::Mutex;
use pyo3::prelude::*;
use runpen::policy::{Functions, Hook};
use runpen::{CallContext, Limits, OutputSink, Stream, ToolError, Value, async_trait};
use tokio::sync::oneshot;

use crate::inbox::Address;
use crate::values;

type Answer = Result<Value, String>;

const UNANSWERED: &str = "the application gave no answer";

tokio::task_local! {
    /// For the requests of work that has no call's context, or an old one: the application's own
    /// file operations, and a session's exit handlers.
    static CURRENT: Arc<Mailbox>;
}

/// The requests of one call. It is that call's data.
#[derive(Default)]
pub(crate) struct Mailbox {
    state: Mutex<State>,
    limits: Limits,
}

#[derive(Default)]
struct State {
    requests: VecDeque<Request>,
    waker: Option<Waker>,
    forward_to: Option<Address>,
    is_closed: bool,
}

/// A question for Python. Dropping it fails it.
#[pyclass(frozen, module = "runpen._native")]
pub(crate) struct Request {
    #[pyo3(get)]
    kind: &'static str,
    #[pyo3(get)]
    name: String,
    argument: Mutex<Value>,
    call: Option<CallContext>,
    limits: Limits,
    answer: Mutex<Option<oneshot::Sender<Answer>>>,
}

impl Mailbox {
    /// `limits` bound the answers.
    pub(crate) fn new(limits: Limits) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), limits })
    }

    /// Takes requests while `work` goes on.
    pub(crate) async fn serve<T>(self: Arc<Self>, work: impl Future<Output = T>) -> T {
        let done = CURRENT.scope(self.clone(), work).await;
        self.close();
        done
    }

    pub(crate) fn forward_to(&self, address: Address) {
        self.state.lock().forward_to = Some(address);
    }

    /// Fails the requests that wait, and all later ones.
    pub(crate) fn close(&self) {
        let closed = State { is_closed: true, ..State::default() };
        let old = std::mem::replace(&mut *self.state.lock(), closed);
        drop(old);
    }

    pub(crate) fn poll_request(&self, context: &Context<'_>) -> Poll<Request> {
        let mut state = self.state.lock();
        let request = state.requests.pop_front();
        state.waker = request.is_none().then(|| context.waker().clone());
        request.map_or(Poll::Pending, Poll::Ready)
    }

    fn send(
        &self,
        kind: &'static str,
        name: &str,
        argument: Value,
        call: Option<CallContext>,
    ) -> oneshot::Receiver<Answer> {
        let (answer, answered) = oneshot::channel();
        let request = Request {
            kind,
            name: name.into(),
            argument: Mutex::new(argument),
            call,
            limits: self.limits,
            answer: Mutex::new(Some(answer)),
        };
        let mut state = self.state.lock();
        if let Some(address) = &state.forward_to {
            address.send(Some(request));
        } else if !state.is_closed {
            state.requests.push_back(request);
            if let Some(waker) = state.waker.take() {
                waker.wake();
            }
        }
        answered
    }
}

async fn ask(kind: &'static str, name: &str, argument: Value, call: &CallContext) -> Answer {
    let send = |mailbox: &Mailbox| mailbox.send(kind, name, argument, Some(call.clone()));
    let own = call.data::<Mailbox>().filter(|mailbox| !mailbox.state.lock().is_closed);
    let answered = match own {
        Some(mailbox) => send(mailbox),
        None => CURRENT.try_with(|mailbox| send(mailbox)).map_err(|_| UNANSWERED)?,
    };
    answered.await.map_err(|_| UNANSWERED)?
}

/// The handler of the Python tool `name`.
pub(crate) async fn call_tool(
    name: Arc<str>,
    args: Value,
    call: CallContext,
) -> Result<Value, ToolError> {
    let cancellation = call.cancellation();
    let deadline = call.deadline();
    let is_over = || cancellation.is_cancelled() || deadline.is_some_and(|at| Instant::now() >= at);
    let was_over = is_over();
    let answer = ask("tool", &name, args, &call).await;
    // Nothing polls the call while a tool has its thread. The guest must not go on before the call
    // has seen that it should have been stopped meanwhile.
    if is_over() && !was_over {
        return pending().await;
    }
    answer.map_err(ToolError::new)
}

/// The names of the hooks that Python defines.
pub(crate) struct Hooks(pub(crate) Vec<String>);

fn name_of(hook: Hook) -> &'static str {
    match hook {
        Hook::Route => "route",
        Hook::PreCommand => "pre_command",
        Hook::PreOp => "pre_op",
        Hook::PreSession => "pre_session",
        _ => "",
    }
}

#[async_trait]
impl Functions for Hooks {
    async fn defines(&self, hook: Hook) -> bool {
        self.0.iter().any(|name| name == name_of(hook))
    }

    async fn call(&self, hook: Hook, map: Value, call: &CallContext) -> Answer {
        let name = name_of(hook);
        let answer = ask("hook", name, map, call).await;
        answer.map_err(|error| format!("the policy's {name} failed: {error}"))
    }
}

#[async_trait]
impl OutputSink for Mailbox {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let name = if stream == Stream::Stdout { "stdout" } else { "stderr" };
        let taken = self.send("output", name, bytes.into(), None).await;
        taken.map(drop).map_err(io::Error::other)
    }
}

#[pymethods]
impl Request {
    #[getter]
    fn session(&self) -> Option<String> {
        self.call.as_ref()?.session().map(ToString::to_string)
    }

    #[getter]
    fn time_left(&self) -> Option<f64> {
        Some(
            self.call.as_ref()?.deadline()?.saturating_duration_since(Instant::now()).as_secs_f64(),
        )
    }

    fn take_argument<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let argument = std::mem::take(&mut *self.argument.lock());
        values::to_python(py, &argument)
    }

    fn answer(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.settle(Ok(values::from_python(value, &self.limits)?));
        Ok(())
    }

    fn fail(&self, message: String) {
        self.settle(Err(message));
    }
}

impl Request {
    fn settle(&self, answer: Answer) {
        if let Some(sender) = self.answer.lock().take() {
            // The call may have ended meanwhile.
            sender.send(answer).ok();
        }
    }
}
