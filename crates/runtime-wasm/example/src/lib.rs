//! A small guest, which `build.rs` takes through every step of `runtime-wasm`.
#![allow(unsafe_code)]

pub mod abi;

use runtime_wasm::{Image, Snapshot};
use wasmtime::Result;

/// What the guest did in its training run.
pub const PROFILE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/profile.bin"));

/// Loads the image that the build script made.
///
/// # Errors
///
/// As for [`Image::load`].
pub fn image() -> Result<Image> {
    let code = include_bytes!(concat!(env!("OUT_DIR"), "/code.bin"));
    let pages = include_bytes!(concat!(env!("OUT_DIR"), "/pages.bin"));
    let snapshot = Snapshot::new(abi::STACK_BYTES, pages.to_vec(), env!("MEMORY_BYTES").parse()?)?;
    // SAFETY: the build script compiled these bytes with wasmtime.
    unsafe { Image::load(code, snapshot) }
}
