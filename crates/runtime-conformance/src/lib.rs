//! The behaviour suite that every runpen engine passes.
//!
//! The cases are ordinary source files, embedded in this crate. An engine gets those of its
//! language whose needs its capabilities meet.
//!
//! ```
//! use runtime_conformance::{Report, Subject};
//! use runtime_core::LanguageRuntime;
//! use std::sync::Arc;
//!
//! async fn conforms(make: fn() -> Arc<dyn LanguageRuntime>) -> Report {
//!     let subject = Subject::new(make).gap("run/atexit.py", "the interpreter has no atexit");
//!     runtime_conformance::run(&[subject], "").await
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! // A run in which no engine was tested fails.
//! assert!(!runtime_conformance::run(&[], "").await.passed());
//! # }
//! ```

mod case;
mod check;
mod fixture;
mod perform;
mod report;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use report::Report;
use report::Verdict;
use runtime_core::LanguageRuntime;

/// An engine to test.
pub struct Subject {
    make: Box<dyn Fn() -> Arc<dyn LanguageRuntime> + Send + Sync>,
    gaps: BTreeMap<String, String>,
}

runtime_core::opaque_debug!(Subject);

impl Subject {
    /// `make` gives a new runtime each time, all on one pool.
    pub fn new(make: impl Fn() -> Arc<dyn LanguageRuntime> + Send + Sync + 'static) -> Self {
        Self { make: Box::new(make), gaps: BTreeMap::new() }
    }

    /// Lists a case that the engine is known to fail, and why. If it passes, that is an error.
    #[must_use]
    pub fn gap(mut self, case: impl Into<String>, reason: impl Into<String>) -> Self {
        self.gaps.insert(case.into(), reason.into());
        self
    }
}

/// Runs each subject through its cases whose name holds `filter`.
pub async fn run(subjects: &[Subject], filter: &str) -> Report {
    let mut report = Report::default();
    let cases = case::all();
    for subject in subjects {
        let runtime = (subject.make)();
        let mut gaps = subject.gaps.clone();
        gaps.retain(|name, _| name.contains(filter));
        for (name, case) in cases.iter().filter(|(name, _)| name.contains(filter)) {
            let ran = match case {
                Ok(case) if case.applies_to(&*runtime) => perform::case(case, subject).await,
                Ok(_) => continue,
                Err(malformed) => Err(malformed.clone()),
            };
            let verdict = match (ran, gaps.remove(name)) {
                (Ok(()), None) => Verdict::Passed,
                (Ok(()), Some(_)) => Verdict::Failed("it passes, but is listed as a gap".into()),
                (Err(_), Some(reason)) => Verdict::Gap(reason),
                (Err(failure), None) => Verdict::Failed(failure),
            };
            report.add(&*runtime, name, verdict);
        }
        for name in gaps.keys() {
            report.add(
                &*runtime,
                name,
                Verdict::Failed("it is listed as a gap, but is no case of this engine".into()),
            );
        }
    }
    report
}
