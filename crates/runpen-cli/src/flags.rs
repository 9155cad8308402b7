//! The command's names for the library's settings.

use runpen::Wording;

pub(crate) const FLAGS: Wording = Wording::new(&[
    ("Limits::timeout", "--timeout"),
    ("Limits::memory", "--memory"),
    ("Limits::output", "--max-output"),
    ("Settings::unconfined", "--unconfined"),
    ("the subprocess engine", "the subprocess engine (--engine subprocess)"),
]);
