//! A captured stage, running as a task of the host.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use runtime_core::{
    Env, Language, OutputSink, Program, RunArgs, Stages, Stdin, Stream, Value, async_trait,
};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinSet;

use super::command_line::{self, Parsed};

/// How many pieces of output may wait for the shell before the stage is held up.
const BACKLOG: usize = 4;
const INPUT_BYTES: usize = 64 << 10;

pub(super) struct Invocation {
    pub(super) stages: Stages,
    pub(super) language: Language,
    pub(super) argv: Vec<String>,
    pub(super) env: Env,
    pub(super) cwd: PathBuf,
    pub(super) source_bytes: u64,
}

enum Event {
    Output(Stream, Vec<u8>),
    WantsInput(oneshot::Sender<Input>),
    Exited(i32),
}

enum Input {
    /// None is the end.
    Bytes(Vec<u8>),
    /// Read the line's own input from now on.
    Inherit(Stdin),
}

pub(super) struct Stage {
    events: mpsc::Receiver<Event>,
    waiting: Option<oneshot::Sender<Input>>,
    _task: JoinSet<()>,
}

impl Stage {
    pub(super) fn start(invocation: Invocation, news: Arc<Notify>) -> Self {
        let (events, receiver) = mpsc::channel(BACKLOG);
        let (shell, mut task) = (Arc::new(ToShell { events, news }), JoinSet::new());
        task.spawn(async move {
            let program = invocation.argv[0].clone();
            let code = match run(invocation, &shell).await {
                Ok(code) => code,
                Err(message) => shell
                    .write(Stream::Stderr, format!("{program}: {message}\n").as_bytes())
                    .await
                    .map_or(2, |()| 2),
            };
            shell.tell(Event::Exited(code)).await.ok();
        });
        Self { events: receiver, waiting: None, _task: task }
    }

    /// `[1 or 2, output]`, null if it waits for input, or its exit code.
    pub(super) fn next_event(&mut self) -> Option<Value> {
        Some(match self.events.try_recv().ok()? {
            Event::Output(stream, bytes) => {
                Value::List(vec![(stream as i32 + 1).into(), Value::Bytes(bytes)])
            }
            Event::Exited(code) => code.into(),
            Event::WantsInput(reply) => {
                self.waiting = Some(reply);
                Value::Null
            }
        })
    }

    pub(super) fn give_input(&mut self, bytes: &[u8], inherited: Option<Stdin>) {
        let input = inherited.map_or_else(|| Input::Bytes(bytes.into()), Input::Inherit);
        self.waiting.take().map(|reply| reply.send(input));
    }
}

/// An error is a usage error.
async fn run(
    Invocation { stages, language, argv, env, cwd, source_bytes }: Invocation,
    shell: &Arc<ToShell>,
) -> Result<i32, String> {
    let Parsed { program, args, switches, dialect } = command_line::parse(language, &argv[1..])?;
    let stdin = Stdin::from_source(Piped {
        shell: shell.clone(),
        held: io::Cursor::default(),
        inherited: None,
    });
    let program = match program {
        Some(program) => program,
        None => Program::Script(
            read_program(&stdin, source_bytes).await.map_err(|error| error.to_string())?,
        ),
    };
    let mut call =
        RunArgs::new(program).args(args).stdin(stdin).cwd(cwd).dialect(dialect).sink(shell.clone());
    call.switches = switches;
    call.options.env = env;
    Ok(stages.run(language, call).await.map_err(|error| error.to_string())?.exit_code)
}

/// Stops just past the limit, which the runtime then reports.
async fn read_program(stdin: &Stdin, limit: u64) -> io::Result<Vec<u8>> {
    let (mut source, mut piece) = (Vec::new(), vec![0; INPUT_BYTES]);
    while source.len() as u64 <= limit {
        match stdin.read(&mut piece).await? {
            0 => break,
            count => source.extend_from_slice(&piece[..count]),
        }
    }
    Ok(source)
}

struct ToShell {
    events: mpsc::Sender<Event>,
    news: Arc<Notify>,
}

impl ToShell {
    async fn tell(&self, event: Event) -> io::Result<()> {
        self.events.send(event).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        self.news.notify_waiters();
        Ok(())
    }
}

#[async_trait]
impl OutputSink for ToShell {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.tell(Event::Output(stream, bytes.into())).await
    }
}

/// A stage's input, which the shell is asked for only when the stage reads.
struct Piped {
    shell: Arc<ToShell>,
    held: io::Cursor<Vec<u8>>,
    inherited: Option<Stdin>,
}

#[async_trait]
impl runtime_core::InputSource for Piped {
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.inherited.is_none() && self.held.position() == self.held.get_ref().len() as u64 {
            let (reply, input) = oneshot::channel();
            self.shell.tell(Event::WantsInput(reply)).await?;
            match input.await.map_err(|_| io::ErrorKind::BrokenPipe)? {
                Input::Bytes(bytes) => self.held = io::Cursor::new(bytes),
                Input::Inherit(stdin) => self.inherited = Some(stdin),
            }
        }
        match &self.inherited {
            Some(stdin) => stdin.read(buffer).await,
            None => io::Read::read(&mut self.held, buffer),
        }
    }
}
