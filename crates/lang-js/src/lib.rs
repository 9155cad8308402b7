//! What runpen's JavaScript engines share: modules, TypeScript, evaluation and Node's interface.
//!
//! Most of it is JavaScript, in the `js` folder. `js/driver` does evaluation, sessions, values,
//! tools and stack traces, and runs on real Node too; the rest imitates Node. An engine runs
//! [`BOOT`] with the `native` object that `js/globals.d.ts` describes, answers its `call` with
//! [`serve`], implements [`Realm`], and hands its jobs to [`execute`].
//!
//! ```
//! use lang_js::{Goal, transform};
//!
//! let lowered = transform("const n: number = await f(); n + 1", Goal::Eval, true, &[]).unwrap();
//! assert_eq!(lowered["waits"].as_bool(), Some(true));
//! assert!(lowered["code"].as_str().unwrap().contains("return n + 1"));
//! ```

mod drive;
mod host;
mod services;
mod transform;

pub use drive::{Entry, Realm, Unwound, descriptor, execute, rehearse};
use include_dir::{Dir, include_dir};
pub use services::{Thrown, allocation_failed, serve};
// For runpen's own engines, and no promise.
#[doc(hidden)]
pub use transform::{Edits, too_deep};
pub use transform::{Goal, Stripped, SyntaxError, strip_types, transform};

/// The body of a function of `native`. It returns a `require` for the files of [`library`], of
/// which `main` has the functions that [`Entry`] names, `raise`, `track` and `prepareStack`.
pub const BOOT: &str = include_str!("../js/boot.js");

/// The largest integer that a JavaScript number holds exactly. One beyond it crosses as a BigInt.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// One of the driver's files, by a path such as `driver/values.js`.
pub fn library(path: &str) -> Option<&'static str> {
    static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js");
    FILES.get_file(path)?.contents_utf8()
}

/// A JavaScript number as it crosses to the host: an integer where that loses nothing.
pub fn number_value(number: f64) -> runtime_core::Value {
    let integer = number as i64;
    let exact = (integer as f64).to_bits() == number.to_bits();
    if exact && integer.unsigned_abs() <= MAX_SAFE_INTEGER { integer.into() } else { number.into() }
}

/// How many levels of arrays and objects an engine converts. The driver has already refused a
/// guest's value that nests deeper, and wraps one in two levels at most.
pub fn conversion_depth() -> usize {
    host::host().limits().value_depth.saturating_add(2)
}
