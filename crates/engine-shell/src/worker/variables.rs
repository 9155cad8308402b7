//! A session's variables: what the caller sets, and what policy lets a call keep.
//!
//! bashkit has no hook on assignment, so a call's changes are found when it ends. What a stage
//! gets is checked by the host, against the exported variables that the call started with.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use bashkit::{Bash, ShellState};
use runtime_core::{Env, Map, Value};

use super::{Session, call};

/// The shell sets these itself, after every command.
const AUTOMATIC: [&str; 4] = ["_", "BASH_SOURCE", "LINENO", "PIPESTATUS"];

pub(super) fn apply(session: &mut Session, env: Option<Env>, cwd: &Path, inputs: Map) {
    let env = env.filter(|env| *env != session.env);
    if env.is_none() && inputs.is_empty() && session.cwd == cwd {
        return;
    }
    let mut state = session.bash.shell_state();
    if let Some(env) = env {
        for name in session.env.keys().chain(env.keys()) {
            state.env.remove(name);
            state.variables.remove(name);
        }
        state.env.extend(env.clone());
        session.env = env;
    }
    if session.cwd != cwd {
        (session.cwd, state.cwd) = (cwd.into(), cwd.into());
    }
    for (name, value) in inputs {
        let text =
            value.as_str().map_or_else(|| value.to_string_with_wide_integers(), String::from);
        super::intact::note_input(text.as_bytes());
        state.variables.insert(name, text);
    }
    session.bash.restore_shell_state(&state);
}

/// Tells the host the exported variables before any of the guest's code runs.
pub(super) fn declare_exported(bash: &Bash) -> ShellState {
    let state = bash.shell_state();
    call(
        "exported",
        [Value::map(state.env.iter().map(|(name, value)| (name, value.as_str().into())))],
    )
    .ok();
    state
}

pub(super) fn undo_denied(bash: &mut Bash, before: &ShellState) {
    let mut after = bash.shell_state();
    let names: BTreeSet<String> = names(before).chain(names(&after)).cloned().collect();
    for name in names {
        let (old, new) = (value_of(before, &name), value_of(&after, &name));
        let exported = [before, &after].map(|state| state.env.get(&name).cloned());
        let automatic = AUTOMATIC.contains(&&*name) && exported[0] == exported[1];
        let asked =
            [[old, new], exported].into_iter().filter(|[old, new]| old != new && !automatic);
        let mut asked: Vec<_> = asked.collect();
        asked.dedup_by(|exported, plain| exported[1] == plain[1]);
        if !asked.into_iter().all(|[old, new]| {
            call("may_keep", [name.as_str().into(), old.into(), new.into()])
                .is_ok_and(|kept| kept == true.into())
        }) {
            restore(&name, &before.env, &mut after.env);
            restore(&name, &before.variables, &mut after.variables);
            restore(&name, &before.var_attrs, &mut after.var_attrs);
            restore(&name, &before.namerefs, &mut after.namerefs);
            restore(&name, &before.arrays, &mut after.arrays);
            restore(&name, &before.assoc_arrays, &mut after.assoc_arrays);
        }
    }
    bash.restore_shell_state(&after);
}

fn names(state: &ShellState) -> impl Iterator<Item = &String> {
    let scalars = state.env.keys().chain(state.variables.keys()).chain(state.namerefs.keys());
    scalars.chain(state.arrays.keys()).chain(state.assoc_arrays.keys())
}

/// An array is its elements with spaces between, and a reference is the name that it refers to.
fn value_of(state: &ShellState, name: &str) -> Option<String> {
    fn joined<K: Ord>(elements: &HashMap<K, String>) -> String {
        elements
            .iter()
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    }
    let array =
        || state.arrays.get(name).map(joined).or_else(|| state.assoc_arrays.get(name).map(joined));
    let scalar = || state.variables.get(name).or(state.env.get(name)).cloned();
    state.namerefs.get(name).cloned().or_else(array).or_else(scalar)
}

fn restore<T: Clone>(name: &str, before: &HashMap<String, T>, after: &mut HashMap<String, T>) {
    match before.get(name) {
        Some(old) => after.insert(name.into(), old.clone()),
        None => after.remove(name),
    };
}
