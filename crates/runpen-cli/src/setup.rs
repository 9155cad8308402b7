//! From the options to a workspace, and to the language of the code.

use std::path::Path;

use runpen::detect::{self, Syntax};
use runpen::fs::{DiskMount, Mode};
use runpen::{
    Dialect, ENGINES, EngineInfo, Language, Limits, OutputLimit, Reach, Workspace, WorkspaceBuilder,
};

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::flags::FLAGS;
use crate::state;
use crate::terminal::read_text;
use crate::tool_servers::ToolServers;

/// What code is taken for when nothing in it tells.
const UNCLEAR: Language = Language::Python;

impl Options {
    pub(crate) async fn workspace(&self, servers: &mut ToolServers) -> Result<Workspace> {
        let has_overlay = self.mounts.iter().any(|spec| spec.mode == Mode::Overlay);
        if (self.diff || self.commit) && !has_overlay {
            return Err(Failure::usage("--diff and --commit need a mount that ends in :overlay"));
        }
        let mut builder =
            self.with_engines(Workspace::builder())?.limits(self.limits()).wording(FLAGS);
        for spec in &self.mounts {
            builder = builder.mount(&spec.guest, DiskMount::open(&spec.host)?, spec.mode);
        }
        if has_overlay {
            builder = builder.change_store(state::change_store().map_err(Failure::internal)?);
        }
        for (name, value) in &self.env {
            builder = builder.env(name, value);
        }
        if let Some(cwd) = &self.cwd {
            let first = self.mounts.first().map_or(Path::new("/tmp"), |spec| &spec.guest);
            builder = builder.cwd(first.join(cwd));
        }
        if let Some(file) = &self.policy {
            let code = read_text(file.display(), std::fs::File::open(file), &self.limits())?;
            let (language, dialect) = detect::from_extension(file)
                .or_else(|| detect::from_code(&code))
                .filter(|(language, _)| *language != Language::Shell)
                .ok_or_else(|| {
                    Failure::usage(format!(
                        "the policy {} must be Python or JavaScript",
                        file.display()
                    ))
                })?;
            builder = builder.policy_script(language, dialect, code);
        }
        for command in &self.tools_from {
            builder =
                servers.start(command).await?.into_iter().fold(builder, WorkspaceBuilder::tool);
        }
        Ok(builder.build()?)
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.timeout = self.timeout.unwrap_or(limits.timeout);
        limits.memory = self.memory;
        limits.output = self.max_output.map_or(limits.output, OutputLimit::Chars);
        limits
    }

    fn with_engines(&self, mut builder: WorkspaceBuilder) -> Result<WorkspaceBuilder> {
        for name in &self.engines {
            if !ENGINES.iter().any(|engine| engine.name == name) {
                return Err(Failure::usage(format!(
                    "there is no engine named '{name}' (see `runpen engines`)"
                )));
            }
        }
        if (self.unconfined || !self.preload.is_empty())
            && self.named_engines().all(|engine| engine.reach != Reach::Host)
        {
            return Err(Failure::usage("--preload and --unconfined need --engine subprocess"));
        }
        for engine in self.named_engines() {
            #[cfg(feature = "subprocess")]
            if engine.reach == Reach::Host {
                builder = builder.runtime(self.host_runtime(engine.language));
                continue;
            }
            let name = engine.name;
            let absent = || {
                Failure::no_runtime(format!(
                    "the {name} engine is not in this build: build runpen with the feature `{name}`"
                ))
            };
            builder = builder.shared_runtime(engine.runtime().ok_or_else(absent)?);
        }
        Ok(runpen::with_default_engines(builder, |engine| {
            !self.engines.iter().any(|name| name == engine.name)
        }))
    }

    #[cfg(feature = "subprocess")]
    fn host_runtime(&self, language: Language) -> runpen::subprocess::SubprocessRuntime {
        use runpen::subprocess::{Settings, SubprocessPool, SubprocessRuntime};

        let settings = self.preload.iter().fold(Settings::default(), Settings::preload);
        let settings = if self.unconfined { settings.unconfined() } else { settings };
        SubprocessRuntime::on(SubprocessPool::new(language, settings))
    }

    fn named_engines(&self) -> impl Iterator<Item = &'static EngineInfo> {
        self.engines
            .iter()
            .flat_map(|name| ENGINES.iter().filter(move |engine| engine.name == name))
    }

    /// `--lang`, else the file's extension, else the code, held to the named engines' language if
    /// they have only one. Code that could be anything is taken for Python, if that can run.
    pub(crate) fn syntax(&self, workspace: &Workspace, file: Option<&Path>, code: &[u8]) -> Syntax {
        if let Some(stated) = self.lang.or_else(|| detect::from_extension(file?)) {
            return stated;
        }
        let detected = detect::from_code(&String::from_utf8_lossy(code));
        let mut named = self.named_engines().map(|engine| engine.language);
        let only = named.next().filter(|&first| named.all(|language| language == first));
        let present = [UNCLEAR]
            .into_iter()
            .chain(Language::ALL)
            .find(|&language| workspace.runtime_for_language(language).is_some());
        let fallback = only.or(present).unwrap_or(UNCLEAR);
        detected
            .filter(|(language, _)| only.is_none_or(|only| only == *language))
            .unwrap_or((fallback, Dialect::Standard))
    }
}
