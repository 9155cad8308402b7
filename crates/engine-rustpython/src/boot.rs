//! Makes the virtual machine, and starts the Python half of the engine.

use lang_python::Module;
use rustpython_vm::common::rc::PyRc;
use rustpython_vm::compiler::Mode;
use rustpython_vm::scope::Scope;
use rustpython_vm::vm::Paths;
use rustpython_vm::{Interpreter, PyResult, Settings, VirtualMachine};

/// What stands for the frozen standard library in `sys.path`.
const LIBRARY: &str = "/usr/lib/rustpython";

/// Native modules that tell of the machine that built this, down to its environment, and an XML
/// parser that drops elements and errors without a word.
const WITHHELD: [&str; 3] = ["_sysconfigdata", "_remote_debugging", "pyexpat"];

macro_rules! modules {
    ($($name:literal => $file:literal,)*) => {
        &[$(Module { name: $name, source: include_str!(concat!("../python/_runpen_system/", $file)) }),*]
    };
}

/// What RustPython lacks when it has no access to the host's system. The first starts the rest.
const SYSTEM: &[Module] = modules![
    "_runpen_system" => "__init__.py",
    "_runpen_system.files" => "files.py",
    "_runpen_system.launch" => "launch.py",
    "_runpen_system.local_time" => "local_time.py",
    "_runpen_system.paths" => "paths.py",
    "_runpen_system.process" => "process.py",
    "_runpen_system.status" => "status.py",
    "_runpen_system.streams" => "streams.py",
    "posix" => "posix.py",
    "pyexpat" => "expat.py",
    "select" => "select.py",
    "_posixsubprocess" => "spawning.py",
    "_signal" => "signals.py",
    "_socket" => "sockets.py",
];

pub(crate) fn machine() -> Interpreter {
    let mut settings = Settings::default();
    settings.utf8_mode = 1;
    settings.write_bytecode = false;
    settings.user_site_directory = false;
    settings.install_signal_handlers = false;
    let builder = Interpreter::builder(settings);
    let natives = rustpython_stdlib::stdlib_module_defs(&builder.ctx);
    builder
        .add_native_modules(&natives)
        .add_frozen_modules(rustpython_pylib::FROZEN_STDLIB)
        .init_hook(forget_the_host)
        .build()
}

fn forget_the_host(vm: &mut VirtualMachine) {
    let state =
        PyRc::get_mut(&mut vm.state).expect("the state is not shared before the machine starts");
    state.module_defs.retain(|name, _| !WITHHELD.iter().any(|withheld| name.starts_with(withheld)));
    let prefix = || String::from("/usr");
    state.config.paths = Paths {
        prefix: prefix(),
        base_prefix: prefix(),
        exec_prefix: prefix(),
        base_exec_prefix: prefix(),
        module_search_paths: vec![LIBRARY.into()],
        ..Paths::default()
    };
}

/// Returns the module that has `main` and `undo_rehearsal`.
pub(crate) fn start(vm: &VirtualMachine) -> PyResult {
    crate::sort::install(vm)?;
    crate::compile::install(vm)?;
    crate::collector::install(vm)?;
    let modules = vm.sys_module.get_attr("modules", vm)?;
    modules.set_item("_runpen", crate::native::module(vm)?, vm)?;

    let sources = vm.ctx.new_dict();
    for module in SYSTEM.iter().chain(lang_python::DRIVER) {
        let entry = vm.new_tuple((module.source, module.file_name()));
        sources.set_item(module.name, entry.into(), vm)?;
    }
    let first = &SYSTEM[0];
    let code = vm.compile(first.source, Mode::Exec, first.file_name());
    let code = code.map_err(|error| vm.new_syntax_error(&error, Some(first.source)))?;
    let globals = vm.ctx.new_dict();
    let package = vm.new_module(first.name, globals.clone(), None);
    modules.set_item(first.name, package.into(), vm)?;
    vm.run_code_obj(code, Scope::with_builtins(None, globals.clone(), vm))?;
    globals.get_item("start", vm)?.call((sources,), vm)
}
