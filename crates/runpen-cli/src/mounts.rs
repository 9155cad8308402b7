//! `--mount`, and finding a host file among the mounts.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use runpen::fs::{Mode, MountPoint};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct MountSpec {
    pub(crate) host: PathBuf,
    pub(crate) guest: PathBuf,
    pub(crate) mode: Mode,
}

impl MountSpec {
    /// Reads from the right, so that the host's path may hold colons.
    pub(crate) fn parse(text: OsString) -> Result<Self, String> {
        let (rest, last) =
            split_last(text.as_bytes()).ok_or("expected HOST:GUEST, such as ./data:/w")?;
        let (mode, paths) = match (last, split_last(rest)) {
            ([b'/', ..], _) => (Mode::ReadOnly, (rest, last)),
            (b"ro", Some(paths)) => (Mode::ReadOnly, paths),
            (b"overlay", Some(paths)) => (Mode::Overlay, paths),
            (b"rw", Some(paths)) => (Mode::ReadWrite, paths),
            (_, Some((_, [b'/', ..]))) => {
                return Err(format!(
                    "unknown mode '{}': expected ro, rw or overlay",
                    last.escape_ascii()
                ));
            }
            _ => (Mode::ReadOnly, (rest, last)),
        };
        match paths {
            ([], _) => Err("the host folder is missing before the colon".into()),
            (host, guest @ [b'/', ..]) => Ok(Self {
                host: OsStr::from_bytes(host).into(),
                guest: OsStr::from_bytes(guest).into(),
                mode,
            }),
            _ => Err("the guest path must start with /".into()),
        }
    }
}

fn split_last(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = text.iter().rposition(|&byte| byte == b':')?;
    Some((&text[..colon], &text[colon + 1..]))
}

/// Where the guest sees the host's `file`, if a mount holds it and no other mount hides it.
pub(crate) fn guest_path(
    file: &Path,
    specs: &[MountSpec],
    mounts: &[MountPoint],
) -> Option<PathBuf> {
    let file = file.canonicalize().ok()?;
    specs.iter().zip(mounts).find_map(|(spec, point)| {
        let path = point.path.join(file.strip_prefix(spec.host.canonicalize().ok()?).ok()?);
        let hides = |other: &MountPoint| {
            path.starts_with(&other.path) && !point.path.starts_with(&other.path)
        };
        (!mounts.iter().any(hides)).then_some(path)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_host_path_survives(host in "(:|/|rw|é| |a){1,8}", guest in "(/[a-z ]{0,3}){1,3}", suffix in 0..3usize) {
            let (suffix, mode) = [("", Mode::ReadOnly), (":ro", Mode::ReadOnly), (":rw", Mode::ReadWrite)][suffix];
            let parsed = MountSpec::parse(format!("{host}:{guest}{suffix}").into());
            prop_assert_eq!(parsed, Ok(MountSpec { host: host.into(), guest: guest.into(), mode }));
        }
    }
}
