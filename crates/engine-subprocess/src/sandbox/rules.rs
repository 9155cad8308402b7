//! What Landlock lets a guest do with files.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
};
use rustix::fs::{Mode, OFlags};

use super::view::{DEVICES, same_folder};
use crate::plan::{Kind, Plan};

/// The first Landlock that governs connecting to a socket in the tree of files.
pub(super) const GOVERNS_SOCKETS: i64 = 9;
const NEWEST: ABI = ABI::V9;

type Rule = (OwnedFd, BitFlags<AccessFs>);

/// All that a guest may do in a folder that nobody else uses.
fn own() -> BitFlags<AccessFs> {
    AccessFs::from_all(NEWEST) & !(AccessFs::MakeChar | AccessFs::MakeBlock)
}

/// Landlock cannot see where a link points, so on the host's folders a guest makes none.
fn shared() -> BitFlags<AccessFs> {
    own() & !(AccessFs::MakeSym | AccessFs::MakeFifo | AccessFs::MakeSock | AccessFs::ResolveUnix)
}

fn open(path: impl AsRef<Path>) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path.as_ref(), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?)
}

/// For a guest with a root of its own, where the mounts say what is read-only. A rule covers the
/// mounts below its folder too.
pub(super) fn inside_view(plan: &Plan) -> io::Result<OwnedFd> {
    let own_folders = plan.view.iter().filter(|entry| entry.kind == Kind::OwnFolder);
    let own_folders = own_folders.map(|entry| &*entry.guest);
    let mut rules = Vec::new();
    for folder in ["/", "/tmp", "/dev"].map(Path::new).into_iter().chain(own_folders) {
        let mut below = plan.view.iter().filter(|entry| entry.guest.starts_with(folder));
        let holds_hosts =
            below.any(|entry| entry.identity.is_some() && entry.kind != Kind::OwnFolder);
        let access = match (holds_hosts, folder == Path::new("/")) {
            (true, _) => shared(),
            (false, true) => own() & !AccessFs::ResolveUnix,
            (false, false) => own(),
        };
        rules.push((open(folder)?, access));
    }
    ruleset(rules)
}

/// For a guest in the host's own tree.
pub(super) fn on_host(plan: &Plan, guest_files: &Path, scratch: &Path) -> io::Result<OwnedFd> {
    let read = AccessFs::from_read(NEWEST);
    let mut rules = vec![(open(guest_files)?, read), (open(scratch)?, own())];
    for device in DEVICES {
        rules.push((open(device)?, AccessFs::ReadFile | AccessFs::WriteFile));
    }
    for entry in &plan.view {
        let access = match entry.kind {
            Kind::Link => continue,
            Kind::File => AccessFs::ReadFile | AccessFs::Execute,
            Kind::Folder => read,
            Kind::WritableFolder => shared(),
            Kind::OwnFolder => own(),
        };
        rules.push((same_folder(entry, open(&entry.source)?)?, access));
    }
    ruleset(rules)
}

/// Rights that the kernel does not know are left out; the fork server has checked for those it needs.
fn ruleset(rules: Vec<Rule>) -> io::Result<OwnedFd> {
    let build = || {
        let handled = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?;
        let created = handled.scope(Scope::from_all(NEWEST))?.create()?;
        let mut rules = rules.into_iter().map(|(path, access)| PathBeneath::new(path, access));
        rules.try_fold(created, RulesetCreatedAttr::add_rule)
    };
    Option::from(build().map_err(io::Error::other)?).ok_or(io::Error::other("Landlock is off"))
}
