//! Checks, tests and packs the Python package.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::run::{Run, cargo, command, root, target};
use crate::{dist, tools};

const SOURCE: &str = "crates/runpen-python/python/runpen";
const TESTS: &str = "crates/runpen-python/tests";

/// The checkers, and all that the package has an adapter for.
const TEST_TOOLS: &[&str] = &[
    "langchain==1.7.1",
    "mypy==2.5.0",
    "openai-agents==0.30.0",
    "pydantic==2.14.4",
    "pydantic-ai-slim==2.85.0",
    "pytest==9.2.0",
    "ray==2.61.0",
    "smolagents==1.26.0",
];

fn test_tools() -> Result<PathBuf> {
    tools::python("python-package", "python3".as_ref(), TEST_TOOLS)
}

/// Checks its types, and those of its example. Ruff sees it with the rest of the Python.
pub(crate) fn lint() -> Result<()> {
    let mut mypy = command(test_tools()?.join("mypy"));
    mypy.arg("--cache-dir").arg(target().join("tools/python-package/mypy-cache"));
    mypy.args([SOURCE, "crates/runpen-python/examples"]).run()
}

pub(crate) fn test() -> Result<()> {
    let mut pytest = command(test_tools()?.join("python"));
    pytest.args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider", TESTS]);
    pytest.env("PYTHONPATH", importable()?).run()
}

/// A folder for `PYTHONPATH`, with the package on the native module of the workspace's one build.
pub(crate) fn importable() -> Result<PathBuf> {
    cargo("build")?.arg("--lib").run()?;
    let folder = target().join("python");
    let package = fresh_folder(&folder.join("runpen"))?;
    for entry in fs::read_dir(root().join(SOURCE))? {
        let entry = entry?;
        symlink(entry.path(), package.join(entry.file_name()))?;
    }
    symlink(target().join("release/librunpen_python.so"), package.join("_native.abi3.so"))?;
    Ok(folder)
}

/// Writes the wheel and the sdist to `out`. Then it installs each, and the checkout's last commit by
/// its git URL, and runs code on them.
pub(crate) fn dist(out: &Path) -> Result<()> {
    let maturin = tools::python("python-maturin", "python3".as_ref(), &["maturin==1.17.3"])?;
    let build = |args: &[&str]| command(maturin.join("maturin")).args(args).arg(out).run();
    // maturin packs what it finds in the package's folder.
    let notices = fresh_folder(&root().join(SOURCE).join("licenses"))?;
    let wheel = ["build", "--release", "--compression-level=9", "--out"];
    let built = dist::add_notices(out, &notices).and_then(|()| build(&wheel));
    fs::remove_dir_all(notices)?;
    built?;
    build(&["sdist", "--out"])?;

    let wheel = made_in(out, ".whl")?;
    dist::check_size(&wheel)?;
    ensure!(wheel.to_string_lossy().contains("-abi3-manylinux"), "{wheel:?} is not portable");

    let sdist = made_in(out, &format!("runpen-{}.tar.gz", dist::VERSION))?;
    // The clone goes before the sdist, whose old timestamps would let cargo keep an earlier build.
    for source in [wheel, format!("git+file://{}", root().display()).into(), sdist] {
        install_and_run(&source)?;
    }
    Ok(())
}

fn install_and_run(source: &Path) -> Result<()> {
    let name = format!("runpen-python-{}", std::process::id());
    let folder = fresh_folder(&std::env::temp_dir().join(name))?;
    command("python3").args(["-m", "venv"]).arg(&folder).run()?;
    let python = || {
        let mut python = command(folder.join("bin/python"));
        python.current_dir(&folder).env_remove("PYTHONPATH");
        // Cargo would take what it built from a copy for a build of the checkout.
        python.env("CARGO_TARGET_DIR", target().join("python-install"));
        python
    };
    python().args(["-m", "pip", "install", "--quiet", "--no-cache-dir"]).arg(source).run()?;
    python().arg("-I").arg(root().join(TESTS).join("installed.py")).run()?;
    Ok(fs::remove_dir_all(&folder)?)
}

fn made_in(folder: &Path, ending: &str) -> Result<PathBuf> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.to_string_lossy().ends_with(ending));
    Ok(std::path::absolute(found.with_context(|| format!("maturin made no {ending}"))?)?)
}

fn fresh_folder(path: &Path) -> Result<PathBuf> {
    if path.exists() {
        fs::remove_dir_all(path)?;
    }
    fs::create_dir_all(path)?;
    Ok(path.into())
}
