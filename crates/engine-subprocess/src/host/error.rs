//! The engine's name, and its errors.

use runtime_core::Error;

pub(super) const NAME: &str = "subprocess";

pub(super) fn failed(reason: impl std::fmt::Display) -> Error {
    Error::Engine { engine: NAME.into(), reason: reason.to_string() }
}
