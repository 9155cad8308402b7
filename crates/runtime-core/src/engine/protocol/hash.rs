//! Tells apart builds whose messages may be encoded differently.

/// A hash of the source of every type of this crate that a helper process and its host exchange.
pub const PROTOCOL_HASH: u64 = hash_source(
    0xcbf2_9ce4_8422_2325,
    &[
        include_bytes!("answer.rs"),
        include_bytes!("mod.rs"),
        include_bytes!("operations.rs"),
        include_bytes!("serial.rs"),
        include_bytes!("../job.rs"),
        include_bytes!("../../bridge/handles.rs"),
        include_bytes!("../../fs/errno.rs"),
        include_bytes!("../../fs/mount.rs"),
        include_bytes!("../../fs/time.rs"),
        include_bytes!("../../language.rs"),
        include_bytes!("../../limits.rs"),
        include_bytes!("../../tools/mod.rs"),
    ],
);

/// Continues an FNV-1a hash over more files, at compile time.
pub const fn hash_source(mut hash: u64, mut files: &[&[u8]]) -> u64 {
    while let [file, rest @ ..] = files {
        let mut bytes = *file;
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            bytes = rest;
        }
        files = rest;
    }
    hash
}
