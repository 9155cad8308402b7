//! Who makes a change, so that the work of a call that was cut off can be told from the rest.

use std::any::Any;
use std::sync::{Arc, OnceLock, Weak};

use crate::fs::FsResult;

/// The guests of one scope, as an overlay knows them.
pub(crate) trait Author: Send + Sync {
    /// The call that is running, or that ran last. `None` is the host, whose every write is whole.
    fn call(&self) -> Option<Call>;

    fn identity(&self) -> Identity;

    /// Fails unless the limit on memory has room for this many more bytes.
    fn check_room(&self, bytes: u64) -> FsResult<()>;
}

/// Tells one author from another, and does not keep it alive.
#[derive(Clone)]
pub(crate) struct Identity(pub(crate) Weak<dyn Any + Send + Sync>);

impl Identity {
    pub(super) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

/// One run, or one call of a session. Clones are the same call.
#[derive(Clone, Default)]
pub(crate) struct Call(Arc<OnceLock<Ending>>);

#[derive(PartialEq, Eq)]
enum Ending {
    Finished,
    CutOff,
}

impl Call {
    pub(crate) fn is_running(&self) -> bool {
        self.0.get().is_none()
    }

    pub(super) fn has_finished(&self) -> bool {
        self.0.get() == Some(&Ending::Finished)
    }

    pub(super) fn was_cut_off(&self) -> bool {
        self.0.get() == Some(&Ending::CutOff)
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Held while a call runs. Dropping it without [`Self::finish`] marks the call as cut off.
#[derive(Default)]
pub(crate) struct RunningCall(Call);

impl RunningCall {
    pub(crate) fn call(&self) -> Call {
        self.0.clone()
    }

    /// The guest came to its end by itself, whatever its exit code.
    pub(crate) fn finish(self) {
        self.0.0.get_or_init(|| Ending::Finished);
    }
}

impl Drop for RunningCall {
    fn drop(&mut self) {
        self.0.0.get_or_init(|| Ending::CutOff);
    }
}
