//! The settings that every front end fills in.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use runtime_core::detect::{self, Syntax};
use runtime_core::fs::{ChangeStore, DiskMount, Mode, Mount};
use runtime_core::policy::Policy;
use runtime_core::{
    Effects, Env, Error, Language, Limits, Reach, Result, Tool, ToolGroup, Wording, Workspace,
    WorkspaceBuilder,
};

use crate::agent::{Agent, AgentOptions};
use crate::{ENGINES, EngineInfo};

/// All that makes a workspace, as plain data. It can make any number of them, which share nothing
/// but the tools and the mounted trees.
///
/// ```
/// use runpen::fs::Mode;
/// use runpen::{Config, MountConfig};
///
/// let mut config = Config::default();
/// config.mounts.push(MountConfig::folder("/data", ".", Mode::ReadOnly));
/// config.limits = config.limits.tool_calls(10);
/// assert_eq!(config.workspace()?.mounts().len(), 1);
/// # Ok::<_, runpen::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Config {
    /// The names of the [engines](ENGINES) to put before the default ones.
    pub engines: Vec<String>,
    /// The mounts.
    pub mounts: Vec<MountConfig>,
    /// The working directory. A relative one starts at the default: the first mount, else `/tmp`.
    pub cwd: Option<PathBuf>,
    /// Every guest's environment.
    pub env: Env,
    /// The limits of a call that sets none.
    pub limits: Limits,
    /// The language of code that names none. `None` detects it.
    pub language: Option<Syntax>,
    /// The tools.
    pub tools: Vec<Tool>,
    /// The tools that have a namespace, such as those of servers.
    pub tool_groups: Vec<ToolGroup>,
    /// The policy.
    pub policy: Option<PolicyConfig>,
    /// Where the overlays' changes are saved.
    pub change_store: Option<ChangeStore>,
    /// The modules that the `subprocess` engine's Python imports once, before its first run.
    pub preload: Vec<String>,
    /// Whether the `subprocess` engine's guests can do all that you can.
    pub unconfined: bool,
    /// The front end's names for the settings that a call's notices mention.
    pub wording: Wording,
    /// The settings of [`Self::agent`].
    pub agent: AgentOptions,
}

/// One mount of a [`Config`].
#[derive(Clone)]
pub struct MountConfig {
    guest: PathBuf,
    source: Source,
    mode: Mode,
}

#[derive(Clone)]
enum Source {
    Folder(PathBuf),
    Tree(Arc<dyn Mount>),
}

/// The policy of a [`Config`].
#[derive(Clone)]
#[non_exhaustive]
pub enum PolicyConfig {
    /// See [`WorkspaceBuilder::policy_script`].
    Script(Syntax, String),
    /// Functions of the host.
    Host(Arc<dyn Policy>),
}

runtime_core::opaque_debug!(PolicyConfig);

impl MountConfig {
    /// The host's folder `host`, at the path `guest`.
    pub fn folder(guest: impl Into<PathBuf>, host: impl Into<PathBuf>, mode: Mode) -> Self {
        Self { guest: guest.into(), source: Source::Folder(host.into()), mode }
    }

    /// Any tree, at the path `guest`.
    pub fn tree(guest: impl Into<PathBuf>, tree: Arc<dyn Mount>, mode: Mode) -> Self {
        Self { guest: guest.into(), source: Source::Tree(tree), mode }
    }
}

impl fmt::Debug for MountConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.guest.display(), self.mode)
    }
}

impl PolicyConfig {
    /// The script `code`, which was read from `file`.
    ///
    /// # Errors
    ///
    /// If neither its extension nor its code says that it is Python or JavaScript.
    pub fn script(file: &Path, code: String) -> Result<Self> {
        let syntax = detect::from_extension(file).or_else(|| detect::from_code(&code));
        let syntax =
            syntax.filter(|(language, _)| *language != Language::Shell).ok_or_else(|| {
                Error::Invalid(format!(
                    "the policy {} must be Python or JavaScript",
                    file.display()
                ))
            })?;
        Ok(Self::Script(syntax, code))
    }
}

impl Config {
    /// A new workspace.
    ///
    /// # Errors
    ///
    /// If an engine is unknown or not compiled in, a folder cannot be opened, or
    /// [`WorkspaceBuilder::build`] fails.
    pub fn workspace(&self) -> Result<Workspace> {
        let mut builder = self.with_engines()?.limits(self.limits).wording(self.wording);
        for MountConfig { guest, source, mode } in &self.mounts {
            builder = match source {
                Source::Folder(host) => builder.mount(guest, DiskMount::open(host)?, *mode),
                Source::Tree(tree) => builder.shared_mount(guest, tree.clone(), *mode),
            };
        }
        if let Some(store) = &self.change_store {
            builder = builder.change_store(store.clone());
        }
        if let Some(cwd) = &self.cwd {
            let first = self.mounts.first().map_or(Path::new("/tmp"), |mount| &mount.guest);
            builder = builder.cwd(first.join(cwd));
        }
        builder = match self.policy.clone() {
            Some(PolicyConfig::Script((language, dialect), code)) => {
                builder.policy_script(language, dialect, code)
            }
            Some(PolicyConfig::Host(policy)) => builder.shared_policy(policy),
            None => builder,
        };
        builder = self.env.iter().fold(builder, |builder, (name, value)| builder.env(name, value));
        builder = self.tools.iter().cloned().fold(builder, WorkspaceBuilder::tool);
        self.tool_groups.iter().cloned().fold(builder, WorkspaceBuilder::tool_group).build()
    }

    /// What a model meets of `workspace`, which this has made.
    pub fn agent(&self, workspace: Workspace) -> Agent {
        let mut options = self.agent;
        options.language = options.language.or(self.language);
        options.only_language = self.only_language();
        if self.unconfined {
            options.effects = options.effects.and(Effects::default());
        }
        Agent::with_options(workspace, options)
    }

    /// [`Self::language`], else the file's extension, else what `code` looks like. That is held to
    /// the named engines' language, if they have only one.
    pub fn syntax(&self, workspace: &Workspace, file: Option<&Path>, code: &[u8]) -> Syntax {
        self.language.or_else(|| detect::from_extension(file?)).unwrap_or_else(|| {
            crate::agent::guess(workspace, &String::from_utf8_lossy(code), self.only_language())
        })
    }

    fn only_language(&self) -> Option<Language> {
        let mut named = self.named_engines().map(|engine| engine.language);
        named.next().filter(|&first| named.all(|language| language == first))
    }

    fn named_engines(&self) -> impl Iterator<Item = &'static EngineInfo> {
        let named = |name| ENGINES.iter().filter(move |engine| engine.name == name);
        self.engines.iter().flat_map(named)
    }

    fn with_engines(&self) -> Result<WorkspaceBuilder> {
        let is_known = |name: &&String| ENGINES.iter().any(|engine| engine.name == *name);
        if let Some(name) = self.engines.iter().find(|name| !is_known(name)) {
            let built = ENGINES.iter().filter(|engine| engine.is_compiled_in());
            let mut known: Vec<_> = built.map(|engine| engine.name).collect();
            known.dedup();
            let known = known.join(", ");
            return Err(Error::Invalid(format!(
                "there is no engine named '{name}': use one of {known}"
            )));
        }
        if (self.unconfined || !self.preload.is_empty())
            && self.named_engines().all(|engine| engine.reach != Reach::Host)
        {
            return Err(Error::Invalid(
                "Config::preload and Config::unconfined need the subprocess engine".into(),
            ));
        }
        let mut builder = Workspace::builder();
        for engine in self.named_engines() {
            #[cfg(feature = "subprocess")]
            if engine.reach == Reach::Host {
                builder = builder.runtime(self.host_runtime(engine.language));
                continue;
            }
            let name = engine.name;
            builder = builder.shared_runtime(engine.runtime().ok_or_else(|| {
                Error::NoRuntime(format!(
                    "the {name} engine is not in this build: build runpen with the feature `{name}`"
                ))
            })?);
        }
        Ok(crate::with_default_engines(builder, |engine| {
            !self.engines.iter().any(|name| name == engine.name)
        }))
    }

    #[cfg(feature = "subprocess")]
    fn host_runtime(&self, language: Language) -> engine_subprocess::SubprocessRuntime {
        use engine_subprocess::{Settings, SubprocessRuntime, pool_with};

        let settings = self.preload.iter().fold(Settings::default(), Settings::preload);
        let settings = if self.unconfined { settings.unconfined() } else { settings };
        SubprocessRuntime::on(pool_with(language, settings))
    }
}
