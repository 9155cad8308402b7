//! Hashes that are fed in pieces.

use std::collections::HashMap;

use sha2::digest::DynDigest;

/// Hashes that have been started and not finished, by number.
#[derive(Default)]
pub(super) struct Hashes {
    open: HashMap<i64, Box<dyn DynDigest>>,
    last: i64,
}

impl Hashes {
    pub(super) fn start(&mut self, algorithm: &str) -> Option<i64> {
        Some(self.add(match algorithm {
            "md5" => Box::<md5::Md5>::default(),
            "sha1" => Box::<sha1::Sha1>::default(),
            "sha224" => Box::<sha2::Sha224>::default(),
            "sha256" => Box::<sha2::Sha256>::default(),
            "sha384" => Box::<sha2::Sha384>::default(),
            "sha512" => Box::<sha2::Sha512>::default(),
            _ => return None,
        }))
    }

    pub(super) fn copy(&mut self, id: i64) -> Option<i64> {
        let copy = self.open.get(&id)?.box_clone();
        Some(self.add(copy))
    }

    pub(super) fn update(&mut self, id: i64, data: &[u8]) -> Option<()> {
        self.open.get_mut(&id).map(|hash| hash.update(data))
    }

    pub(super) fn finish(&mut self, id: i64) -> Option<Vec<u8>> {
        self.open.remove(&id).map(|hash| hash.finalize().into())
    }

    fn add(&mut self, hash: Box<dyn DynDigest>) -> i64 {
        self.last += 1;
        self.open.insert(self.last, hash);
        self.last
    }
}
