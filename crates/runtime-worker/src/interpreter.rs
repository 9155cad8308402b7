//! What an engine supplies.

use runtime_core::engine::{Descriptor, Job, Reply};

/// A synchronous interpreter. All of it runs outside the host's process, on one thread.
pub trait Interpreter: Sized + 'static {
    /// What the engine is. Its name tells templates apart, so it must be unique in an executable.
    const DESCRIPTOR: Descriptor;

    /// The size of the stack that every method runs on; see [`host::stack_left`](crate::host::stack_left).
    /// The part that a guest touches is memory on top of its limit.
    const STACK_BYTES: usize = 64 << 20;

    /// Whether a worker waits for another job after its guest has ended. Only for an interpreter in
    /// safe Rust that makes its state anew for each guest, and whose engine keeps such workers.
    const REUSABLE: bool = false;

    /// Runs once, in the template, before `main` and unconfined. Every worker gets a copy of the
    /// memory that it leaves, and none of its threads or descriptors. There is no host yet: output
    /// is dropped and calls fail with `ENOSYS`, so it may run programs to warm itself up.
    ///
    /// # Errors
    ///
    /// Why it cannot start. The caller gets this text.
    fn boot() -> Result<Self, String>;

    /// Runs in each new worker just before it is confined, which is its last chance to start a
    /// thread. Such a thread is confined too, and must not call the host.
    fn start_threads(&mut self) {}

    /// Runs in each new worker, confined, while it waits for its first job: the place to reseed
    /// random generators and to touch pages. There is still no host.
    fn prepare(&mut self) {}

    /// Does a job. Only a session's worker gets more than one, and it is never dropped: the process
    /// just ends. A panic is a crash, and an allocation that aborts is "out of memory".
    fn execute(&mut self, job: Job) -> Reply;

    /// Runs once a job's reply is sent, in a worker that goes on: the place for clean-up that the
    /// caller need not wait for. It must not call the host.
    fn after_reply(&mut self) {}

    /// Runs **in a signal handler** when [`host::is_interrupted`](crate::host::is_interrupted)
    /// turns true, for an interpreter that cannot poll that. It may only store to atomics.
    fn on_interrupt() {}
}

/// An interpreter that [`register!`](crate::register) has given an entry point.
#[diagnostic::on_unimplemented(note = "add `runtime_worker::register!({Self});`")]
pub trait Registered: Interpreter {
    #[doc(hidden)]
    fn entry() -> extern "C" fn();
}

/// Lets any executable that links this crate serve as the interpreter's template.
///
/// It adds a constructor that runs before `main`, and returns at once unless a
/// [`WorkerPool`](crate::WorkerPool) started the process.
#[macro_export]
macro_rules! register {
    ($interpreter:ty) => {
        const _: () = {
            extern "C" fn enter() {
                $crate::__enter::<$interpreter>();
            }

    $crate::constructor!(static ENTRY = enter);

            impl $crate::Registered for $interpreter {
                fn entry() -> extern "C" fn() {
                    ENTRY
                }
            }
        };
    };
}
