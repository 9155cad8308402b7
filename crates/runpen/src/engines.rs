//! The list of engines, compiled in or not.

use std::sync::Arc;

use runtime_core::{Language, LanguageRuntime, Reach, Workspace, WorkspaceBuilder};

/// One engine for one language. Its name is also its cargo feature.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct EngineInfo {
    /// Its name.
    pub name: &'static str,
    /// Its language.
    pub language: Language,
    /// What holds its guests.
    pub reach: Reach,
    /// What it is, in a few words.
    pub about: &'static str,
    /// What a model needs to know about it.
    pub(crate) for_model: &'static str,
    make: Option<fn() -> Arc<dyn LanguageRuntime>>,
}

macro_rules! engine {
    ($name:literal, $language:ident, $reach:ident, $about:literal, $for_model:expr, $make:expr) => {
        EngineInfo {
            name: $name,
            language: Language::$language,
            reach: Reach::$reach,
            about: $about,
            for_model: $for_model,
            #[cfg(feature = $name)]
            make: Some(|| Arc::new($make)),
            #[cfg(not(feature = $name))]
            make: None,
        }
    };
}

const LIKE_NODE: &str = "like Node, with fs, path, crypto, util, url and top-level await, but no \
    streams or child processes. Packages: only those in a mounted node_modules.";

/// Every engine. Within a language, the preferred one comes first.
pub const ENGINES: &[EngineInfo] = &[
    engine!(
        "wasi",
        Python,
        Workspace,
        "CPython 3.14 on wasmtime",
        "CPython 3.14, 32-bit (sys.maxsize is 2**31-1, but an int has any size), with top-level await \
         and no threads or subprocesses. Packages: the standard library, and mounted pure-Python code.",
        engine_wasi::runtime()
    ),
    engine!(
        "rustpython",
        Python,
        Workspace,
        "RustPython 0.5 in a worker",
        "RustPython, with no threads or subprocesses. Packages: its standard library only.",
        engine_rustpython::runtime()
    ),
    engine!(
        "monty",
        Python,
        Workspace,
        "Monty, a subset, in a worker",
        "Monty, a subset of Python. Packages: only a few of the standard library, such as json and re.",
        engine_monty::runtime()
    ),
    engine!(
        "deno",
        JavaScript,
        Workspace,
        "deno_core on QuickJS",
        LIKE_NODE,
        engine_deno::runtime()
    ),
    engine!("boa", JavaScript, Workspace, "Boa, in pure Rust", LIKE_NODE, engine_boa::runtime()),
    engine!(
        "shell",
        Shell,
        Workspace,
        "bash and its usual commands, on bashkit",
        "bash with the usual commands (grep, sed, awk, jq, find), python3 and node, but no git.",
        engine_shell::runtime()
    ),
    engine!(
        "subprocess",
        Python,
        Host,
        "the host's python3",
        "the host's python3, with top-level await. plt.show() shows you the figure.",
        engine_subprocess::python()
    ),
    engine!(
        "subprocess",
        JavaScript,
        Host,
        "the host's node",
        "the host's Node, with top-level await.",
        engine_subprocess::node()
    ),
    engine!(
        "subprocess",
        Shell,
        Host,
        "the host's bash",
        "the host's bash and commands, with the same python3 and node.",
        engine_subprocess::bash()
    ),
];

impl EngineInfo {
    /// Whether its feature is on.
    pub fn is_compiled_in(&self) -> bool {
        self.make.is_some()
    }

    /// A runtime on the process's shared pool of this engine, if its feature is on.
    pub fn runtime(&self) -> Option<Arc<dyn LanguageRuntime>> {
        self.make.map(|make| make())
    }
}

/// A workspace builder with the default engines.
pub fn builder() -> WorkspaceBuilder {
    with_default_engines(Workspace::builder(), |_| true)
}

/// Adds those of the compiled-in engines that `wanted` accepts, after any runtime already there.
/// An engine of reach [`Reach::Host`] is never a default.
pub fn with_default_engines(
    mut builder: WorkspaceBuilder,
    wanted: impl Fn(&EngineInfo) -> bool,
) -> WorkspaceBuilder {
    let defaults = || ENGINES.iter().filter(|engine| engine.reach == Reach::Workspace);
    for runtime in defaults().filter(|engine| wanted(engine)).filter_map(EngineInfo::runtime) {
        builder = builder.shared_runtime(runtime);
    }
    for language in Language::ALL {
        let of_language = || defaults().filter(|engine| engine.language == language);
        if !of_language().any(EngineInfo::is_compiled_in) {
            let features: Vec<_> =
                of_language().map(|engine| format!("`{}`", engine.name)).collect();
            let hint = match features.is_empty() {
                true => "runpen has no engine for it".into(),
                false => format!("build runpen with the feature {}", features.join(" or ")),
            };
            builder = builder.missing_runtime_hint(language, hint);
        }
    }
    builder
}
