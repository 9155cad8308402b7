//! The host's tools, as an object that stands for the `tools` module.

use std::collections::{BTreeSet, VecDeque};

use monty::ReplFunctionCall;
use monty_types::{
    ExcType, ExtFunctionResult, MontyClassInstance, MontyClassType, MontyException, MontyObject,
    MontyUuid,
};
use runtime_core::Value;
use runtime_core::engine::{Answer, Finished, Operation};
use runtime_worker::HOST;

use crate::convert::{self, Refusal};
use crate::errors::interruption;

/// The name that rewritten imports read, which a guest's own `tools` does not hide.
pub(crate) const GLOBAL: &str = "__tools__";
// No identifier holds a dot, so these tell a tool from a call to an undefined name.
const BLOCKING: &str = "tools.";
const CONCURRENT: &str = "tools.aio.";

/// The tools' paths, and the search that every guest has.
fn paths() -> Vec<String> {
    let mut paths = HOST.tool_names().unwrap_or_default();
    if !paths.is_empty() && !paths.iter().any(|path| path == "search_tools") {
        paths.push("search_tools".into());
    }
    paths
}

/// The names that follow `prefix` in `paths`, each once.
fn members_of<'p>(paths: &'p [String], prefix: &str) -> BTreeSet<&'p str> {
    paths.iter().filter_map(|path| path.strip_prefix(prefix)?.split('.').next()).collect()
}

/// What `from tools import *` binds.
pub(crate) fn members() -> Vec<String> {
    members_of(&paths(), "").into_iter().chain(["aio", "ToolError"]).map(String::from).collect()
}

pub(crate) fn module() -> MontyObject {
    let paths = paths();
    let mut last_id = 0;
    let aio = namespace(&paths, CONCURRENT, "", Vec::new(), &mut last_id);
    namespace(&paths, BLOCKING, "", vec![("aio", aio)], &mut last_id)
}

/// The object for the tools whose path starts with `prefix`. `kind` tells how they are called.
fn namespace<'p>(
    paths: &'p [String],
    kind: &str,
    prefix: &str,
    mut members: Vec<(&'p str, MontyObject)>,
    last_id: &mut u128,
) -> MontyObject {
    for name in members_of(paths, prefix) {
        let path = format!("{prefix}{name}");
        members.push(match paths.contains(&path) {
            true => {
                (name, MontyObject::Function { name: format!("{kind}{path}"), docstring: None })
            }
            false => (name, namespace(paths, kind, &format!("{path}."), Vec::new(), last_id)),
        });
    }
    *last_id += 2;
    let attrs =
        members.into_iter().map(|(name, member)| (MontyObject::String(name.into()), member));
    MontyObject::ClassInstance(Box::new(MontyClassInstance {
        class_type: MontyClassType {
            name: format!("{kind}{prefix}").trim_end_matches('.').into(),
            id: MontyUuid::from_u128(*last_id - 1),
            host_defined: true,
            is_dataclass: false,
            attrs: Vec::new().into(),
        },
        instance_id: MontyUuid::from_u128(*last_id),
        attrs: attrs.collect(),
    }))
}

/// The concurrent calls of one step.
#[derive(Default)]
pub(crate) struct Tools {
    /// Calls that wait for the host to have room, with their ids.
    queued: VecDeque<(u32, Operation)>,
    finished: Vec<(u32, ExtFunctionResult)>,
    running: usize,
}

impl Tools {
    pub(crate) fn call(&mut self, call: &mut ReplFunctionCall) -> ExtFunctionResult {
        let called = std::mem::take(&mut call.function_name);
        if call.object_id.is_some() {
            let message = match HOST.tool_help(called.clone()) {
                Err(missing) => missing.to_string(),
                Ok(_) => format!("the tool {called} is in another namespace"),
            };
            return raise(ExcType::AttributeError, message);
        }
        let Some(name) = called.strip_prefix(CONCURRENT).or(called.strip_prefix(BLOCKING)) else {
            return ExtFunctionResult::NotFound(called);
        };
        let arguments = match arguments(name, call) {
            Ok(arguments) => arguments,
            Err(error) => return error,
        };
        if !called.starts_with(CONCURRENT) {
            return outcome(HOST.call_tool(name.into(), arguments));
        }
        self.queued
            .push_back((call.call_id, Operation::CallTool { name: name.into(), args: arguments }));
        // Only the head of the queue can have become startable.
        if self.queued.len() == 1 {
            self.start_queued();
        }
        ExtFunctionResult::Future(call.call_id)
    }

    /// Waits until at least one of the calls that Monty knows as `pending` has finished.
    pub(crate) fn settle(
        &mut self,
        pending: &[u32],
    ) -> Result<Vec<(u32, ExtFunctionResult)>, MontyException> {
        let pending: std::collections::HashSet<_> = pending.iter().collect();
        loop {
            self.finished.retain(|(id, _)| pending.contains(id));
            if !self.finished.is_empty() {
                return Ok(std::mem::take(&mut self.finished));
            }
            if self.running == 0 {
                return Err(MontyException::runtime_error(
                    "the call that started this tool has ended",
                ));
            }
            for Finished { id, result } in HOST.wait(None).map_err(|_| interruption())? {
                self.finished.push((id as u32, outcome(result.map(Answer::into_value))));
                self.running -= 1;
            }
            self.start_queued();
        }
    }

    fn start_queued(&mut self) {
        while let Some((id, call)) = self.queued.front() {
            match HOST.start((*id).into(), call.clone()) {
                Ok(false) => return,
                Ok(true) => self.running += 1,
                Err(error) => self.finished.push((*id, outcome(Err(error)))),
            }
            self.queued.pop_front();
        }
    }
}

/// Keyword arguments, on top of at most one dict.
fn arguments(name: &str, call: &mut ReplFunctionCall) -> Result<Value, ExtFunctionResult> {
    let base = match (call.args.pop(), call.args.is_empty()) {
        (None, _) => Vec::new().into(),
        (Some(MontyObject::Dict(pairs)), true) => pairs,
        _ => {
            return Err(raise(
                ExcType::TypeError,
                format!("{name}() takes keyword arguments, or one dict of them"),
            ));
        }
    };
    let all = MontyObject::Dict(base.into_iter().chain(call.kwargs.drain(..)).collect());
    convert::from_monty(&all).map_err(|refusal| match refusal {
        Refusal::Kind(message) => raise(ExcType::TypeError, format!("{name}(): {message}")),
        Refusal::Over(limit) => raise(ExcType::ValueError, limit.to_string()),
    })
}

fn outcome(result: Result<Value, impl std::fmt::Display>) -> ExtFunctionResult {
    match result {
        Ok(value) => convert::to_monty(value).into(),
        Err(error) => MontyException::runtime_error(error).into(),
    }
}

fn raise(kind: ExcType, message: String) -> ExtFunctionResult {
    MontyException::new(kind, Some(message)).into()
}
