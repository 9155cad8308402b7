//! What users download: an archive of the command, the npm tarball and the wheel.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::run::{Run, command, root, target};
use crate::{install, node, notices, python};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
const NOTICES: &str = "THIRD-PARTY-NOTICES.txt";
const MAX_PACKED_BYTES: u64 = 45_000_000;

/// Builds each into `dist` under the target folder, then installs and runs it outside the checkout.
pub(crate) fn all() -> Result<()> {
    let out = target().join("dist");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    fs::create_dir_all(&out)?;
    // The command gets the engines that the bindings ask for, so all three have the same.
    let mut build = command("cargo");
    build.args(["build", "--release", "--locked", "--no-default-features"]);
    build.args(notices::SHIPPED.map(|name| format!("--package={name}"))).run()?;
    fs::write(out.join(NOTICES), notices::text()?)?;

    let place = std::env::temp_dir().join(format!("runpen-dist-{}", std::process::id()));
    fs::create_dir(&place)?;
    let checked = archive(&out, &place).and_then(|()| node::dist(&out, &place));
    fs::remove_dir_all(&place)?;
    checked?;
    python::dist(&out)?;
    command("ls").arg("-l").arg(out).run()
}

fn archive(out: &Path, place: &Path) -> Result<()> {
    let name = format!("runpen-{VERSION}-{}-linux-gnu", std::env::consts::ARCH);
    let folder = place.join(&name);
    let executable = folder.join("runpen");
    fs::create_dir(&folder)?;
    command("strip").arg(target().join("release/runpen")).arg("-o").arg(&executable).run()?;
    install::holds_no_environment(&executable)?;
    add_notices(out, &folder)?;
    fs::copy(root().join("README.md"), folder.join("README.md"))?;

    let archive = out.join(format!("{name}.tar.gz"));
    let tar = |action| {
        let mut tar = command("tar");
        tar.arg(action).arg(&archive).arg("-C").arg(place);
        tar
    };
    tar("-czf").args(["--owner=0", "--group=0", &name]).run()?;
    check_size(&archive)?;
    fs::remove_dir_all(&folder)?;
    tar("-xf").run()?;
    install::runs_each_language(&executable, place)
}

/// Copies our licences, and the notices that are in `out`, to `folder`.
pub(crate) fn add_notices(out: &Path, folder: &Path) -> Result<()> {
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(name), folder.join(name))?;
    }
    fs::copy(out.join(NOTICES), folder.join(NOTICES))?;
    Ok(())
}

pub(crate) fn check_size(package: &Path) -> Result<()> {
    let bytes = fs::metadata(package)?.len();
    let name = package.display();
    ensure!(bytes <= MAX_PACKED_BYTES, "{name} has {bytes} bytes, over {MAX_PACKED_BYTES}");
    Ok(())
}
