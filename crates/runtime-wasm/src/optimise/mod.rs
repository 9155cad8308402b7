//! Rewrites a linked module's code: to be faster, and so that the host can stop it.

mod code;
mod editable;
mod guided;
mod layout;
mod long_copies;
mod meter;
mod offsets;
mod passes;
mod profile;

use std::fmt;

use editable::Editable;
pub use passes::Passes;
pub(crate) use profile::COUNTERS;
pub use profile::Profile;
use wasmtime::Result;
use wasmtime::error::Context;

use crate::link::Linked;
use crate::verify::verify_metering;

/// A linked module on its way to being compiled.
#[derive(Clone)]
pub struct Program<'a> {
    module: Editable<'a>,
    /// How often each function was called in training, if functions are to be ordered by that.
    calls: Vec<u32>,
}

impl<'a> Program<'a> {
    /// Reads the linked module's code.
    ///
    /// # Errors
    ///
    /// If the module is not valid, as when an import's type is not that of its definition, or a
    /// function has several results.
    pub fn parse(linked: &'a Linked) -> Result<Self> {
        let module = Editable::parse(linked.module()).context("in the linked module")?;
        Ok(Self { module, calls: Vec::new() })
    }

    /// A module that counts its branches and calls, for
    /// [`Boot::start_profiling`](crate::Boot::start_profiling). It is not metered.
    ///
    /// # Errors
    ///
    /// If the program has more than 2^21 branches, calls and blocks.
    pub fn instrumented(&self) -> Result<Vec<u8>> {
        let mut module = self.module.clone();
        profile::instrument(&mut module)?;
        layout::encode(&module, &[], true)
    }

    /// Runs `passes`, guided by a profile of this program as it is now. With [`Profile::default`],
    /// only the passes that need no profile have an effect.
    pub fn optimise(&mut self, profile: &Profile, passes: Passes) {
        let sites = profile.sites(&self.module);
        if passes.function_order {
            let calls = sites.iter().map(|sites| sites.first().map_or(0, |entry| entry.reached));
            self.calls = calls.collect();
        }
        guided::apply(&mut self.module, sites, passes);
        if passes.offset_folding {
            for code in &mut self.module.functions {
                offsets::fold(code);
            }
        }
    }

    /// Meters the code, drops the functions that cannot run, and returns the module once
    /// [`verify_metering`] has accepted it.
    ///
    /// # Errors
    ///
    /// If a loop has parameters, or the verifier rejects the result.
    pub fn finish(mut self, options: FinishOptions) -> Result<Vec<u8>> {
        long_copies::apply(&mut self.module);
        meter::apply(&mut self.module, options.refuel_syscall)?;
        let module = layout::encode(&self.module, &self.calls, options.keep_names)?;
        verify_metering(&module).context("the finished module failed verification")?;
        Ok(module)
    }
}

impl fmt::Debug for Program<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Program")
            .field("functions", &self.module.functions.len())
            .finish_non_exhaustive()
    }
}

/// The settings of [`Program::finish`].
#[derive(Debug, Clone, Copy)]
pub struct FinishOptions {
    refuel_syscall: u32,
    keep_names: bool,
}

impl FinishOptions {
    /// The guest makes this system call when its fuel runs out, and gets new fuel as the answer.
    pub fn new(refuel_syscall: u32) -> Self {
        Self { refuel_syscall, keep_names: false }
    }

    /// Keeps the functions' names for a profiler. Off by default, since every load reads them.
    pub fn keep_names(mut self, keep: bool) -> Self {
        self.keep_names = keep;
        self
    }
}
