//! The command's names for the library's settings.

use runpen::Wording;

pub(crate) const FLAGS: Wording = Wording::new(&[
    ("Limits::timeout", "--timeout"),
    ("Limits::memory", "--memory"),
    ("Limits::output", "--max-output"),
    (
        "Config::preload and Config::unconfined need the subprocess engine",
        "--preload and --unconfined need --engine subprocess",
    ),
    ("Settings::unconfined", "--unconfined"),
    ("the subprocess engine", "the subprocess engine (--engine subprocess)"),
]);
