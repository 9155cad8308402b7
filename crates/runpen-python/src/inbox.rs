//! How the runtime's threads wake an event loop.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::mailbox::Request;

/// A call's key, and its request or else its end.
type Event = (u64, Option<Request>);

/// The events of many calls. Its descriptor is readable while it has any.
#[pyclass(frozen, module = "runpen._native")]
pub(crate) struct Inbox(Arc<Shared>);

struct Shared {
    events: Mutex<Vec<Event>>,
    reader: UnixStream,
    writer: UnixStream,
}

/// One call's way into an inbox.
#[derive(Clone)]
pub(crate) struct Address {
    inbox: Arc<Shared>,
    key: u64,
}

#[pymethods]
impl Inbox {
    #[new]
    fn new() -> PyResult<Self> {
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        Ok(Self(Arc::new(Shared { events: Mutex::default(), reader, writer })))
    }

    fn fileno(&self) -> i32 {
        self.0.reader.as_raw_fd()
    }

    fn take(&self) -> Vec<Event> {
        // First, so that an event that comes meanwhile wakes the loop again.
        (&self.0.reader).read_exact(&mut [0]).ok();
        std::mem::take(&mut *self.0.events.lock())
    }
}

impl Inbox {
    pub(crate) fn address(&self, key: u64) -> Address {
        Address { inbox: self.0.clone(), key }
    }
}

impl Address {
    pub(crate) fn send(&self, request: Option<Request>) {
        let mut events = self.inbox.events.lock();
        events.push((self.key, request));
        let is_first = events.len() == 1;
        drop(events);
        if is_first {
            (&self.inbox.writer).write_all(&[0]).ok();
        }
    }
}
