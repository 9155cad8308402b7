//! The thread that is the parent of a pool's processes. It boots the template, keeps spare workers
//! and reaps the dead, so that callers wait for none of that. The kernel kills them all if it ends.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::buffer::spare_capacity;
use rustix::event::{EventfdFlags, epoll};
use rustix::process::{Resource, Signal};
use tokio::sync::oneshot;

use super::connection::Connection;
use super::process::Process;
use super::template::{Recipe, Template};
use crate::sys::shared::Shared;

/// Workers forked ahead of time.
pub(super) const SPARES: usize = 2;

/// A template may be killed while it boots, which must not fail every caller that waits for it.
const BOOT_TRIES: usize = 5;

/// The key of the event that wakes the thread. Templates and workers count up from it.
const WAKEUP: u64 = 0;

/// The handle on the thread, which starts on first use and ends when this is dropped.
pub(super) struct Reaper {
    recipe: Recipe,
    queue: Arc<Mutex<Queue>>,
}

/// What callers and the thread share.
#[derive(Default)]
struct Queue {
    spares: VecDeque<Connection>,
    waiting: VecDeque<oneshot::Sender<Result<Connection, String>>>,
    /// There once the thread is.
    wakeup: Option<Arc<OwnedFd>>,
    closed: bool,
}

impl Queue {
    fn close(&mut self) {
        self.closed = true;
        self.spares.clear();
        self.wake();
    }

    fn wake(&self) {
        if let Some(event) = &self.wakeup {
            rustix::io::write(event, &1u64.to_ne_bytes()).ok();
        }
    }
}

impl Reaper {
    pub(super) fn new(recipe: Recipe) -> Self {
        Self { recipe, queue: Arc::default() }
    }

    /// A worker that nobody has used. It may not be ready yet, or may have died.
    pub(super) async fn take(&self) -> Result<Connection, String> {
        let answer = {
            let mut queue = self.queue.lock();
            if let Some(spare) = queue.spares.pop_front() {
                // While there is another, the refill can wait for this one's death, and so stay off
                // the cores during a short run.
                if queue.spares.is_empty() {
                    queue.wake();
                }
                return Ok(spare);
            }
            if queue.wakeup.is_none() {
                let wakeup =
                    self.spawn().map_err(|error| format!("cannot start a thread: {error}"))?;
                queue.wakeup = Some(wakeup);
            }
            let (sender, answer) = oneshot::channel();
            queue.waiting.push_back(sender);
            queue.wake();
            answer
        };
        answer.await.unwrap_or_else(|_| Err("its pool is closed".into()))
    }

    fn spawn(&self) -> io::Result<Arc<OwnedFd>> {
        let wakeup =
            Arc::new(rustix::event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
        let events = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let edge = epoll::EventFlags::IN | epoll::EventFlags::ET;
        epoll::add(&events, &wakeup, epoll::EventData::new_u64(WAKEUP), edge)?;
        let recipe = self.recipe.clone();
        let queue = self.queue.clone();
        let thread = Thread {
            recipe,
            queue,
            events,
            template: None,
            workers: HashMap::new(),
            last_key: WAKEUP,
        };
        let (running, ended) = std::sync::mpsc::channel();
        std::thread::Builder::new().name("runpen-reaper".into()).spawn(|| {
            thread.run();
            drop(running);
        })?;
        let queue = Arc::downgrade(&self.queue);
        let close = move || {
            if let Some(queue) = queue.upgrade() {
                queue.lock().close();
            }
        };
        super::exit_hook::register(close, ended);
        Ok(wakeup)
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        self.queue.lock().close();
    }
}

struct Thread {
    recipe: Recipe,
    queue: Arc<Mutex<Queue>>,
    events: OwnedFd,
    template: Option<(u64, Template)>,
    workers: HashMap<u64, Arc<Process>>,
    last_key: u64,
}

impl Thread {
    fn run(mut self) {
        let mut events = Vec::with_capacity(64);
        while !self.queue.lock().closed {
            epoll::wait(&self.events, spare_capacity(&mut events), None).ok();
            let mut refill = false;
            for key in events.drain(..).map(|event| event.data.u64()) {
                refill |= self.reap(key);
            }
            if refill {
                self.supply();
            }
        }
        self.workers.values().for_each(|worker| worker.signal(Signal::KILL));
        // With the template gone, no order can still turn into a process.
        self.template = None;
        self.workers.values().for_each(|worker| drop(worker.reap()));
    }

    /// Reaps whatever has hung up. False if it was unused: workers that cannot start must not be
    /// ordered in a loop while nobody wants one.
    fn reap(&mut self, key: u64) -> bool {
        self.template.take_if(|(template, _)| *template == key);
        let Some(worker) = self.workers.remove(&key) else { return key == WAKEUP };
        worker.reap();
        let mut queue = self.queue.lock();
        let spare = queue.spares.iter().position(|spare| Arc::ptr_eq(&spare.process, &worker));
        spare.and_then(|at| queue.spares.remove(at)).is_none()
    }

    fn supply(&mut self) {
        loop {
            let queue = self.queue.lock();
            if queue.closed || (queue.waiting.is_empty() && queue.spares.len() >= SPARES) {
                return;
            }
            drop(queue);
            let ordered = self.order();
            let mut queue = self.queue.lock();
            queue.waiting.retain(|caller| !caller.is_closed());
            match ordered {
                Ok(worker) => match queue.waiting.pop_front() {
                    Some(caller) => drop(caller.send(Ok(worker))),
                    None => queue.spares.push_back(worker),
                },
                Err(reason) => {
                    return queue
                        .waiting
                        .drain(..)
                        .for_each(|caller| drop(caller.send(Err(reason.clone()))));
                }
            }
        }
    }

    fn order(&mut self) -> Result<Connection, String> {
        let failed = |error: io::Error| format!("cannot make a worker: {error}");
        let (shared, memory) = Shared::create().map_err(failed)?;
        let (socket, theirs) = UnixStream::pair().map_err(failed)?;
        keep_descriptors_to_spare(&socket);
        socket.set_nonblocking(true).map_err(failed)?;
        let key = self.watch(&socket).map_err(failed)?;
        let descriptors = [memory.as_fd(), theirs.as_fd()];
        if self.template.as_ref().is_none_or(|(_, template)| template.order(descriptors).is_err()) {
            self.template = None;
            let boot = || Template::boot(&self.recipe);
            let template = (1..BOOT_TRIES).fold(boot(), |booted, _| booted.or_else(|_| boot()))?;
            // If it has died already, so has this worker, and the caller asks for another.
            template.order(descriptors).ok();
            self.template = Some((self.watch(&template.socket).map_err(failed)?, template));
        }
        let process = Arc::new(Process::new(shared, socket));
        self.workers.insert(key, process.clone());
        Ok(Connection::new(process))
    }

    /// Has `socket` reported once, when it hangs up.
    fn watch(&mut self, socket: &UnixStream) -> io::Result<u64> {
        self.last_key += 1;
        let key = epoll::EventData::new_u64(self.last_key);
        epoll::add(&self.events, socket, key, epoll::EventFlags::ONESHOT)?;
        Ok(self.last_key)
    }
}

/// Each worker takes a descriptor, and the usual soft limit is below the limit on sessions. So that
/// they cannot starve the host, it is doubled whenever three quarters of it are in use.
fn keep_descriptors_to_spare(newest: &UnixStream) {
    let soft = rustix::process::getrlimit(Resource::Nofile).current;
    if soft.is_some_and(|soft| newest.as_raw_fd() as u64 > soft / 4 * 3) {
        runtime_core::engine::raise_descriptor_limit();
    }
}
