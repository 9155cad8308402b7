//! Limits, and the message that each gives when it is reached.

use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;

use crate::Reach;
use crate::setters::setters;

const MIB: u64 = 1 << 20;

/// What one run, one call of a session or one shell line may use. All are on by default.
///
/// A call's limits change those that it sets, and keep the rest of its workspace's.
///
/// ```
/// use runtime_core::Limits;
///
/// let workspace = Limits::default().tool_calls(10).memory(64 << 20);
/// let call = Limits::default().tool_calls(20).over(workspace);
/// assert_eq!((call.tool_calls, call.memory, call.timeout.as_secs()), (20, Some(64 << 20), 30));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Wall time, not counting time spent queued. Default: 30 s.
    pub timeout: Duration,
    /// Guest memory in bytes. `None` is 256 MiB, or 2 GiB for a host interpreter.
    pub memory: Option<u64>,
    /// Captured output, over stdout and stderr together. The host buffers up to three times this
    /// for each. Default: 16 MiB.
    pub output: OutputLimit,
    /// Bytes held in scratch, memory and overlay mounts together, which is host memory.
    /// Default: 256 MiB.
    pub held_bytes: u64,
    /// Net growth of disk mounts in bytes. Default: 4 GiB.
    pub disk_growth: u64,
    /// Files, folders and links created. Default: 100,000.
    pub files_created: u64,
    /// Files open at once. Each on a disk mount takes a descriptor of the host. Default: 1,024.
    pub open_files: u64,
    /// The program's source in bytes. Default: 16 MiB.
    pub source_bytes: u64,
    /// One value, counted as its strings and bytes plus 8 for each item and 32 for each list or
    /// map. In the host it takes several times that; the manual gives the worst case.
    /// Default: 64 MiB.
    pub value_bytes: u64,
    /// How deeply the lists and maps of a value nest. Each level takes host stack. Default: 200.
    pub value_depth: usize,
    /// Tool calls. Default: 100,000.
    pub tool_calls: u64,
    /// Tool calls running at once; further ones wait their turn. Default: 64.
    pub tool_calls_in_flight: usize,
    chosen: Chosen,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            memory: None,
            output: OutputLimit::Bytes(16 << 20),
            held_bytes: 256 * MIB,
            disk_growth: 4096 * MIB,
            files_created: 100_000,
            open_files: 1024,
            source_bytes: 16 * MIB,
            value_bytes: 64 * MIB,
            value_depth: 200,
            tool_calls: 100_000,
            tool_calls_in_flight: 64,
            chosen: Chosen::default(),
        }
    }
}

/// The setters of [`Limits`], which remember that they were called, and what reads that.
macro_rules! limit_setters {
    ($($field:ident: $type:ty $(=> $wrap:ident)?,)*) => {
        /// The limits that a setter gave, perhaps at their default. It plays no part in equality.
        #[derive(Clone, Copy, Default, Eq)]
        struct Chosen {
            $($field: bool,)*
        }

        impl Limits {
            setters!(noted in chosen; $($field: $type $(=> $wrap)?),*);

            /// These limits where they were set or differ from the default, and else `others`.
            #[must_use]
            pub fn over(self, mut others: Self) -> Self {
                let default = Self::default();
                $(if self.chosen.$field || self.$field != default.$field {
                    others.$field = self.$field;
                    others.chosen.$field = true;
                })*
                others
            }
        }
    };
}

limit_setters! {
    timeout: Duration,
    memory: u64 => Some,
    output: OutputLimit,
    held_bytes: u64,
    disk_growth: u64,
    files_created: u64,
    open_files: u64,
    source_bytes: u64,
    value_bytes: u64,
    value_depth: usize,
    tool_calls: u64,
    tool_calls_in_flight: usize,
}

impl PartialEq for Chosen {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Chosen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Limits {
    /// The memory limit in bytes for a runtime of this reach.
    pub fn memory_for(&self, reach: Reach) -> u64 {
        self.memory.unwrap_or(match reach {
            Reach::Workspace => 256 * MIB,
            Reach::Host => 2048 * MIB,
        })
    }
}

/// How much output a result keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputLimit {
    /// This many bytes.
    Bytes(usize),
    /// This many characters of UTF-8.
    Chars(usize),
}

impl fmt::Display for OutputLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bytes(bytes) => f.write_str(&size(bytes as u64)),
            Self::Chars(chars) => write!(f, "{chars} characters"),
        }
    }
}

/// What all the runtimes on one pool may use together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolLimits {
    /// Runs at once; the rest queue. Each may use its whole memory limit. Default: 256.
    pub concurrent_runs: usize,
    /// Live sessions; one more is refused. Default: 4,096.
    pub sessions: usize,
}

impl Default for PoolLimits {
    fn default() -> Self {
        Self { concurrent_runs: 256, sessions: 4096 }
    }
}

impl PoolLimits {
    setters!(concurrent_runs: usize, sessions: usize);
}

/// A limit that was reached, with its value. Its message names the setting that raises it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::timeout`].
    #[error("timed out: the time limit is {0:?} (raise it with --timeout or Limits::timeout)")]
    Timeout(Duration),
    /// [`Limits::memory`].
    #[error("out of memory: the memory limit is {} (raise it with --memory or Limits::memory)", size(*.0))]
    Memory(u64),
    /// [`Limits::output`].
    #[error("the output limit is {0} (raise it with --max-output or Limits::output)")]
    Output(OutputLimit),
    /// [`Limits::held_bytes`].
    #[error("the limit on files held in memory is {} (raise it with Limits::held_bytes)", size(*.0))]
    HeldBytes(u64),
    /// [`Limits::disk_growth`].
    #[error("the limit on growth of disk mounts is {} (raise it with Limits::disk_growth)", size(*.0))]
    DiskGrowth(u64),
    /// [`Limits::files_created`].
    #[error("the limit on files created is {0} (raise it with Limits::files_created)")]
    FilesCreated(u64),
    /// [`Limits::open_files`].
    #[error("the limit on open files is {0} (raise it with Limits::open_files)")]
    OpenFiles(u64),
    /// A guest's share of the process's `RLIMIT_NOFILE`.
    #[error(
        "too many open files for the host's limit of {0} descriptors (close some, or raise it with ulimit -n)"
    )]
    Descriptors(u64),
    /// [`Limits::source_bytes`].
    #[error("the source is too long: the limit is {} (raise it with Limits::source_bytes)", size(*.0))]
    SourceBytes(u64),
    /// [`Limits::value_bytes`].
    #[error("the value is too large: the limit is {} (raise it with Limits::value_bytes)", size(*.0))]
    ValueBytes(u64),
    /// [`Limits::value_depth`].
    #[error(
        "the value nests too deeply: the depth limit is {0} (raise it with Limits::value_depth)"
    )]
    ValueDepth(usize),
    /// [`Limits::tool_calls`].
    #[error("the limit on tool calls is {0} (raise it with Limits::tool_calls)")]
    ToolCalls(u64),
    /// Twice [`Limits::value_bytes`], for tools' results that a guest has not taken yet.
    #[error("the tool ran, but its result was dropped: the limit on results that wait is {} (await fewer at once, or raise it with Limits::value_bytes)", size(*.0))]
    WaitingResults(u64),
    /// [`PoolLimits::sessions`].
    #[error("the limit on live sessions is {0} (close one, or raise it with PoolLimits::sessions)")]
    Sessions(usize),
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).display().iec().to_string().replace(".0 ", " ")
}
