//! The choice of optimiser passes.

/// Which passes [`Program::optimise`](crate::Program::optimise) runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Passes {
    /// Marks the branches that nearly always go one way, so that the other way is laid out apart.
    pub branch_hints: bool,
    /// Copies a function into the places that call it most.
    pub inlining: bool,
    /// Makes an indirect call try its usual target first, with a direct call.
    pub devirtualisation: bool,
    /// Moves a field's offset into the load or store that uses it. The guest must not use the
    /// first 4 KiB of its memory, which are the far end of its stack.
    pub offset_folding: bool,
    /// Puts the functions that are called most next to each other.
    pub function_order: bool,
}

impl Passes {
    /// Every pass.
    pub const ALL: Self = Self::every(true);
    /// No pass.
    pub const NONE: Self = Self::every(false);

    const fn every(on: bool) -> Self {
        Self {
            branch_hints: on,
            inlining: on,
            devirtualisation: on,
            offset_folding: on,
            function_order: on,
        }
    }
}
