//! Empty operands. bashkit joins a path to the working directory, so `""` would name that folder.
//! For each command that can work on a folder, an empty path becomes [`NO_PATH`], which never exists.

/// Two invisible characters, so that a message shows it as `''`.
pub(super) const NO_PATH: &str = "\u{34f}\u{34f}";

/// How a command's arguments are laid out.
struct Syntax {
    names: &'static [&'static str],
    /// Its first operand is a pattern, unless `-e` or `-f` gives one.
    has_pattern: bool,
    /// Options whose value is not a path: the short ones, and the long ones.
    text_letters: &'static str,
    text_words: &'static [&'static str],
}

const PATHS_ONLY: Syntax =
    Syntax { names: &[], has_pattern: false, text_letters: "", text_words: &[] };

const COMMANDS: &[Syntax] = &[
    Syntax { names: &["cd", "pushd", "rmdir", "rm", "unlink", "ln"], ..PATHS_ONLY },
    Syntax { names: &["chmod", "file", "install", "readlink", "realpath", "sync"], ..PATHS_ONLY },
    Syntax { names: &["bunzip2", "bzcat", "bzip2", "gunzip", "gzip", "truncate"], ..PATHS_ONLY },
    Syntax { names: &["mkdir"], text_letters: "m", text_words: &["mode"], ..PATHS_ONLY },
    Syntax { names: &["zcat"], ..PATHS_ONLY },
    Syntax { names: &["cp", "mv"], text_letters: "S", text_words: &["suffix"], ..PATHS_ONLY },
    Syntax { names: &["touch"], text_letters: "d", text_words: &["date"], ..PATHS_ONLY },
    Syntax { names: &["stat"], text_letters: "c", text_words: &["format", "printf"], ..PATHS_ONLY },
    Syntax { names: &["du", "tar"], text_words: &["exclude"], ..PATHS_ONLY },
    Syntax { names: &["ls", "tree"], text_letters: "IP", text_words: &["ignore"], ..PATHS_ONLY },
    Syntax {
        names: &["diff"],
        text_letters: "Lx",
        text_words: &["exclude", "label"],
        ..PATHS_ONLY
    },
    Syntax {
        names: &["grep", "egrep", "fgrep"],
        has_pattern: true,
        text_letters: "ABCDdem",
        text_words: &["exclude", "exclude-dir", "group-separator", "include", "label", "regexp"],
    },
    Syntax {
        names: &["rg"],
        has_pattern: true,
        text_letters: "ABCMTdegjmrt",
        text_words: &["context-separator", "glob", "iglob", "regexp", "replace", "type"],
    },
];

/// Options of `env` and `make` that name a folder. Their other arguments are not paths.
const CHANGE_FOLDER: [&str; 3] = ["-C", "--chdir", "--directory"];
/// The unary operators of `test` that take a path.
pub(super) const FILE_TESTS: &str = "abcdefghkprsuwxGLNOS";

/// Puts [`NO_PATH`] for each empty path among the arguments of the command `name`.
pub(super) fn mark_empty(name: &str, args: &mut [String]) {
    if !args.iter().any(|arg| arg.is_empty() || arg.ends_with('=')) {
        return;
    }
    let syntax = COMMANDS.iter().find(|syntax| syntax.names.contains(&name));
    let paths = match (name, syntax) {
        (_, Some(syntax)) => syntax.paths(args),
        ("test" | "[", _) => (0..args.len()).filter(|&at| is_tested(args, at)).collect(),
        ("find", _) => searched(args),
        ("env" | "make", _) => (0..args.len()).filter(|&at| names_folder(args, at)).collect(),
        _ => return,
    };
    for at in paths {
        let lacks_value = args[at].starts_with("--") && args[at].ends_with('=');
        if args[at].is_empty() || lacks_value {
            args[at].push_str(NO_PATH);
        }
    }
}

impl Syntax {
    /// The places of the arguments that are paths, or options that may end in one.
    fn paths(&self, args: &[String]) -> Vec<usize> {
        let (mut paths, mut first_operand, mut past_options) = (Vec::new(), None, false);
        let mut needs_pattern = self.has_pattern;
        let mut args = args.iter().enumerate();
        while let Some((at, arg)) = args.next() {
            let mut takes_text = false;
            if past_options || arg.len() < 2 || !arg.starts_with('-') {
                first_operand.get_or_insert(at);
                paths.push(at);
            } else if let Some(long) = arg.strip_prefix("--") {
                let word = long.split('=').next().unwrap_or_default();
                past_options = long.is_empty();
                needs_pattern &= !["file", "files", "regexp"].contains(&word);
                takes_text = self.text_words.contains(&long);
                paths.extend((!self.text_words.contains(&word)).then_some(at));
            } else {
                let value_at = arg.find(|letter| self.text_letters.contains(letter));
                needs_pattern &=
                    !arg[..value_at.map_or(arg.len(), |at| at + 1)].contains(['e', 'f']);
                takes_text = value_at == Some(arg.len() - 1);
            }
            if takes_text {
                args.next();
            }
        }
        paths.retain(|&at| !needs_pattern || Some(at) != first_operand);
        paths
    }
}

fn before(args: &[String], at: usize) -> &str {
    at.checked_sub(1).map_or("", |before| &args[before])
}

fn is_tested(args: &[String], at: usize) -> bool {
    let compares_files = |word: &str| ["-nt", "-ot", "-ef"].contains(&word);
    let is_file_test = match before(args, at).strip_prefix('-') {
        // Anywhere else it means "and".
        Some("a") => at == 1 || (at == 2 && args[0] == "!"),
        Some(letter) => letter.len() == 1 && FILE_TESTS.contains(letter),
        None => false,
    };
    is_file_test
        || compares_files(before(args, at))
        || args.get(at + 1).is_some_and(|next| compares_files(next))
}

/// The starting points of `find`, and the files that it compares with.
fn searched(args: &[String]) -> Vec<usize> {
    let is_option = |arg: &String| ["-H", "-L", "-P", "--"].contains(&arg.as_str());
    let expression =
        args.iter().position(|arg| arg.starts_with(['-', '(', '!']) && !is_option(arg));
    let compares = ["-anewer", "-cnewer", "-newer", "-samefile"];
    (0..args.len())
        .filter(|&at| {
            expression.is_none_or(|start| at < start) || compares.contains(&before(args, at))
        })
        .collect()
}

fn names_folder(args: &[String], at: usize) -> bool {
    CHANGE_FOLDER.contains(&before(args, at))
        || args[at].strip_suffix('=').is_some_and(|option| CHANGE_FOLDER.contains(&option))
}

/// Whether the last name in `path`, as it is written, is `.` or `..`.
pub(super) fn ends_in_dots(path: &str) -> bool {
    matches!(path.trim_end_matches('/').rsplit('/').next(), Some("." | ".."))
}
