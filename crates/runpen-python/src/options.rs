//! From keyword arguments to the library's settings. `python/runpen/_options.py` documents them.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use runpen::detect::Syntax;
use runpen::fs::{MemoryMount, Mode};
use runpen::{CallOptions, Config, Env, Limits, MountConfig, Stdin, front_end};

use crate::arguments::Argument;

/// What a workspace has, and a call can change.
#[derive(Default)]
struct Common {
    language: Option<Syntax>,
    env: Env,
    cwd: Option<PathBuf>,
    limits: Limits,
}

/// The keyword arguments of a call.
#[derive(Default)]
pub(crate) struct OfCall {
    pub(crate) language: Option<Syntax>,
    pub(crate) stdin: Stdin,
    pub(crate) is_streamed: bool,
    pub(crate) options: CallOptions,
}

pub(crate) fn of_workspace(keywords: &Bound<'_, PyAny>) -> PyResult<Config> {
    let mut config = Config::default();
    let own = ["engines", "preload", "unconfined"];
    let common = read(keywords, &own, |argument| {
        match argument.0 {
            "engines" => config.engines = argument.texts()?,
            "preload" => config.preload = argument.texts()?,
            _ => config.unconfined = argument.flag()?,
        }
        Ok(())
    })?;
    Common { language: config.language, env: config.env, cwd: config.cwd, limits: config.limits } =
        common;
    Ok(config)
}

pub(crate) fn of_call(keywords: &Bound<'_, PyAny>) -> PyResult<OfCall> {
    let mut call = OfCall::default();
    let common = read(keywords, &["stdin", "engine", "on_output", "data"], |argument| {
        match argument.0 {
            "stdin" => call.stdin = argument.content()?.into(),
            "engine" => call.options.engine = Some(argument.text()?),
            "on_output" if argument.1.is_callable() => call.is_streamed = true,
            "on_output" => return Err(argument.wrong_type("a function")),
            // The data stays in Python.
            _ => {}
        }
        Ok(())
    })?;
    call.language = common.language;
    call.options.env = common.env;
    call.options.cwd = common.cwd;
    call.options.limits = Some(common.limits);
    Ok(call)
}

/// Gives `set` the keywords that are named in `own`. One that is `None` counts as absent.
fn read(
    keywords: &Bound<'_, PyAny>,
    own: &[&str],
    mut set: impl FnMut(Argument<'_, '_>) -> PyResult<()>,
) -> PyResult<Common> {
    let mut common = Common::default();
    for (name, object) in Argument("options", keywords).entries()? {
        let argument = Argument(&name, &object);
        let is_common = ["language", "env", "cwd", "timeout", "memory", "limits"].contains(&&*name);
        if !is_common && !own.contains(&&*name) {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
        }
        match argument.0 {
            _ if object.is_none() => {}
            "language" => common.language = Some(argument.parsed(front_end::syntax_named)?),
            "cwd" => common.cwd = Some(argument.path()?),
            "timeout" | "memory" => common.limits = with_limit(common.limits, &name, argument)?,
            "env" => {
                for (key, value) in argument.entries()? {
                    let value = Argument(&format!("env[{key:?}]"), &value).text()?;
                    common.env.insert(key, value);
                }
            }
            "limits" => {
                for (key, value) in argument.entries()? {
                    let label = format!("limits[{key:?}]");
                    common.limits = with_limit(common.limits, &key, Argument(&label, &value))?;
                }
            }
            _ => set(argument)?,
        }
    }
    Ok(common)
}

fn with_limit(limits: Limits, name: &str, argument: Argument<'_, '_>) -> PyResult<Limits> {
    if name == "timeout" {
        return Ok(limits.timeout(argument.duration()?));
    }
    front_end::with_limit(limits, name, argument.amount()?).map_err(|it| argument.invalid(it))
}

/// From a guest path, a host path or `None`, and a mode.
pub(crate) fn mount([guest, host, mode]: &[Bound<'_, PyAny>; 3]) -> PyResult<MountConfig> {
    let guest = Argument("mounts", guest).path()?;
    let mode: Mode = Argument("mounts: mode", mode).parsed(front_end::mode_named)?;
    Ok(match host.is_none() {
        true => MountConfig::tree(guest, Arc::new(MemoryMount::new()), mode),
        false => MountConfig::folder(guest, Argument("mounts", host).path()?, mode),
    })
}
