//! The native module of runpen's Python package.
