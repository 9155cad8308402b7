//! Reading the console's lines: those of code, and those that the code asks for.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use runpen::{InputSource, Language, Stdin, Stream, async_trait};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::completion::Names;
use crate::failure::{Failure, Result};
use crate::state;
use crate::terminal::print;

/// A read of standard input. It cannot be stopped, so it outlives a call that was, and its line
/// then goes to the console.
type PendingLine = Arc<Mutex<Option<JoinHandle<io::Result<String>>>>>;

pub(super) struct Editor {
    /// Lent to a thread while a line is read, so that sessions and tools are still served.
    lines: Option<rustyline::Editor<Names, DefaultHistory>>,
    history: Option<PathBuf>,
    pub(super) is_interactive: bool,
    prompt: &'static str,
    pending: PendingLine,
}

impl Editor {
    pub(super) fn new(language: Language, names: Names) -> Result<Self> {
        let config =
            rustyline::Config::builder().max_history_size(1000).map_err(Failure::internal)?;
        let config = config.auto_add_history(true).completion_type(rustyline::CompletionType::List);
        let mut lines =
            rustyline::Editor::with_config(config.build()).map_err(Failure::internal)?;
        lines.set_helper(Some(names));
        let is_interactive = io::stdin().is_terminal();
        let folder = is_interactive.then(state::folder).and_then(io::Result::ok);
        let history = folder.map(|folder| folder.join(format!("history-{language}")));
        if let Some(file) = &history {
            // There is none the first time.
            lines.load_history(file).ok();
        }
        let prompt = match language {
            Language::Python => ">>> ",
            Language::JavaScript => "> ",
            Language::Shell => "$ ",
        };
        Ok(Self { lines: Some(lines), history, is_interactive, prompt, pending: Arc::default() })
    }

    /// Standard input for one call, which takes a line each time that the code reads.
    pub(super) fn input(&self) -> Stdin {
        Stdin::from_source(Input { pending: self.pending.clone(), unread: VecDeque::new() })
    }

    pub(super) async fn read(&mut self, is_first: bool) -> rustyline::Result<String> {
        let prompt = match (self.is_interactive, is_first) {
            (false, _) => "",
            (true, true) => self.prompt,
            (true, false) => "... ",
        };
        // The editor takes a terminal's Ctrl-C as a key, so a signal here is a request to leave.
        let stop = crate::signals::on_signal().map_err(|_| ReadlineError::Eof)?;
        let _stop_watching = stop.drop_guard_ref();
        stop.run_until_cancelled(self.next_line(prompt)).await.ok_or(ReadlineError::Eof)?
    }

    async fn next_line(&mut self, prompt: &'static str) -> rustyline::Result<String> {
        let pending = self.pending.lock().await.take();
        if let Some(reading) = pending {
            print(Stream::Stdout, prompt.as_bytes())?;
            let line = reading.await.map_err(io::Error::from)??;
            let line = Some(line).filter(|line| !line.is_empty()).ok_or(ReadlineError::Eof)?;
            return Ok(line.trim_end_matches(['\r', '\n']).into());
        }
        let mut lines = self.lines.take().ok_or(ReadlineError::Eof)?;
        let reading = tokio::task::spawn_blocking(move || (lines.readline(prompt), lines));
        let (line, mut lines) = reading.await.map_err(io::Error::from)?;
        if let Some(file) = &self.history {
            lines.append_history(file).ok();
        }
        self.lines = Some(lines);
        line
    }
}

struct Input {
    pending: PendingLine,
    unread: VecDeque<u8>,
}

#[async_trait]
impl InputSource for Input {
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            let read_line = || {
                let mut line = String::new();
                io::stdin().read_line(&mut line).map(|_| line)
            };
            let mut pending = self.pending.lock().await;
            let line = pending.get_or_insert_with(|| tokio::task::spawn_blocking(read_line)).await;
            *pending = None;
            self.unread = line??.into_bytes().into();
        }
        io::Read::read(&mut self.unread, buffer)
    }
}
