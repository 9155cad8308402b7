//! Running tool servers.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use runpen::Value;
use runpen_mcp::{Error, ServerConfig, ToolServers};

use crate::call::Call;
use crate::errors::{self, EngineError};

#[pyclass(frozen, module = "runpen._native")]
pub(crate) struct Servers(pub(crate) Arc<ToolServers>);

#[pymethods]
impl Servers {
    /// Starts those of `file`, or else of `json`.
    #[new]
    fn new(file: Option<PathBuf>, json: &str) -> PyResult<Self> {
        let configs = match file {
            Some(file) => ServerConfig::from_file(&file),
            None => ServerConfig::from_json(&serde_json::from_str(json).map_err(errors::invalid)?),
        };
        let notify = |notice: &str| drop(writeln!(std::io::stderr(), "runpen: {notice}"));
        match configs.and_then(|configs| ToolServers::start(configs, notify)) {
            Ok(servers) => Ok(Self(Arc::new(servers))),
            Err(Error::Invalid(why)) => Err(errors::invalid(format!("tool_servers: {why}"))),
            Err(error) => Err(EngineError::new_err(error.to_string())),
        }
    }

    fn stop(&self) -> Call {
        let servers = self.0.clone();
        Call::plain(async move {
            servers.stop().await;
            Ok(Value::Null)
        })
    }
}
