//! Starts helper processes: a pool's template, and the fork server of `engine-subprocess`.
//!
//! A helper is the host's own executable, started again with an empty environment. A constructor
//! takes over before `main`. Where runpen is in a shared library, such as a Python extension module,
//! the loader is told to preload that library, so its constructor takes over in the same way.

mod launch;
mod per_process;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use rustix::process::Pid;

#[doc(hidden)]
pub use self::per_process::{Owner, PerProcess, fork_count};
#[doc(hidden)]
pub use crate::sys::process::{close_other_descriptors, exit};

/// A helper's arguments are this, its role, the protocol's hash and the host's process id.
const SWITCH: &str = "--runpen-helper";

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Names the executable that helper processes are started from, in place of the host's own.
///
/// It must link the same release of the engines in use, as the `runpen` command does. A host needs
/// this only if it cannot be started again: for example, it is set-user-ID, or another library's
/// constructor does work that must not be repeated. Call it before the first run.
///
/// # Errors
///
/// If one has been named already. The error holds that one.
pub fn set_program(program: impl Into<PathBuf>) -> Result<(), ProgramAlreadySet> {
    let mut program = Some(program.into());
    let set = PROGRAM.get_or_init(|| program.take().unwrap_or_default());
    match program {
        Some(_) => Err(ProgramAlreadySet(set.clone())),
        None => Ok(()),
    }
}

/// The error of [`set_program`].
#[derive(Debug, thiserror::Error)]
#[error("the helper program is already set, to {}", .0.display())]
pub struct ProgramAlreadySet(PathBuf);

/// One kind of helper.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Role {
    /// Unique among the roles that one executable links.
    pub name: &'static str,
    /// A hash of the source that defines what it and the host say to each other.
    pub protocol: u64,
}

impl Role {
    /// The host's process id, if this process was started in this role. A constructor calls this.
    ///
    /// # Errors
    ///
    /// If it was, by a host that speaks another protocol.
    pub fn claim(&self) -> Result<Option<Pid>, String> {
        let arguments = arguments();
        let [_, switch, name, protocol, host] = &arguments[..] else { return Ok(None) };
        if switch != SWITCH || name != self.name {
            return Ok(None);
        }
        if *protocol != *self.protocol_text() {
            return Err(format!(
                "it is from another build of runpen: its protocol is {}, and the host's is {}",
                self.protocol_text(),
                protocol.display()
            ));
        }
        let host = host.to_str().and_then(|id| id.parse::<u32>().ok());
        let host = host.and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let host = host.ok_or("it was given no host")?;
        std::env::set_current_dir("/").map_err(|error| error.to_string())?;
        crate::sys::process::clear_environment();
        Ok(Some(host))
    }

    fn protocol_text(&self) -> String {
        format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), self.protocol)
    }
}

/// Before `main`, only glibc has told Rust the arguments.
fn arguments() -> Vec<OsString> {
    if cfg!(target_env = "gnu") {
        return std::env::args_os().take(6).collect();
    }
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let words = line.strip_suffix(&[0]).unwrap_or_default().split(|byte| *byte == 0);
    words.map(|word| OsString::from_vec(word.into())).collect()
}

/// Defines the static `$name`, which has the loader call `$function` once, before `main`.
#[doc(hidden)]
#[macro_export]
macro_rules! constructor {
    ($visibility:vis static $name:ident = $function:path) => {
        #[allow(unsafe_code)]
        #[used]
        #[unsafe(link_section = ".init_array")]
        $visibility static $name: extern "C" fn() = $function;
    };
}
