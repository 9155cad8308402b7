//! The native module of runpen's Node package.
