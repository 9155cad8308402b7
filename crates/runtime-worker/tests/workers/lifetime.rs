//! Processes that are killed, and processes that must not be left behind.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use runtime_core::engine::EngineRuntime;
use runtime_core::{CancellationToken, Evaluator, Outcome};
use runtime_worker::WorkerPool;
use rustix::process::{Pid, Resource, Rlimit, Signal};

use crate::conversation::OnOutput;
use crate::probe::{Probe, Runtime, args, runtime, step, value};
use crate::processes::{self, process};

/// The session's worker, and its template.
async fn pids(runtime: &Runtime) -> [i32; 2] {
    let pids = step(runtime, args("pids", 0)).await.value.unwrap();
    [0, 1].map(|at| pids.as_list().unwrap()[at].as_i64().unwrap() as i32)
}

/// A template and its workers, zombies included: it leads their process group.
fn family(template: i32) -> Vec<i32> {
    processes::all().filter(|it| it.group == template).map(|it| it.pid).collect()
}

fn kill(pid: i32) {
    rustix::process::kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).ok();
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30), "never: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[tokio::test]
async fn a_killed_worker_costs_one_result() {
    let (runtime, printed) = (runtime(), CancellationToken::new());
    let [worker, _] = pids(&runtime).await;
    let hang = args("hang", 0).sink(Arc::new(OnOutput(printed.clone(), false)));
    let (result, ()) = tokio::join!(step(&runtime, hang), async {
        printed.cancelled().await;
        kill(worker);
    });
    assert_eq!(result.outcome, Outcome::Crashed);
    assert!(result.error.unwrap().ends_with("killed by signal 9"));

    let [idle, _] = pids(&runtime).await;
    kill(idle);
    eventually("an idle worker is reaped", || process(idle).is_none());
    let result = step(&runtime, args("jobs", 0)).await;
    assert_eq!((result.outcome, result.session_reset), (Outcome::Crashed, true));
    assert_eq!(step(&runtime, args("jobs", 0)).await.value, Some(1.into()));
}

#[tokio::test]
async fn a_killed_template_and_killed_spares_cost_nothing() {
    let runtime = runtime();
    let [worker, template] = pids(&runtime).await;
    eventually("spares are forked", || family(template).len() > 2);
    kill(template);
    eventually("the template is reaped", || process(template).is_none());
    family(template).into_iter().filter(|pid| *pid != worker).for_each(kill);
    eventually("the spares are reaped", || family(template) == [worker]);
    assert_eq!(value(&runtime, "jobs", 0).await, 1.into());
    assert_eq!(step(&runtime, args("jobs", 0)).await.value, Some(2.into()));
}

#[tokio::test]
async fn kills_at_any_moment_leave_a_working_pool_and_no_process() {
    let (runtime, mut templates) = (runtime(), Vec::new());
    for round in 0..40 {
        let pids = value(&runtime, "pids", 0).await;
        let template = pids.as_list().unwrap()[1].as_i64().unwrap() as i32;
        templates.push(template);
        let killer = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_micros(round * 70));
            rustix::process::kill_process_group(Pid::from_raw(template).unwrap(), Signal::KILL)
                .ok();
        });
        while !killer.is_finished() {
            if let Err(error) = runtime.eval(args("lines", 1000)).await {
                assert_eq!(error.transcript.expect(&error.message).outcome, Outcome::Crashed);
            }
        }
        eventually("the killed are reaped", || family(template).is_empty());
    }
    drop(runtime);
    eventually("all are reaped", || templates.iter().all(|pid| family(*pid).is_empty()));
}

#[tokio::test]
async fn dropping_a_call_or_the_pool_ends_its_processes() {
    let (runtime, printed) = (runtime(), CancellationToken::new());
    let [worker, template] = pids(&runtime).await;
    let hang = args("hang", 0).sink(Arc::new(OnOutput(printed.clone(), false)));
    assert!(printed.run_until_cancelled(step(&runtime, hang)).await.is_none());
    eventually("the worker is reaped", || process(worker).is_none());
    pids(&runtime).await;
    drop(runtime);
    eventually("the rest are reaped", || family(template).is_empty());
}

/// Runs the calling test again in a process of its own, and gives the template that it names on
/// standard error. `None` in that process.
fn in_another_host(test: &str) -> Option<(Child, i32)> {
    const ROLE: &str = "RUNPEN_TEST_IS_THE_HOST";
    if std::env::var_os(ROLE).is_some() {
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([test, "--nocapture"]).env(ROLE, "1").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut host = command.spawn().unwrap();
    let line = BufReader::new(host.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    Some((host, line.parse().expect(&line)))
}

#[tokio::test]
async fn no_worker_outlives_a_killed_host() {
    let Some((mut host, template)) = in_another_host("no_worker_outlives_a_killed_host") else {
        let (runtime, printed) = (runtime(), CancellationToken::new());
        let [_, template] = pids(&runtime).await;
        let hang = args("hang", 0).sink(Arc::new(OnOutput(printed.clone(), false)));
        tokio::join!(step(&runtime, hang), async {
            printed.cancelled().await;
            eprintln!("{template}");
        });
        return;
    };
    assert!(family(template).len() >= 2);
    host.kill().unwrap();
    host.wait().unwrap();
    // Reaping them is now up to the init process.
    let dead = |pid| process(pid).is_none_or(|it| it.is_zombie);
    eventually("they die", || family(template).into_iter().all(dead));
}

#[tokio::test]
async fn a_host_that_exits_reaps_more_sessions_than_it_had_descriptors() {
    // Orphans then come to this process, which leaves them as zombies.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).unwrap();
    let Some((mut host, template)) = in_another_host("a_host_that_exits_reaps") else {
        let few = Rlimit { current: Some(64), ..rustix::process::getrlimit(Resource::Nofile) };
        rustix::process::setrlimit(Resource::Nofile, few).unwrap();
        let runtime = runtime();
        for session in 0..100 {
            runtime.eval(args("jobs", 0).session(session.to_string())).await.unwrap();
        }
        eprintln!("{}", pids(&runtime).await[1]);
        std::process::exit(0);
    };
    assert!(host.wait().unwrap().success());
    assert_eq!(family(template), [0; 0]);
}

#[tokio::test]
async fn a_pool_can_name_its_worker_program() {
    let on = |program: &std::path::Path| {
        EngineRuntime::on(WorkerPool::<Probe>::with_program(Default::default(), program))
    };
    assert_eq!(value(&on(&std::env::current_exe().unwrap()), "echo", 7).await, 7.into());
    for (program, reason) in [("/no/such/worker", "No such file"), ("/bin/true", "without serving")]
    {
        let error = on(program.as_ref()).eval(args("echo", 7)).await.unwrap_err().message;
        assert!(error.contains(program) && error.contains(reason), "{error}");
    }
}

#[test]
fn a_helper_of_another_protocol_says_so_and_never_reaches_main() {
    let mut helper = std::process::Command::new(std::env::current_exe().unwrap());
    let output = helper.args(["--runpen-helper", "probe", "0.0.0-0", "1"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("another build of runpen"), "{said}");
    assert_eq!((output.status.code(), &*output.stdout), (Some(1), &b""[..]));
}
