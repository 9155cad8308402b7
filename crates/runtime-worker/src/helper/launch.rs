//! The command line that starts a helper.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{PROGRAM, Role, SWITCH};
use crate::sys::process::{is_in_executable, is_privileged};

const OWN_EXECUTABLE: &str = "/proc/self/exe";

impl Role {
    /// A command that starts this helper, which lacks only its standard streams. `constructor` is the
    /// one that claims the role, and `program` overrides [`set_program`](super::set_program).
    ///
    /// # Errors
    ///
    /// If no program was named, and runpen is in a library that cannot be preloaded.
    pub fn command(
        &self,
        constructor: extern "C" fn(),
        program: Option<&Path>,
    ) -> io::Result<Command> {
        let named = program.or(PROGRAM.get().map(PathBuf::as_path));
        let mut command = match named {
            Some(name) if name.parent() == Some("".as_ref()) => Command::new(name),
            Some(path) => Command::new(std::path::absolute(path)?),
            None => Command::new(OWN_EXECUTABLE),
        };
        let host = std::process::id().to_string();
        command.args([SWITCH, self.name, &self.protocol_text(), &host]);
        command.arg0(format!("runpen-{}", self.name)).env_clear().current_dir("/");
        if named.is_none() && !is_in_executable(constructor) {
            preload(&mut command, &file_mapped_at(constructor as usize)?)?;
        }
        Ok(command)
    }
}

/// The loader skips a library that it cannot preload, and the host's `main` would then run a second
/// time. So each reason for that is an error here.
fn preload(command: &mut Command, library: &Path) -> io::Result<()> {
    let refuse = |reason: &str| {
        Err(io::Error::other(format!(
            "runpen is in the library {}, {reason}; name a program with `set_helper_program`",
            library.display()
        )))
    };
    let (Some(folder), Some(name)) = (library.parent(), library.file_name()) else {
        return refuse("which is not a file");
    };
    if is_privileged() {
        return refuse("which a set-user-ID program cannot preload");
    }
    if std::fs::File::open(library).is_err() {
        return refuse("which has been removed or replaced since it was loaded");
    }
    if name.as_bytes().iter().any(|byte| b" :$".contains(byte)) {
        return refuse("whose name the loader would misread");
    }
    // `LD_PRELOAD` has no quoting, so the folder's name is kept out of it.
    command.current_dir(folder).env("LD_PRELOAD", Path::new(".").join(name));
    command.envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
    Ok(())
}

/// The loader knows a library only by the name that it was opened with, which may be relative.
fn file_mapped_at(address: usize) -> io::Result<PathBuf> {
    let maps = std::fs::read("/proc/self/maps")?;
    let found = maps.split(|byte| *byte == b'\n').find_map(|line| file_of_mapping(line, address));
    found.ok_or_else(|| io::Error::other("runpen's code is not mapped from a file"))
}

/// A line is the range of addresses, four more fields, and the path.
fn file_of_mapping(line: &[u8], address: usize) -> Option<PathBuf> {
    let mut fields = line.splitn(6, |byte| *byte == b' ');
    let (start, end) = str::from_utf8(fields.next()?).ok()?.split_once('-')?;
    let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
    let path = fields.nth(4)?.trim_ascii_start();
    (range.contains(&address) && path.starts_with(b"/")).then(|| OsStr::from_bytes(path).into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_mapping_gives_its_whole_path(path in "/[ -~é]{0,40}", address in 0..0x4000usize) {
            let line = format!("1000-3000 r-xp 00000000 08:01 42      {path}");
            let expected = (0x1000..0x3000).contains(&address).then(|| PathBuf::from(&path));
            prop_assert_eq!(file_of_mapping(line.as_bytes(), address), expected);
        }
    }

    #[test]
    fn a_library_that_is_gone_is_refused() {
        let error = preload(&mut Command::new("x"), "/no/lib.so (deleted)".as_ref()).unwrap_err();
        assert!(error.to_string().contains("removed or replaced"), "{error}");
    }
}
