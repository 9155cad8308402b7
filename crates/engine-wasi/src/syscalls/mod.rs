//! The C library's system calls, served by the bridge. Every argument comes from the guest.

mod cpu;
mod driver;
mod files;
mod local_time;
mod memory;
mod paths;
mod sqlite;
mod time;

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu::CpuClock;
use lang_python::local_time::Zone;
use memory::Memory;
use runtime_core::engine::{Host, Job, Reply};
use runtime_core::fs::{Errno, Handle};

use crate::abi::{self, SYSCALLS, Syscall};
use crate::image::FACTS;

/// How many turns of its loops a guest makes between pauses: about a tenth of a millisecond's worth.
pub(crate) const FUEL: i32 = 1 << 14;
/// How long a guest runs before it yields to the executor.
const SLICE: Duration = Duration::from_millis(2);

type Args = runtime_wasm::SyscallArgs;

/// A call's result, or its Linux errno.
type Answer<T = i64> = Result<T, Failure>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Failure(i32);

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self(errno.code())
    }
}

/// What the host holds for one guest.
#[derive(Default)]
pub(crate) struct Process {
    /// Set for the length of a job.
    host: Option<Arc<Host>>,
    interrupted: bool,
    exchange: driver::Exchange,
    listings: paths::Listings,
    databases: sqlite::Databases,
    zone: Zone,
    cpu: CpuClock,
    /// The monotonic clock's zero, so that it tells nothing of the host.
    started: Option<Instant>,
    /// When it last yielded, or began its job.
    resumed: Option<Instant>,
}

impl Process {
    pub(crate) fn begin(&mut self, job: Job, host: Arc<Host>) {
        (self.host, self.interrupted, self.exchange) =
            (Some(host), false, driver::Exchange::new(job));
        self.cpu.start_job(*self.resumed.insert(Instant::now()));
    }

    pub(crate) fn end(&mut self) -> Option<Reply> {
        self.host = None;
        self.cpu.stop();
        std::mem::take(&mut self.exchange).reply
    }

    /// Raises `KeyboardInterrupt` in the guest, once, if its job was asked to stop.
    fn pass_on_interrupt(&mut self, memory: &mut [u8]) {
        if !self.interrupted && self.host.as_ref().is_some_and(|host| host.is_interrupted()) {
            self.interrupted = true;
            FACTS.interrupt.iter().for_each(|&(address, bits)| memory[address] |= bits);
        }
    }
}

/// One system call in progress.
struct Call<'a> {
    process: &'a mut Process,
    host: &'a Host,
    memory: Memory<'a>,
}

/// An error ends the guest.
pub(crate) async fn serve(
    process: &mut Process,
    memory: &mut [u8],
    number: i64,
    args: Args,
) -> wasmtime::Result<i64> {
    use Syscall as S;
    let (Some(host), Some(&(syscall, _))) = (process.host.clone(), SYSCALLS.get(number as usize))
    else {
        wasmtime::bail!("a system call outside a job");
    };
    if syscall == S::Exit {
        process.exchange.reply = Some(Reply::Exited(args[0] as i32 & 0xff));
        wasmtime::bail!("the guest exited");
    }
    // Fuel does not count the host's work, so every call looks at the clock.
    if process.resumed.is_some_and(|resumed| resumed.elapsed() > SLICE) {
        process.cpu.during(pin!(tokio::task::yield_now())).await;
        process.resumed = Some(Instant::now());
        process.pass_on_interrupt(memory);
    }
    let mut call = Call { process, host: &host, memory: Memory(memory) };
    let answer = match call.answer_at_once(syscall, args) {
        Some(answer) => answer,
        None => {
            let mut cpu = call.process.cpu;
            let answer = match syscall {
                // Every system call copies the largest future that is not boxed.
                S::Read | S::Write => cpu.during(pin!(call.transfer(syscall, args))).await,
                S::Call => cpu.during(pin!(call.request(args))).await,
                _ => cpu.during(Box::pin(call.answer(syscall, args)).as_mut()).await,
            };
            call.process.cpu = cpu;
            answer
        }
    };
    let Err(Failure(errno)) = answer else { return Ok(answer.unwrap_or_default()) };
    if errno == libc::EINTR {
        call.process.pass_on_interrupt(call.memory.0);
    }
    let errno = abi::wasi_errno(errno);
    call.memory.0[FACTS.errno..][..4].copy_from_slice(&errno.to_le_bytes());
    Ok(match syscall {
        S::OpenDir | S::ReadDir | S::GetDir | S::RealPath | S::IsTerminal => 0,
        S::LocalTime | S::UniversalTime | S::FormatTime => 0,
        S::ClockSleep | S::Hang => errno.into(),
        _ => -1,
    })
}

impl Call<'_> {
    /// The calls that never wait.
    fn answer_at_once(&mut self, syscall: Syscall, args @ [a, b, c, ..]: Args) -> Option<Answer> {
        use Syscall as S;
        /// `EAI_NONAME` of wasi-libc.
        const NO_SUCH_HOST: i64 = -2;
        Some(match syscall {
            S::Refuel => Ok(FUEL.into()),
            S::Take => self.take(a),
            S::Control => self.control(a, b),
            S::ReadDir => self.next_entry(a),
            S::CloseDir => self.process.listings.close(a),
            S::Clock | S::ClockResolution | S::Time | S::TimeOfDay => self.clock(syscall, args),
            S::CpuTime => Ok(self.process.cpu.read().as_nanos() as i64),
            S::HasWriters => Ok(self.host.files().has_open_writers().into()),
            S::SetZone | S::LocalTime | S::UniversalTime | S::MakeTime | S::SqliteConvertTime => {
                self.convert_time(syscall, args)
            }
            S::SqliteFailure => Ok(self.process.databases.failure_code()),
            S::SqliteCause => self.database_failure(a),
            S::Entropy => self.entropy(a, b),
            // This build of SQLite would seed itself with zeros.
            S::SqliteEntropy => self.entropy(c, b).map(|_| b),
            S::LinuxErrno => Ok(abi::linux_errno(a)),
            S::ErrorText => self.error_text(a),
            S::IsTerminal => Err(Failure(libc::ENOTTY)),
            S::Advise => Ok(0),
            S::Unsupported => Err(Errno::ENOTSUP.into()),
            S::NoSuchHost => Ok(NO_SUCH_HOST),
            _ => return None,
        })
    }

    async fn answer(&mut self, syscall: Syscall, args: Args) -> Answer {
        use Syscall as S;
        match syscall {
            S::ClockSleep | S::Sleep | S::Hang | S::Select => self.sleep(syscall, args).await,
            S::ReadAt
            | S::WriteAt
            | S::Seek
            | S::Tell
            | S::Sync
            | S::TruncateFile
            | S::StatFile
            | S::SetFileTimes => self.on_file(syscall, args).await,
            S::SqliteLock
            | S::SqliteUnlock
            | S::SqliteReserved
            | S::SqliteRead
            | S::SqliteWrite
            | S::SqliteSize => self.on_database(syscall, args).await,
            S::Close => self.close(handle(args[0])).await,
            S::FormatTime => self.format_time(args).await,
            _ => self.on_path(syscall, args).await,
        }
    }

    async fn close(&mut self, file: Handle) -> Answer {
        self.process.databases.forget(self.host.files(), file);
        self.host.close(file).await?;
        Ok(0)
    }

    fn entropy(&mut self, address: i64, length: i64) -> Answer {
        let buffer = self.memory.bytes_mut(address, length)?;
        if buffer.len() > 256 {
            return Err(Errno::EIO.into());
        }
        getrandom::fill(buffer).map_err(|_| Errno::EIO)?;
        Ok(0)
    }

    /// `strerror`, which only ever sees Linux's numbers.
    fn error_text(&mut self, errno: i64) -> Answer {
        let text = std::io::Error::from_raw_os_error(errno as i32).to_string();
        self.put_static(text.split(" (os error").next().unwrap_or_default())
    }
}

/// Waits for `work`, unless the job is asked to stop and the guest has not yet been told.
async fn interruptibly<T>(host: &Host, told: bool, work: impl Future<Output = T>) -> Answer<T> {
    tokio::select! {
        biased;
        done = work => Ok(done),
        () = host.interrupted(), if !told => Err(Failure(libc::EINTR)),
    }
}

fn handle(descriptor: i64) -> Handle {
    Handle(descriptor as u32)
}
