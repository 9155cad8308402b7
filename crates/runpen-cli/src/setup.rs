//! From the options to a [`Config`], and to the tool servers that it uses.

use runpen::fs::Mode;
use runpen::{Config, MountConfig, OutputLimit, PolicyConfig};
use runpen_mcp::{ServerConfig, ToolServers};

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::flags::FLAGS;
use crate::say::say;
use crate::signals::on_signal;
use crate::state;
use crate::terminal::read_text;

impl Options {
    /// Without the tools of servers.
    pub(crate) fn config(&self) -> Result<Config> {
        let has_overlay = self.mounts.iter().any(|spec| spec.mode == Mode::Overlay);
        if (self.diff || self.commit) && !has_overlay {
            return Err(Failure::usage("--diff and --commit need a mount that ends in :overlay"));
        }
        let mut config = Config::default();
        config.engines.clone_from(&self.engines);
        config.mounts = self
            .mounts
            .iter()
            .map(|it| MountConfig::folder(&it.guest, &it.host, it.mode))
            .collect();
        config.cwd.clone_from(&self.cwd);
        config.env.extend(self.env.clone());
        config.limits.timeout = self.timeout.unwrap_or(config.limits.timeout);
        config.limits.memory = self.memory;
        config.limits.output = self.max_output.map_or(config.limits.output, OutputLimit::Chars);
        config.language = self.lang;
        config.preload.clone_from(&self.preload);
        config.unconfined = self.unconfined;
        config.wording = FLAGS;
        if has_overlay {
            config.change_store = Some(state::change_store().map_err(Failure::internal)?);
        }
        if let Some(file) = &self.policy {
            let code = read_text(file.display(), std::fs::File::open(file), &config.limits)?;
            config.policy = Some(PolicyConfig::script(file, code)?);
        }
        Ok(config)
    }

    /// With `must_start`, it waits for the servers of `--tools-from`, and fails if one does.
    pub(crate) async fn start_servers(
        &self,
        servers: &mut Option<ToolServers>,
        must_start: bool,
    ) -> Result<()> {
        let mut configs = Vec::new();
        for line in &self.tools_from {
            let config = ServerConfig::from_command(line);
            configs.push(config.map_err(|error| Failure::usage(format!("--tools-from {error}")))?);
        }
        for file in &self.mcp_config {
            configs.extend(ServerConfig::from_file(file)?);
        }
        let servers = servers.insert(ToolServers::start(configs, |notice| say(notice))?);
        if must_start && !self.tools_from.is_empty() {
            let stop = on_signal()?;
            let inline = servers.groups().into_iter().take(self.tools_from.len());
            let all_ready = async {
                for group in inline {
                    servers.ready(group.namespace()).await?;
                }
                Ok(())
            };
            let ready = stop.run_until_cancelled(all_ready).await.ok_or_else(Failure::cancelled)?;
            return ready.map_err(|error: runpen_mcp::Error| Failure::from(error).already_said());
        }
        Ok(())
    }
}
