//! The README and `docs/` say only what is so. `docs/testing.md` gives the rules.

mod examples;
mod references;

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Every file below a folder of the repository.
fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The text of every file below these folders, joined.
fn text_of(folders: &[&str]) -> String {
    let paths = folders.iter().flat_map(|folder| files(folder.as_ref()));
    paths.filter_map(|path| fs::read_to_string(path).ok()).collect()
}

/// Each page, by its path in the repository.
fn pages() -> Vec<(String, String)> {
    let docs = files("docs".as_ref()).into_iter();
    let names = docs.map(|path| format!("docs/{}", path.file_name().unwrap().display()));
    let names = names.filter(|name| name.ends_with(".md")).chain(["README.md".into()]);
    names.map(|name| (name.clone(), fs::read_to_string(root().join(name)).unwrap())).collect()
}
