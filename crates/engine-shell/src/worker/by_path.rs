//! `/usr/bin/env` and the like: a command can be run by its usual path, unless a file is there.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use super::refused::is_fake;
use super::settings::LEFT_OUT;

const FOLDERS: [&str; 3] = ["/bin", "/usr/bin", "/usr/local/bin"];

/// The script that stands for the command at `path`. bashkit knows it by its first two lines.
pub(super) fn stub(path: &Path, captures: &[String]) -> Option<String> {
    static BUILT_IN: LazyLock<HashSet<String>> =
        LazyLock::new(|| bashkit::Bash::new().builtin_names().into_iter().collect());
    let folder = path.parent()?.to_str()?;
    let name = path.file_name()?.to_str().filter(|_| FOLDERS.contains(&folder))?;
    let known = captures.iter().any(|word| word == name)
        || ["bash", "sh"].contains(&name)
        || (BUILT_IN.contains(name) && !LEFT_OUT.contains(&name) && !is_fake(name));
    known.then(|| format!("#!/bin/sh\n# bashkit builtin: {name}\nexec {name} \"$@\"\n"))
}
