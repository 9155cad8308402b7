//! `runpen._native`: translates between the Python package in `python/runpen` and the library.
//!
//! No thread of this module ever takes the GIL, so none can deadlock with Python or run into its
//! exit. A [`Call`](call::Call) instead hands each [`Request`](mailbox::Request) for a tool, a hook
//! or output to the Python code that waits for it.

mod arguments;
mod call;
mod ended;
mod errors;
mod files;
mod inbox;
mod mailbox;
mod options;
mod runtime;
mod servers;
mod values;
mod workspace;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<call::Call>()?;
    module.add_class::<ended::Ended>()?;
    module.add_class::<inbox::Inbox>()?;
    module.add_class::<mailbox::Request>()?;
    module.add_class::<servers::Servers>()?;
    module.add_class::<workspace::Workspace>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    runtime::pause_at_forks(module)
}

/// Runs the `runpen` command, and exits.
#[pyfunction]
fn run_command(py: Python<'_>, args: Vec<Vec<u8>>) {
    let exit_code = py.detach(|| runpen_cli::main(args.into_iter().map(OsString::from_vec)));
    std::process::exit(exit_code);
}
