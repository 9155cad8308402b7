//! Which confinement the kernel allows, and entering its namespaces.

use std::{fs, io};

use libc::{CLONE_NEWIPC, CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER, CLONE_NEWUTS};
use runtime_worker::helper::exit;
use rustix::process::WaitOptions;

use super::view;
use crate::plan::Setup;
use crate::settings::Confinement;
use crate::sys;

/// The first Landlock that lets files move between folders, and the first that scopes signals.
const LANDLOCK_WITH_NAMESPACES: i64 = 2;
const LANDLOCK_ALONE: i64 = 6;

/// The strongest confinement that works here.
pub(super) fn choose(setup: &Setup, owner: (u32, u32)) -> io::Result<Confinement> {
    let landlock = sys::landlock_version();
    if !setup.confined {
        return Ok(Confinement::Unconfined);
    }
    if setup.namespaces && landlock >= LANDLOCK_WITH_NAMESPACES {
        let root = (owner.0 == 0).then_some(Confinement::Root);
        let mut candidates = root.into_iter().chain([Confinement::UserNamespaces]);
        if let Some(found) = candidates.find(|&candidate| works(candidate, owner)) {
            return Ok(found);
        }
    }
    if landlock >= LANDLOCK_ALONE {
        return Ok(Confinement::Landlock);
    }
    Err(io::Error::other(format!(
        "this kernel cannot confine a host interpreter: that needs namespaces and Landlock \
         {LANDLOCK_WITH_NAMESPACES} (Linux 5.19), or Landlock {LANDLOCK_ALONE} (Linux 6.12), and it \
         has Landlock {landlock}. To run without confinement, use Settings::unconfined"
    )))
}

/// Tries what a supervisor will do. A container may allow a namespace and then refuse its mounts.
fn works(confinement: Confinement, owner: (u32, u32)) -> bool {
    let succeeds = |namespaces, attempt: &dyn Fn() -> bool| match sys::fork(namespaces) {
        Ok(None) => exit((!attempt()).into()),
        Ok(child) => matches!(
            rustix::process::waitpid(child, WaitOptions::empty()),
            Ok(Some((_, status))) if status.exit_status() == Some(0)
        ),
        Err(_) => false,
    };
    let as_supervisor = || map_guest_user(confinement, owner).is_ok() && view::probe().is_ok();
    succeeds(0, &|| {
        isolate(confinement, owner).is_ok()
            && succeeds(namespaces_of_guest(confinement), &as_supervisor)
    })
}

/// Enters the namespaces that a pool's guests share. The network one has no interface that is up.
pub(super) fn isolate(confinement: Confinement, owner: (u32, u32)) -> io::Result<()> {
    match confinement {
        Confinement::Root => sys::unshare(CLONE_NEWNET),
        Confinement::UserNamespaces => {
            sys::unshare(CLONE_NEWUSER | CLONE_NEWNET)?;
            map_user((0, 0), owner)
        }
        Confinement::Landlock | Confinement::Unconfined => Ok(()),
    }
}

pub(super) fn namespaces_of_guest(confinement: Confinement) -> libc::c_int {
    let each = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
    match confinement {
        Confinement::Root => each,
        // The kernel counts a user's processes for each user namespace.
        Confinement::UserNamespaces => each | CLONE_NEWUSER,
        Confinement::Landlock | Confinement::Unconfined => 0,
    }
}

pub(super) fn map_guest_user(confinement: Confinement, owner: (u32, u32)) -> io::Result<()> {
    if confinement == Confinement::UserNamespaces { map_user(owner, (0, 0)) } else { Ok(()) }
}

fn map_user(inside: (u32, u32), outside: (u32, u32)) -> io::Result<()> {
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{} {} 1", inside.0, outside.0))?;
    fs::write("/proc/self/gid_map", format!("{} {} 1", inside.1, outside.1))
}
