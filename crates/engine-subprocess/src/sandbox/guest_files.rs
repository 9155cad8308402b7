//! The guest-side files, saved where an interpreter that is started anew can read them.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use lang_python::Module;
use runtime_core::Value;

use crate::plan::{GuestKind, Plan};

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../guest/", $name)))),*] };
}

const PYTHON: &[(&str, &str)] = files!["start.py"];
const PYTHON_MODULES: &[(&str, &str)] =
    files!["_runpen_channel.py", "_runpen_guest.py", "_runpen_locks.py", "_runpen_template.py"];
const NODE: &[(&str, &str)] = files![
    "boot.js",
    "channel.js",
    "console.js",
    "hooks.js",
    "marshal.js",
    "program.js",
    "source.js"
];
const NODE_DRIVER: &[&str] = &["compile", "evaluate", "stack", "tools", "values"];
const SHELL: &[(&str, &str)] = files!["session.sh", "tools"];

pub(super) fn save(plan: &Plan, folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let save = |name: &str, content: &[u8]| {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(0o555).open(folder.join(name))?.write_all(content)
    };
    let files = match plan.kind {
        GuestKind::Python => save("modules", &python_modules()).map(|()| PYTHON)?,
        GuestKind::Node => {
            // Whatever is above the folder, these files are CommonJS.
            save("package.json", b"{}")?;
            for name in NODE_DRIVER {
                let source = lang_js::library(&format!("driver/{name}.js"));
                save(&format!("{name}.js"), source.ok_or(io::ErrorKind::NotFound)?.as_bytes())?;
            }
            NODE
        }
        GuestKind::Shell => SHELL,
    };
    files.iter().try_for_each(|(name, source)| save(name, source.as_bytes()))?;
    plan.script.as_ref().map_or(Ok(()), |script| save("main", script))
}

/// A map from each module's name to the file name to compile it under, and its source.
fn python_modules() -> Vec<u8> {
    let own = PYTHON_MODULES.iter();
    let own = own.map(|(file, source)| Module { name: file.trim_end_matches(".py"), source });
    let entry = |module: Module| {
        (module.name, Value::from_iter([module.file_name(), module.source.into()]))
    };
    let mut bytes = Vec::new();
    let modules = Value::map(lang_python::DRIVER.iter().copied().chain(own).map(entry));
    lang_python::marshal::encode(&modules, &mut bytes);
    bytes
}
