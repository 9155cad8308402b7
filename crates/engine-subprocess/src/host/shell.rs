//! Running bash and sh, and talking to `tools` and `session.sh`. Their messages are fields that
//! each end in a NUL.

use std::fmt::Write;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use runtime_core::engine::{EvalJob, FailureKind, Host, Job, Reply, Source, script_as_typed};
use runtime_core::{Dialect, Value};
use runtime_worker::frames::Frame;

use super::driver::{Link, malformed, receive};
use super::interpreter::Interpreter;
use super::streams::write_all;
use crate::plan::{GUEST_FILES, Plan};

/// The kernel takes no argument longer than 128 KiB.
const MAX_INLINE_BYTES: usize = 100 << 10;

/// Fills in the command line.
pub(super) fn invoke(plan: &mut Plan, job: &Job, interpreter: &Interpreter) {
    let Job::Run(job) = job else {
        let is_sh = matches!(job, Job::Eval(eval) if eval.dialect == Dialect::Sh);
        plan.args =
            is_sh.then_some("--posix").into_iter().chain(["-s"]).map(String::from).collect();
        return;
    };
    let mut command = "bash";
    if job.dialect == Dialect::Sh {
        plan.program = Path::new("/bin/sh").into();
        command = "sh";
    } else {
        plan.program.clone_from(&interpreter.program);
    }
    plan.env.extend(job.env.clone());
    plan.args.clone_from(&job.switches);
    let (source, path) = match &job.source {
        Source::Code(code) | Source::Module(code) => (code.as_bytes(), None),
        Source::Script(content) => (&content[..], None),
        Source::File { path, content } => (&content[..], path.to_str()),
    };
    let cleaned = script_as_typed(source);
    let name = job.name.as_deref().unwrap_or(command);
    let is_intact = cleaned == source;
    let start = match (path.filter(|_| is_intact), String::from_utf8(cleaned)) {
        (Some(path), _) => vec![path.into()],
        (None, Ok(text)) if text.len() < MAX_INLINE_BYTES && !text.contains('\0') => {
            vec!["-c".into(), "--".into(), text, name.into()]
        }
        (None, text) => {
            plan.script = Some(text.map_or_else(|odd| odd.into_bytes(), String::into_bytes));
            vec![format!("{GUEST_FILES}main")]
        }
    };
    plan.args.extend(start.into_iter().chain(job.args.iter().cloned()));
}

/// `text` as one word of the shell, which holds no NUL.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\0', "").replace('\'', r"'\''"))
}

/// The commands that do one evaluation, for a bash that reads them from its standard input.
fn commands(job: EvalJob, link: &mut Link, host: &Host) -> String {
    let mut text =
        String::from("declare -F __runpen_parses >/dev/null || . \"${PATH##*:}/session.sh\"; ");
    if let Some(env) = job.env {
        for name in link.env.keys().filter(|name| !env.contains_key(*name)) {
            write!(text, "unset -v -- {} 2>/dev/null; ", quote(name)).ok();
        }
        for (name, value) in &env {
            write!(text, "__runpen_export {} {}; ", quote(name), quote(value)).ok();
        }
        link.env = env;
    }
    if link.follow(host) {
        write!(text, "cd -- {}; ", quote(&link.cwd.to_string_lossy())).ok();
    }
    for (name, value) in job.inputs {
        let value =
            value.as_str().map_or_else(|| value.to_string_with_wide_integers(), String::from);
        write!(text, "printf -v {} %s {}; ", quote(&name), quote(&value)).ok();
    }
    let code = quote(&String::from_utf8_lossy(&script_as_typed(job.code.as_bytes())));
    let (session, end) =
        if job.session { ("session", "__runpen_send done $?") } else { ("once", "exit") };
    let run = format!("eval -- \"$__runpen_code\" </dev/null; {end}");
    writeln!(text, "__runpen_code={code}; if __runpen_parses {session}; then {run}; fi").ok();
    text
}

/// Serves the guest until it replies. `None` if the supervisor will tell how it ends.
pub(super) async fn converse(
    link: &mut Link,
    script: &mut Option<OwnedFd>,
    job: Job,
    host: &Host,
) -> Option<Reply> {
    match job {
        Job::Run(_) => {}
        Job::Finish => *script = None,
        Job::Eval(job) => {
            let commands = commands(job, link, host);
            write_all(script.as_ref()?.as_fd(), commands.as_bytes()).await.ok()?;
        }
    }
    loop {
        let mut message = receive(&link.channel, &mut link.inbox, host).await?;
        let Frame::Whole(bytes) = message.frame() else {
            return Some(Reply::Crashed(
                "it sent a message that is past the limit on values".into(),
            ));
        };
        let text = String::from_utf8_lossy(bytes);
        let (id, result) = match text.split_terminator('\0').take(5).collect::<Vec<_>>()[..] {
            ["done", "0"] => return Some(Reply::Value(None)),
            ["done", code] => return Some(Reply::Exited(code.parse().unwrap_or(1))),
            ["incomplete", message] => return Some(Reply::Incomplete(message.into())),
            ["syntax", message] => return Some(Reply::failed(FailureKind::Syntax, message)),
            ["tools", id] => (id, help(host, "").await),
            ["tool", id, name, "--help"] => (id, help(host, name).await),
            ["tool", id, name, arguments] => (id, call(host, name, arguments).await),
            _ => return Some(malformed()),
        };
        let (status, text) = result.map_or_else(|message| (1, message), |json| (0, json));
        let response = format!("{id:.20} {status} {}\0", text.replace('\0', ""));
        write_all(link.channel.as_fd(), response.as_bytes()).await.ok()?;
    }
}

/// A tool's stub. For a namespace, or with no name, the names of all tools.
async fn help(host: &Host, name: &str) -> Result<String, String> {
    let ask = async |op, args| host.serve(op, args).await.map_err(|error| error.to_string());
    if !name.is_empty()
        && let Value::String(stub) = ask("tool_help", vec![name.into()]).await?
    {
        return Ok(stub.trim_end().into());
    }
    let names = ask("tools", Vec::new()).await?;
    let names = names.as_list().unwrap_or_default().iter().filter_map(Value::as_str);
    Ok(names.collect::<Vec<_>>().join("\n"))
}

async fn call(host: &Host, name: &str, arguments: &str) -> Result<String, String> {
    let arguments =
        Value::parse_json(arguments).map_err(|error| format!("{name:.200}: {error}"))?;
    let mut budget = runtime_core::engine::ValueBudget::new(host.limits());
    budget.value(&arguments).map_err(|limit| limit.to_string())?;
    let value = host.call_tool(name, arguments).await;
    value.map(|value| value.to_string_with_wide_integers()).map_err(|error| error.to_string())
}
