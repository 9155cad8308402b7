//! Node's rules for finding a module, over the workspace's files.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};
use runtime_core::Value;
use runtime_core::engine::CallError;
use runtime_core::fs::{Errno, FileKind, Metadata, OpenOptions};

use super::Thrown;
use crate::host::host;

type Resolver = ResolverGeneric<Bridge>;

thread_local! {
    /// The resolvers of `require` and of `import`, which share a cache.
    static RESOLVERS: RefCell<Option<[Resolver; 2]>> = const { RefCell::new(None) };
}

/// Drops what was learnt of the files, which may have changed since the last job.
pub(super) fn forget() {
    RESOLVERS.take();
}

/// The real path of the module that `specifier` names in `folder`.
pub(super) fn resolve(specifier: &str, folder: &str, import: bool) -> Result<Value, Thrown> {
    let attempt = || {
        RESOLVERS.with_borrow_mut(|resolvers| {
            resolvers.get_or_insert_with(make)[usize::from(import)].resolve(folder, specifier)
        })
    };
    // The program may have written the file since the cache found it missing.
    let found = attempt().or_else(|_| {
        forget();
        attempt()
    });
    found.map(|found| found.path().to_string_lossy().as_ref().into()).map_err(|error| {
        let code = match error {
            ResolveError::PackagePathNotExported { .. } => "ERR_PACKAGE_PATH_NOT_EXPORTED",
            ResolveError::PackageImportNotDefined(..) => "ERR_PACKAGE_IMPORT_NOT_DEFINED",
            ResolveError::InvalidPackageTarget(..) => "ERR_INVALID_PACKAGE_TARGET",
            ResolveError::Json(_) | ResolveError::InvalidPackageConfig(_) => {
                "ERR_INVALID_PACKAGE_CONFIG"
            }
            _ => "MODULE_NOT_FOUND",
        };
        let message = match error {
            ResolveError::Json(json) => {
                format!("Invalid package config {}: {}", json.path.display(), json.message)
            }
            other => other.to_string(),
        };
        Thrown::Value(Value::map([("code", code.into()), ("message", message.into())]))
    })
}

/// The `type` in the nearest `package.json` above a file.
pub(super) fn package_type(file: &str) -> Option<&'static str> {
    let folders = Path::new(file).ancestors().skip(1);
    let manifest = folders
        .take_while(|folder| !folder.ends_with("node_modules"))
        .find_map(|folder| Bridge.read_to_string(&folder.join("package.json")).ok())?;
    let manifest: serde_json::Value =
        serde_json::from_str(manifest.trim_start_matches('\u{feff}')).ok()?;
    ["module", "commonjs"].into_iter().find(|kind| manifest["type"] == *kind)
}

fn make() -> [Resolver; 2] {
    let strings = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
    let options = |condition| ResolveOptions {
        cwd: Some("/".into()),
        condition_names: strings(&["node", condition]),
        extensions: strings(&[".js", ".json", ".ts", ".node"]),
        // TypeScript names a file by what it would be compiled to.
        extension_alias: [[".js", ".ts"], [".mjs", ".mts"], [".cjs", ".cts"]]
            .map(|pair| (pair[0].into(), strings(&pair)))
            .into(),
        node_path: false,
        ..ResolveOptions::default()
    };
    let require = Resolver::new_with_file_system(Bridge, options("require"));
    let import = require.clone_with_options(options("import"));
    [require, import]
}

#[derive(Clone)]
struct Bridge;

impl FileSystem for Bridge {
    fn new() -> Self {
        Self
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        host().read_file(path.into(), OpenOptions::READ).map_err(io_error)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.read(path).map(super::source_text)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        host().stat(path.into()).map(metadata_of).map_err(io_error)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        host().lstat(path.into()).map(metadata_of).map_err(io_error)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(host().read_link(path.into()).map_err(io_error)?)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        host().real_path(path.into()).map_err(io_error)
    }
}

fn io_error(error: CallError) -> io::Error {
    if let CallError::Os(errno) = error { errno.into() } else { Errno::EIO.into() }
}

fn metadata_of(Metadata { kind, .. }: Metadata) -> FileMetadata {
    FileMetadata::new(kind == FileKind::File, kind == FileKind::Dir, kind == FileKind::Symlink)
}
