//! This process's own streams and signals, joined to a call.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};

use runpen::{CallOptions, CancellationToken, Limit, Limits, OutputSink, Stream, async_trait};
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::Options;
use crate::failure::{Failure, Result};

/// Streams a call's output, and cancels it on Ctrl-C or when its output cannot be written.
pub(crate) struct Terminal {
    cancel: CancellationToken,
    broken: Mutex<Option<io::Error>>,
}

impl Terminal {
    pub(crate) fn attach(call: &mut CallOptions, options: &Options) -> Result<Arc<Self>> {
        let terminal =
            Arc::new(Self { cancel: CancellationToken::new(), broken: Mutex::default() });
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let (mut signals, cancel) =
                (signal(kind).map_err(Failure::internal)?, terminal.cancel.clone());
            tokio::spawn(async move { signals.recv().await.inspect(|()| cancel.cancel()) });
        }
        call.cancel = Some(terminal.cancel.clone());
        // The tail of the output is known only at its end.
        if !options.json && options.max_output.is_none() {
            call.sink = Some(terminal.clone());
        }
        Ok(terminal)
    }

    /// Fails if some output could not be written.
    pub(crate) fn check(&self) -> Result<()> {
        self.broken().take().map_or(Ok(()), |error| Err(Failure::output(error)))
    }

    fn broken(&self) -> std::sync::MutexGuard<'_, Option<io::Error>> {
        self.broken.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[async_trait]
impl OutputSink for Terminal {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if self.broken().is_none() {
            // On a thread, so that a reader that stalls cannot hold off the deadline or Ctrl-C.
            let bytes = bytes.to_vec();
            if let Err(error) = tokio::task::spawn_blocking(move || print(stream, &bytes)).await? {
                *self.broken() = Some(error);
                self.cancel.cancel();
            }
        }
        Ok(())
    }
}

pub(crate) fn print(stream: Stream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Stream::Stderr => io::stderr().write_all(bytes),
    }
}

/// Reads a program, and stops as soon as it is past the limit on source.
pub(crate) fn read_source(
    name: impl std::fmt::Display,
    reader: io::Result<impl Read>,
    limits: &Limits,
) -> Result<Vec<u8>> {
    let mut source = Vec::new();
    let read =
        reader.and_then(|reader| reader.take(limits.source_bytes + 1).read_to_end(&mut source));
    if read.map_err(|error| Failure::unreadable(name, error))? as u64 > limits.source_bytes {
        return Err(Failure::usage(Limit::SourceBytes(limits.source_bytes)));
    }
    Ok(source)
}
