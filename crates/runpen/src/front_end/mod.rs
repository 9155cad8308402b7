//! What this repository's front ends share with the agent layer. It is no promise to others.

mod files;
mod pending;
mod render;
mod report;
mod settings;

use std::path::Path;

pub use files::{DEFAULT_READ_BYTES, is_mounted, write_with_folders};
pub use pending::{changes, diff, discard};
pub use render::{Deadline, as_json, render};
pub use report::{ChangeEntry, Report};
use runtime_core::fs::Overlay;
use runtime_core::{Error, EvalError, EvalResult, Workspace};
pub use settings::{mode_named, parse_size, syntax_named, with_limit};

/// The workspace's overlays, with their guest paths.
pub fn overlays(workspace: &Workspace) -> impl Iterator<Item = (&Path, &Overlay)> {
    workspace.mounts().iter().filter_map(|point| Some((&*point.path, point.overlay()?)))
}

/// With several overlays, a comment names the mount that each patch's paths are in.
pub fn join_patches(mut patches: Vec<(&Path, String)>) -> String {
    if patches.len() == 1 {
        return patches.remove(0).1;
    }
    patches.retain(|(_, patch)| !patch.is_empty());
    patches.into_iter().flat_map(|(mount, patch)| [format!("# in {mount:?}\n"), patch]).collect()
}

/// Whether a call failed for want of a file, in a workspace that has no mount.
pub fn missed_a_mount(workspace: &Workspace, exit_code: i32, stderr: &str) -> bool {
    exit_code != 0
        && workspace.mounts().is_empty()
        && ["No such file or directory", "ENOENT"].iter().any(|sign| stderr.contains(sign))
}

/// An evaluation as it would have ended in a session, where what a guest does wrong is a result.
///
/// # Errors
///
/// If nothing ran.
pub fn as_result(evaluated: Result<EvalResult, EvalError>) -> Result<EvalResult, Error> {
    let EvalError { transcript, cause, message, .. } = match evaluated {
        Ok(result) => return Ok(result),
        Err(error) => error,
    };
    let Some(transcript) = transcript else {
        return Err(cause.map_or(Error::Invalid(message), |cause| *cause));
    };
    let mut result = EvalResult::from(*transcript);
    result.exit_requested = message == format!("exited with code {}", result.exit_code);
    result.error = Some(message);
    Ok(result)
}
