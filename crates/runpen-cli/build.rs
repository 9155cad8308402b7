//! Packs the executable's relocations, which every start reads, if the C library can load that.

use std::env::var;
use std::process::Command;

/// The first glibc that knows `DT_RELR`.
const PACKS: [u32; 2] = [2, 36];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_native =
        var("HOST") == var("TARGET") && var("CARGO_CFG_TARGET_ENV").is_ok_and(|c| c == "gnu");
    let Ok(glibc) = Command::new("getconf").arg("GNU_LIBC_VERSION").output() else { return };
    let version = String::from_utf8_lossy(&glibc.stdout);
    let numbers = version.trim().split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    if is_native && numbers.ge(PACKS) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}
