//! A worker's end of its channel. It blocks, and ends the process if the host is gone.

use std::cell::RefCell;
use std::sync::Arc;

use runtime_core::engine::{Answer, CallError, EvalJob, Job, Operation, Reply, Request};
use runtime_core::fs::Errno;
use runtime_core::{Limits, Stream, ToolError, Value};
use rustix::stdio::{stdin, stdout};

use crate::channel::{Channel, WAKE};
use crate::sys::process::exit;
use crate::sys::shared::{Header, RING_BYTES, Shared, Side};
use crate::wire::{
    FromHost, FromWorker, Inbox, MAX_WRITE_BYTES, Malformed, check_request, output_header,
};

/// Output goes in pieces that fit the ring whole, so that a kill never leaves half a frame.
const OUTPUT_BYTES: usize = RING_BYTES / 8;
/// Room in the buffers for a usual message, whose page is touched ahead of the job.
const USUAL_BYTES: usize = 1024;

thread_local! {
    static LINK: RefCell<Option<Link>> = const { RefCell::new(None) };
}

pub(super) struct Link {
    channel: Channel,
    inbox: Inbox,
    outbox: Vec<u8>,
    pub(super) limits: Limits,
    /// Whether the guest has ever asked to open a file.
    pub(super) has_opened: bool,
}

impl Link {
    pub(super) fn connect(shared: Shared) {
        let channel = Channel::new(Arc::new(shared), Side::Worker);
        let inbox = Inbox::default();
        let outbox = Vec::with_capacity(USUAL_BYTES);
        let mut link =
            Self { channel, inbox, outbox, limits: Limits::default(), has_opened: false };
        link.inbox.buffer().reserve(USUAL_BYTES);
        link.rehearse();
        link.send(FromWorker::Ready);
        LINK.set(Some(link));
    }

    /// A fork maps the executable's pages only as they are run, so run those that a job needs.
    fn rehearse(&mut self) {
        let job = Job::Eval(EvalJob::new("1"));
        FromHost::Job(job, (&self.limits).into()).encode(self.inbox.buffer());
        self.next_job();
        FromWorker::Reply(Reply::Value(Some(Value::Null))).encode(&mut self.outbox);
        self.outbox.clear();
    }

    /// `None` before the worker is connected.
    pub(super) fn with<T>(action: impl FnOnce(&mut Self) -> T) -> Option<T> {
        LINK.with_borrow_mut(|link| link.as_mut().map(action))
    }

    pub(super) fn header(&self) -> &Header {
        self.channel.header()
    }

    pub(super) fn next_job(&mut self) -> Job {
        let FromHost::Job(job, limits) = self.receive() else { exit(1) };
        self.limits = limits.into();
        job
    }

    pub(super) fn request(&mut self, mut request: Request) -> Result<Answer, CallError> {
        if let Request::Perform(operation) | Request::Start { operation, .. } = &request {
            self.has_opened |= matches!(operation, Operation::Open { .. });
        }
        check_request(&mut request, &self.limits).map_err(ToolError::new)?;
        FromWorker::Request(request).encode(&mut self.outbox);
        // Only a path can be this long.
        if self.outbox.len() as u64 > FromWorker::max_bytes(&self.limits) {
            self.outbox = Vec::new();
            return Err(Errno::ENAMETOOLONG.into());
        }
        self.flush();
        let FromHost::Answer(answer) = self.receive() else { exit(1) };
        answer
    }

    /// The host looks for output every few milliseconds, so it is rung only as the ring fills.
    pub(super) fn write(&mut self, stream: Stream, data: &[u8]) {
        for piece in data.chunks(OUTPUT_BYTES) {
            let header = output_header(stream, piece.len());
            let length = header.len() + piece.len();
            let mut room = trusted(self.channel.room());
            while room < length {
                self.notify();
                self.wait();
                room = trusted(self.channel.room());
            }
            self.channel.put(&[&header, piece]);
            if (RING_BYTES / 2..RING_BYTES / 2 + length).contains(&room) {
                self.notify();
            }
        }
    }

    pub(super) fn send(&mut self, message: FromWorker) {
        message.encode(&mut self.outbox);
        self.flush();
    }

    fn flush(&mut self) {
        let mut outbox = std::mem::take(&mut self.outbox);
        let mut rest = &outbox[..];
        loop {
            rest = trusted(self.channel.put_some(rest));
            self.notify();
            if rest.is_empty() {
                break;
            }
            self.wait();
        }
        outbox.clear();
        outbox.shrink_to(2 * MAX_WRITE_BYTES);
        self.outbox = outbox;
    }

    fn receive(&mut self) -> FromHost {
        loop {
            let count = trusted(self.channel.take(self.inbox.buffer()));
            if let Some(message) = trusted(FromHost::receive(&mut self.inbox)) {
                // A large message must not count against the guest's memory twice.
                self.inbox.buffer();
                return message;
            }
            if count > 0 {
                self.notify();
            }
            self.wait();
        }
    }

    fn notify(&self) {
        if self.channel.notify() {
            rustix::io::retry_on_intr(|| rustix::io::write(stdout(), &[WAKE])).ok();
        }
    }

    fn wait(&self) {
        if self.channel.doze() {
            match rustix::io::retry_on_intr(|| rustix::io::read(stdin(), &mut [0; 16])) {
                Ok(0) | Err(_) => exit(0),
                Ok(_) => self.channel.wake(),
            }
        }
    }
}

fn trusted<T>(result: Result<T, Malformed>) -> T {
    result.unwrap_or_else(|Malformed| exit(1))
}
