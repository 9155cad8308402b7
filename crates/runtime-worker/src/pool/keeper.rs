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
const NUDGE: u64 = 0;

/// The handle on the thread, which starts on first use and ends when this is dropped.
pub(super) struct Keeper {
    recipe: Recipe,
    desk: Arc<Mutex<Desk>>,
}

/// What callers and the thread share.
#[derive(Default)]
struct Desk {
    spares: VecDeque<Connection>,
    waiting: VecDeque<oneshot::Sender<Result<Connection, String>>>,
    /// There once the thread is.
    nudge: Option<Arc<OwnedFd>>,
    closed: bool,
}

impl Desk {
    fn close(&mut self) {
        self.closed = true;
        self.spares.clear();
        self.nudge();
    }

    fn nudge(&self) {
        if let Some(event) = &self.nudge {
            rustix::io::write(event, &1u64.to_ne_bytes()).ok();
        }
    }
}

impl Keeper {
    pub(super) fn new(recipe: Recipe) -> Self {
        Self { recipe, desk: Arc::default() }
    }

    /// A worker that nobody has used. It may not be ready yet, or may have died.
    pub(super) async fn take(&self) -> Result<Connection, String> {
        let answer = {
            let mut desk = self.desk.lock();
            if let Some(spare) = desk.spares.pop_front() {
                // While there is another, the refill can wait for this one's death, and so stay off
                // the cores during a short run.
                if desk.spares.is_empty() {
                    desk.nudge();
                }
                return Ok(spare);
            }
            if desk.nudge.is_none() {
                let nudge =
                    self.spawn().map_err(|error| format!("cannot start a thread: {error}"))?;
                desk.nudge = Some(nudge);
            }
            let (sender, answer) = oneshot::channel();
            desk.waiting.push_back(sender);
            desk.nudge();
            answer
        };
        answer.await.unwrap_or_else(|_| Err("its pool is closed".into()))
    }

    fn spawn(&self) -> io::Result<Arc<OwnedFd>> {
        let nudge =
            Arc::new(rustix::event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
        let events = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let edge = epoll::EventFlags::IN | epoll::EventFlags::ET;
        epoll::add(&events, &nudge, epoll::EventData::new_u64(NUDGE), edge)?;
        let (recipe, desk) = (self.recipe.clone(), self.desk.clone());
        let thread = Thread {
            recipe,
            desk,
            events,
            template: None,
            workers: HashMap::new(),
            last_key: NUDGE,
        };
        let (running, ended) = std::sync::mpsc::channel();
        std::thread::Builder::new().name("runpen-keeper".into()).spawn(|| {
            thread.run();
            drop(running);
        })?;
        let desk = Arc::downgrade(&self.desk);
        super::farewell::enrol(
            move || desk.upgrade().into_iter().for_each(|desk| desk.lock().close()),
            ended,
        );
        Ok(nudge)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.desk.lock().close();
    }
}

struct Thread {
    recipe: Recipe,
    desk: Arc<Mutex<Desk>>,
    events: OwnedFd,
    template: Option<(u64, Template)>,
    workers: HashMap<u64, Arc<Process>>,
    last_key: u64,
}

impl Thread {
    fn run(mut self) {
        let mut events = Vec::with_capacity(64);
        while !self.desk.lock().closed {
            epoll::wait(&self.events, spare_capacity(&mut events), None).ok();
            let mut refill = false;
            for key in events.drain(..).map(|event| event.data.u64()) {
                refill |= self.bury(key);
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
    fn bury(&mut self, key: u64) -> bool {
        self.template.take_if(|(template, _)| *template == key);
        let Some(worker) = self.workers.remove(&key) else { return key == NUDGE };
        worker.reap();
        let mut desk = self.desk.lock();
        let spare = desk.spares.iter().position(|spare| Arc::ptr_eq(&spare.process, &worker));
        spare.and_then(|at| desk.spares.remove(at)).is_none()
    }

    fn supply(&mut self) {
        loop {
            let desk = self.desk.lock();
            if desk.closed || (desk.waiting.is_empty() && desk.spares.len() >= SPARES) {
                return;
            }
            drop(desk);
            let ordered = self.order();
            let mut desk = self.desk.lock();
            desk.waiting.retain(|caller| !caller.is_closed());
            match ordered {
                Ok(worker) => match desk.waiting.pop_front() {
                    Some(caller) => drop(caller.send(Ok(worker))),
                    None => desk.spares.push_back(worker),
                },
                Err(reason) => {
                    return desk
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
