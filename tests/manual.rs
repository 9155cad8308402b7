//! Runs the Rust examples of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/adding-an-engine.md")]
struct AddingAnEngine;

#[cfg(doctest)]
#[doc = include_str!("../docs/agents.md")]
struct Agents;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Library;

#[cfg(doctest)]
#[doc = include_str!("../docs/policy.md")]
struct Policy;

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/workers.md")]
struct Workers;
