//! The bridge: every file operation and tool call of a guest passes through here.

mod descriptors;
mod dispatch;
mod entries;
mod files;
mod handles;
mod links;
mod open;
mod quota;
mod scope;
mod scratch;
mod walk;

pub use descriptors::raise_descriptor_limit;
pub use dispatch::Dispatch;
pub use files::Files;
pub use handles::Handle;
pub use scope::Scope;
pub(crate) use scratch::Scratch;
