//! Jobs, values, output, calls and interruption.

use std::sync::Arc;
use std::time::Duration;

use runtime_core::engine::{Job, RunJob, Source};
use runtime_core::{
    BigInt, CancellationToken, Dialect, EvalErrorKind, Evaluator, Language, LanguageRuntime,
    Limits, Outcome, OutputSink, RunArgs, Stream, Tool, Value, Workspace, async_trait,
};

use crate::probe::{MIB, args, runtime, step, value};

/// Cancels a token at the first output, and perhaps refuses that output.
pub(crate) struct OnOutput(pub(crate) CancellationToken, pub(crate) bool);

#[async_trait]
impl OutputSink for OnOutput {
    async fn write(&self, _: Stream, _: &[u8]) -> std::io::Result<()> {
        self.0.cancel();
        if self.1 { Err(std::io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }
}

#[tokio::test]
async fn a_job_arrives_whole() {
    let run = RunArgs::script("é.py", *b"\xff\n").args(["", "b"]).env("A", "1");
    let job = Job::Run(RunJob {
        source: Source::Script(b"\xff\n".into()),
        name: Some("é.py".into()),
        args: run.args.clone(),
        switches: Vec::new(),
        dialect: Dialect::Standard,
        env: run.options.env.clone(),
    });
    assert_eq!(runtime().run(run).await.unwrap().stdout_text(), format!("{job:?}"));
}

#[tokio::test]
async fn values_cross_exactly_at_any_size() {
    let runtime = runtime();
    let odd = Value::map([("nan", f64::NAN.into()), ("big", (BigInt::from(-1) << 70u8).into())]);
    let large = Value::Bytes((0..10 * MIB).map(|at| (at % 251) as u8).collect());
    for sent in [odd, large, (0..200_000).collect()] {
        assert!(value(&runtime, "echo", sent.clone()).await == sent);
    }
    value(&runtime, "nest", 200).await;
    let error = runtime.eval(args("nest", 201)).await.unwrap_err();
    assert_eq!(error.kind, EvalErrorKind::Limit);
    assert!(error.message.contains("depth limit is 200"), "{error}");
}

#[tokio::test]
async fn output_keeps_its_order_through_a_full_ring() {
    let result = runtime().eval(args("lines", 300_000)).await.unwrap();
    assert!(result.stdout_text().lines().map(|line| line.parse::<i32>().unwrap()).eq(0..300_000));
}

#[tokio::test]
async fn a_refusing_sink_breaks_the_pipe() {
    let sink = Arc::new(OnOutput(CancellationToken::new(), true));
    let result = runtime().eval(args("flood", 200).sink(sink)).await.unwrap();
    assert_eq!(result.value, Some(true.into()));
}

#[tokio::test]
async fn files_and_tools_are_served_under_a_small_value_limit() {
    let echo = Tool::new("echo", "", serde_json::json!({}), |args| async { Ok(args) });
    let limits = Limits::default().value_bytes(4 * MIB as u64);
    let workspace =
        Workspace::builder().runtime(runtime()).tool(echo).limits(limits).build().unwrap();
    let call = async |call: Vec<Value>| {
        let result = workspace.eval(Language::Python, args("call", call).session("s")).await;
        result.unwrap().value.unwrap()
    };
    let given = Value::map([("id", 1.into())]);
    assert_eq!(call(vec!["tool".into(), "echo".into(), given.clone()]).await, given);
    assert_eq!(call(vec!["stat".into(), "/none".into()]).await, "No such file or directory".into());

    let file = call(vec!["open".into(), "/tmp/a".into(), 0o101.into(), 0o644.into()]).await;
    let data = Value::Bytes(vec![7; 3 * MIB + 1]);
    call(vec!["write".into(), file.clone(), data, 5.into()]).await;
    let status = call(vec!["fstat".into(), file]).await;
    assert_eq!(status.as_list().unwrap()[3], (3 * MIB as u64 + 6).into());
}

#[tokio::test]
async fn output_before_a_timeout_is_kept() {
    let runtime = runtime();
    step(&runtime, args("jobs", 0)).await;
    let limits = Limits::default().timeout(Duration::from_secs(1));
    let result = step(&runtime, args("hang", 0).limits(limits)).await;
    assert_eq!((result.outcome, &*result.stdout), (Outcome::TimedOut, &b"a"[..]));
    assert!(result.session_reset);
    assert_eq!(step(&runtime, args("jobs", 0)).await.value, Some(1.into()));
}

#[tokio::test]
async fn an_interrupted_session_keeps_its_state() {
    let (runtime, token) = (runtime(), CancellationToken::new());
    let sink = Arc::new(OnOutput(token.clone(), false));
    let result = step(&runtime, args("wait for interrupt", 0).cancel(token).sink(sink)).await;
    assert_eq!((result.outcome, result.session_reset), (Outcome::Cancelled, false));

    let limits = Limits::default().timeout(Duration::from_millis(50));
    let sleep = args("call", vec!["wait".into(), 60.into()]).limits(limits);
    assert_eq!(step(&runtime, sleep).await.outcome, Outcome::TimedOut);
    assert_eq!(step(&runtime, args("jobs", 0)).await.value, Some(3.into()));
}

#[tokio::test]
async fn a_crash_names_its_cause_and_keeps_the_output() {
    let runtime = runtime();
    let result = step(&runtime, args("panic", 0)).await;
    assert_eq!((result.outcome, &*result.stdout), (Outcome::Crashed, &b"a"[..]));
    assert_eq!(result.error.unwrap(), "the probe engine crashed: on purpose");

    let result = step(&runtime, args("recurse", 0)).await;
    assert_eq!(result.error.unwrap(), "the probe engine crashed: its stack overflowed");
    assert!(value(&runtime, "recurse with care", 0).await.as_i64() > Some(1000));
}

#[tokio::test(flavor = "multi_thread")]
async fn many_callers_each_get_their_own_answer() {
    let (runtime, mut calls) = (Arc::new(runtime()), tokio::task::JoinSet::new());
    for number in 0..300 {
        let runtime = runtime.clone();
        calls
            .spawn(async move { assert_eq!(value(&runtime, "echo", number).await, number.into()) });
    }
    calls.join_all().await;
}

#[test]
fn a_session_outlives_the_thread_and_the_executor_that_began_it() {
    let runtime = runtime();
    for jobs in 1..=3 {
        let call = || {
            let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
            executor.unwrap().block_on(step(&runtime, args("jobs", 0)))
        };
        let result = std::thread::scope(|scope| scope.spawn(call).join().unwrap());
        assert_eq!(result.value, Some(jobs.into()));
    }
}

#[tokio::test]
async fn a_file_operation_can_be_started_and_awaited() {
    let expected = vec!["7 Dir".into(), "8 No such file or directory".into()];
    assert_eq!(value(&runtime(), "start", 0).await, Value::List(expected));
}
