//! What each supervisor inherits from the fork server.

use std::os::fd::OwnedFd;

use crate::plan::Setup;
use crate::settings::Confinement;

/// The fork server's state.
pub(super) struct ForkServer {
    pub(super) confinement: Confinement,
    pub(super) setup: Setup,
    /// The user and group that started it.
    pub(super) owner: (u32, u32),
    pub(super) filters: Vec<seccompiler::BpfProgram>,
    /// The socket of the Python template.
    pub(super) template: Option<OwnedFd>,
}
