//! Recognising that bashkit stopped at one of its own caps, or at something that it lacks. It tells
//! of these only on standard error, at times with exit code 0.

use std::io;

use super::halt::halt;

/// Commands, and parts of what they say.
const SIGNS: &[(&[&str], &[&str])] = &[
    (
        &["awk"],
        &[") exceeded", "(max ", "too many output redirection", "exceeds maximum (", "(|&)"],
    ),
    (&["awk", "grep", "sed"], &["egular expression too big"]),
    (&["sed"], &["loop limit (", "exceeds max depth", "is not available: Bashkit"]),
    (&["jq", "yq"], &["size limit (", "nesting too deep (", "input too large", "(max "]),
    (&["yq"], &["limit exceeded (", " not supported", "unsupported format"]),
    (&["find"], &["output size limit exceeded"]),
    (&["history", "numfmt", "seq"], &["exceeded; output truncated"]),
    (&["numfmt"], &["too large: "]),
    (&["expand", "unexpand"], &["exceeds byte limit"]),
    (&["nl", "od"], &["exceeds maximum"]),
    (&["printf"], &["exceeds limit 10000"]),
    (&["tr"], &["expansion too large"]),
    (&["shuf", "tree"], &["output too large", "too many entries"]),
    (&["rg"], &["(output capped)", "decompression ", "ignore file ", "too many ignore rules"]),
    (&["bunzip2", "bzcat", "bzip2", "gunzip", "gzip", "tar"], &["(zip bomb protection)"]),
    (&["tar"], &["link skipped", "invalid option", "unrecognized option"]),
    (&["iconv"], &["unsupported "]),
    (&["rand"], &[" byte limit"]),
    (&["truncate"], &["exceeds VFS limit"]),
    (&["dd", "factor"], &["(bashkit "]),
    (&["ls", "od", "shuf", "stat", "truncate"], &[" in bashkit"]),
    (&["bash", "sh", "source", "bashkit"], &["nesting depth exceeded", "source depth exceeded"]),
    (&["resource limit exceeded"], &["maximum "]),
];

/// What `rg` prints in place of a long replacement.
const RG_MARKER: &str = "[rg: replacement output capped at 1048576 bytes]";

/// Halts the line if `stderr` tells of a cap.
pub(super) fn check(stderr: &[u8]) -> io::Result<()> {
    match String::from_utf8_lossy(stderr).lines().find(|line| tells_of_a_cap(line)) {
        Some(line) => Err(cut_short(line.trim_end_matches("; output may be truncated"))),
        None => Ok(()),
    }
}

/// The same for the standard output of the command `name`.
pub(super) fn check_output(name: &str, stdout: &[u8]) -> io::Result<()> {
    if name == "rg" && String::from_utf8_lossy(stdout).contains(RG_MARKER) {
        return Err(cut_short("rg: a replacement is longer than 1 MiB"));
    }
    Ok(())
}

pub(super) fn cut_short(complaint: &str) -> io::Error {
    halt(format!("{complaint} (a limit of this shell: use python3)"))
}

fn tells_of_a_cap(line: &str) -> bool {
    // The shell may put `NAME: line N: ` first.
    let located = line.split_once(": line ").and_then(|(_, rest)| rest.split_once(": "));
    [line].into_iter().chain(located.map(|(_, rest)| rest)).any(|line| {
        line.split_once(": ").is_some_and(|(command, message)| {
            SIGNS.iter().any(|(commands, signs)| {
                commands.contains(&command) && signs.iter().any(|sign| message.contains(sign))
            })
        })
    })
}
