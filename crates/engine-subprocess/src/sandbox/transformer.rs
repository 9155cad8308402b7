//! Strips types and lowers syntax for Node. It parses hostile source, so it is confined as the
//! guest is, and never runs in the host.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use lang_js::{Goal, SyntaxError};
use lang_python::marshal;
use runtime_core::engine::ValueBudget;
use runtime_core::{Limits, Value};
use runtime_worker::helper::{close_other_descriptors, exit};
use rustix::process::WaitOptions;

use super::launch::Restrictions;
use crate::frames::frame;
use crate::sys;

/// Starts one, and returns the guest's end of its socket.
pub(super) fn start(restrictions: Restrictions) -> io::Result<OwnedFd> {
    let (ours, theirs) = UnixStream::pair()?;
    if sys::fork(0)?.is_none() {
        let serve = || {
            rustix::stdio::dup2_stdin(&ours)?;
            restrictions.apply()?;
            close_other_descriptors()?;
            supervise(rustix::stdio::stdin().as_fd().try_clone_to_owned()?.into())
        };
        exit(serve().is_err().into());
    }
    Ok(theirs.into())
}

/// Source that nests deeply enough overflows the parser's stack, which ends only a fork.
fn supervise(mut socket: UnixStream) -> io::Result<()> {
    loop {
        let Some(child) = sys::fork(0)? else {
            while answer(&mut socket).is_ok() {}
            exit(0)
        };
        let ended = rustix::process::waitpid(Some(child), WaitOptions::empty())?;
        if ended.is_some_and(|(_, status)| status.exit_status() == Some(0)) {
            return Ok(());
        }
        let message = "the source is too large or nests too deeply".into();
        let error = SyntaxError { message, line: 1, column: 1, incomplete: false };
        socket.write_all(&frame(&vec!["thrown".into(), error.into_value()].into()))?;
    }
}

fn answer(socket: &mut UnixStream) -> io::Result<()> {
    let mut length = [0; 4];
    let mut body = Vec::new();
    socket.read_exact(&mut length)?;
    Read::take(&*socket, u32::from_le_bytes(length).into()).read_to_end(&mut body)?;
    let budget = ValueBudget::new(&Limits::default().value_bytes(u64::MAX));
    let request = marshal::decode_message(&body, &budget).ok().and_then(|words| serve(&words));
    let response: Vec<Value> = match request.ok_or(io::ErrorKind::InvalidData)? {
        Ok(value) => vec!["ok".into(), value],
        Err(error) => vec!["thrown".into(), error.into_value()],
    };
    socket.write_all(&frame(&response.into()))
}

fn serve(request: &[Value]) -> Option<Result<Value, SyntaxError>> {
    let [op, source, goal, rest @ ..] = request else { return None };
    let source = source.as_str()?;
    let goal = Goal::named(goal.as_str()?)?;
    Some(match (op.as_str()?, rest) {
        ("transform", [typescript, constants]) => {
            let constants: Vec<_> = constants.as_list()?.iter().filter_map(Value::as_str).collect();
            lang_js::transform(source, goal, typescript.as_bool()?, &constants)
        }
        ("strip", []) => lang_js::strip_types(source, goal).map(|stripped| {
            let map = stripped.map.iter().flatten().flat_map(|n| n.to_ne_bytes()).collect();
            Value::map([("code", stripped.code.into()), ("map", Value::Bytes(map))])
        }),
        _ => return None,
    })
}
