//! Local time as glibc gives it, for interpreters with no C library that knows the guest's `TZ`.
//!
//! ```
//! use lang_python::local_time::{Zone, strftime};
//!
//! let tokyo = Zone::from_tz("Asia/Tokyo")?;
//! let time = tokyo.localtime(0).unwrap();
//! let mut text = Vec::new();
//! assert!(strftime(b"%-l:%M %P %Z", &time, &tokyo, &mut text, 100));
//! assert_eq!(text, b"9:00 am JST");
//! # Ok::<(), lang_python::local_time::ZoneFileError>(())
//! ```

mod calendar;
mod format;
#[cfg(test)]
mod tests;
mod zone;

pub use calendar::Tm;
pub use format::{MAX_DIRECTIVE_BYTES, format_first, strftime};
pub use zone::{Zone, ZoneFileError};
