//! Finding an interpreter, and the parts of the host that it needs.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use runtime_core::{Env, Error, Language, Result};

use super::error::failed;
use crate::plan::{Entry, Kind};
use crate::settings::Settings;

/// What any program may need. The rest of `/etc` describes the host.
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/mime.types",
    "/etc/matplotlibrc",
    "/etc/ssl/openssl.cnf",
];
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// The parts of an installation or a virtual environment, which may share a folder with anything.
const INSTALLED: &[&str] = &["bin", "lib", "lib64", "pyvenv.cfg"];
/// OpenBLAS maps a buffer for each thread, which counts against the memory limit.
const MAX_BLAS_THREADS: usize = 8;

pub(super) struct Interpreter {
    pub(super) program: PathBuf,
    /// What a guest's own variables are added to.
    pub(super) env: Env,
    pub(super) view: Vec<Entry>,
}

/// A program, and what it needs beyond the system's own files.
struct Installation {
    program: PathBuf,
    env: Env,
    needed: Vec<PathBuf>,
}

impl Interpreter {
    pub(super) fn find(language: Language, settings: &Settings) -> Result<Self> {
        let own = Installation::find(language, settings.program.as_deref())?;
        let program = own.program.clone();
        // A shell's `python3` and `node` are those that the other languages' guests get.
        let others = [Language::Python, Language::JavaScript].into_iter();
        let others = others.filter(|_| language == Language::Shell);
        let others = others.filter_map(|other| Installation::find(other, None).ok());

        let mut env =
            Env::from([("LANG", "C.UTF-8"), ("USER", "guest")].map(|(a, b)| (a.into(), b.into())));
        if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > MAX_BLAS_THREADS) {
            env.insert("OPENBLAS_NUM_THREADS".into(), MAX_BLAS_THREADS.to_string());
        }
        let mut needed: Vec<PathBuf> = SYSTEM.iter().map(PathBuf::from).collect();
        let mut path = String::new();
        for installation in others.chain([own]) {
            let folder = installation.program.parent().unwrap_or(&program).display().to_string();
            if !SYSTEM_PATH.split(':').any(|known| known == folder) {
                path += &format!("{folder}:");
            }
            env.extend(installation.env);
            needed.extend(installation.needed);
        }
        env.insert("PATH".into(), path + SYSTEM_PATH);
        for path in &settings.readable {
            let missing = |error| failed(format!("cannot read {}: {error}", path.display()));
            needed.push(path.metadata().and_then(|_| std::path::absolute(path)).map_err(missing)?);
        }
        Ok(Self { program, env, view: view_of(needed) })
    }
}

impl Installation {
    fn find(language: Language, name: Option<&Path>) -> Result<Self> {
        let name = name.unwrap_or(language.command().as_ref());
        let found = on_path(name).ok_or_else(|| {
            Error::NoRuntime(format!(
                "the subprocess engine cannot find {}: install it and put it on PATH, or give its \
                 path in Settings::program",
                name.display()
            ))
        })?;
        let mut env = Env::new();
        let mut needed = Vec::new();
        let parts =
            |prefix: &Path| INSTALLED.iter().map(|part| prefix.join(part)).collect::<Vec<_>>();
        let program = match language {
            Language::Python => {
                let answer = ask(&found, &["-E", "-c", include_str!("../../guest/probe.py")])?;
                let [program, prefix, base, user_base, user_site] = &answer[..] else {
                    return Err(unusable(&found, "it is not Python"));
                };
                needed.extend([prefix, base].into_iter().flat_map(|one| parts(one.as_ref())));
                if prefix != base {
                    env.insert("VIRTUAL_ENV".into(), prefix.clone());
                }
                if !user_site.is_empty() {
                    env.insert("PYTHONUSERBASE".into(), user_base.clone());
                    needed.push(user_site.into());
                }
                PathBuf::from(program)
            }
            // A version manager's shim may be anywhere else.
            Language::JavaScript if found != Path::new("/usr/bin/node") => {
                ask(&found, &["-p", "process.execPath"])?.concat().into()
            }
            Language::JavaScript | Language::Shell => found,
        };
        let real = program.canonicalize().map_err(|error| unusable(&program, error))?;
        let prefix = real.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
        needed.extend(prefix.map(|prefix| prefix.join("lib")));
        // A virtual environment's program is a chain of links.
        let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        needed.extend(std::iter::successors(Some(program.clone()), next).take(40));
        Ok(Self { program, env, needed })
    }
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    let found = if name.components().count() > 1 {
        Some(name.into()).filter(runs)
    } else {
        let path = std::env::var_os("PATH").unwrap_or(SYSTEM_PATH.into());
        std::env::split_paths(&path).map(|folder| folder.join(name)).find(runs)
    };
    std::path::absolute(found?).ok().map(|path| plain(&path))
}

/// The path with no `..` in it.
fn plain(path: &Path) -> PathBuf {
    let has_dots = path.components().any(|part| part == std::path::Component::ParentDir);
    let folder = path.parent().filter(|_| has_dots).and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or_else(|| path.into(), |(folder, name)| folder.join(name))
}

fn unusable(program: &Path, reason: impl std::fmt::Display) -> Error {
    Error::NoRuntime(format!("the subprocess engine cannot use {}: {reason}", program.display()))
}

/// The lines that the interpreter prints. It runs as the user would run it, so shims work.
fn ask(program: &Path, args: &[&str]) -> Result<Vec<String>> {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output();
    let output = output.map_err(|error| unusable(program, error))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(unusable(program, format!("{} ({})", complaint.trim(), output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect())
}

/// Each path that exists, under its own name and its real one, unless a folder covers it.
fn view_of(needed: Vec<PathBuf>) -> Vec<Entry> {
    let both = |path: PathBuf| path.canonicalize().map(|real| [plain(&path), real]);
    let mut paths: Vec<_> = needed.into_iter().flat_map(both).flatten().collect();
    paths.sort();
    let mut view = Vec::<Entry>::new();
    for guest in paths {
        if view.iter().any(|entry| guest.starts_with(&entry.guest)) {
            continue;
        }
        let Ok(real) = guest.canonicalize() else { continue };
        let kind = match () {
            () if guest.is_symlink() => Kind::Link,
            () if real.is_dir() => Kind::Folder,
            () => Kind::File,
        };
        view.push(Entry { guest, source: real, kind, identity: None });
    }
    view
}
