//! What runpen's Python engines share: the guest-side driver, and local time.
//!
//! An engine supplies a module `_runpen` (see `python/_runpen.pyi`), makes [`DRIVER`] importable,
//! and calls `_runpen_driver.boot(..)` once. Then `_runpen_driver.main(job)` takes each
//! `Job::into_value` and returns what `Reply::from_value` reads.
//!
//! ```
//! let package = &lang_python::DRIVER[0];
//! assert_eq!(package.name, "_runpen_driver");
//! assert!(package.file_name().starts_with("<runpen"));
//! ```

pub mod local_time;
#[cfg(feature = "marshal")]
pub mod marshal;

/// One guest-side Python module.
#[derive(Debug, Clone, Copy)]
pub struct Module {
    /// Its dotted name.
    pub name: &'static str,
    /// Its source.
    pub source: &'static str,
}

impl Module {
    /// The file name to compile it under. Frames of such files are left out of tracebacks.
    pub fn file_name(&self) -> String {
        format!("<runpen {}>", self.name)
    }
}

macro_rules! driver {
    ($($name:literal),*) => {
        &[
            Module { name: "_runpen_driver", source: include_str!("../python/_runpen_driver/__init__.py") },
            $(Module {
                name: concat!("_runpen_driver.", $name),
                source: include_str!(concat!("../python/_runpen_driver/", $name, ".py")),
            }),*
        ]
    };
}

/// The driver: the package first, then its modules.
pub const DRIVER: &[Module] = driver![
    "evaluate",
    "event_loop",
    "execute",
    "failures",
    "figures",
    "home",
    "preloaded",
    "program",
    "quick_print",
    "shutdown",
    "thread_pool",
    "time_zone",
    "tool_calls",
    "tools",
    "values"
];

/// Switches that ask for what the driver does anyway: no buffering, no bytecode files, no banner.
pub const IDLE_SWITCHES: &[&str] = &["-u", "-B", "-q"];
