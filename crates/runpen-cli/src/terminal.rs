//! This process's own streams and signals, joined to a call.

use std::fmt::Display;
use std::io::{self, IoSlice, Read, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use runpen::{CallOptions, CancellationToken, Limit, Limits, OutputSink, Stream, async_trait};
use rustix::io::{ReadWriteFlags, pwritev2};

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::signals::on_signal;

/// Streams a call's output, and cancels it on Ctrl-C or when its output cannot be written.
pub(crate) struct Terminal {
    cancel: CancellationToken,
    broken: Mutex<Option<io::Error>>,
    /// The last piece of standard error.
    pub(crate) last_error: Mutex<Vec<u8>>,
}

impl Terminal {
    pub(crate) fn attach(call: &mut CallOptions, options: &Options) -> Result<Arc<Self>> {
        let cancel = on_signal()?;
        call.cancel = Some(cancel.clone());
        let terminal =
            Arc::new(Self { cancel, broken: Mutex::default(), last_error: Mutex::default() });
        // The tail of the output is known only at its end.
        if !options.json && options.max_output.is_none() {
            call.sink = Some(terminal.clone());
        }
        Ok(terminal)
    }

    /// Stops watching for signals. Fails if some output could not be written.
    pub(crate) fn detach(&self) -> Result<()> {
        self.cancel.cancel();
        self.broken.lock().take().map_or(Ok(()), |error| Err(Failure::output(error)))
    }
}

#[async_trait]
impl OutputSink for Terminal {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if self.broken.lock().is_none() {
            if stream == Stream::Stderr {
                bytes.clone_into(&mut self.last_error.lock());
            }
            let bytes = bytes[print_at_once(stream, bytes)..].to_vec();
            if bytes.is_empty() {
                return Ok(());
            }
            // On a thread, so that a reader that stalls cannot hold off the deadline or Ctrl-C.
            if let Err(error) = tokio::task::spawn_blocking(move || print(stream, &bytes)).await? {
                *self.broken.lock() = Some(error);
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

/// Writes as much as the kernel takes without waiting, and says how much. [`print`] reports failures.
fn print_at_once(stream: Stream, bytes: &[u8]) -> usize {
    const AT_THE_FILES_POSITION: u64 = u64::MAX;
    let file = match stream {
        Stream::Stdout => rustix::stdio::stdout(),
        Stream::Stderr => rustix::stdio::stderr(),
    };
    pwritev2(file, &[IoSlice::new(bytes)], AT_THE_FILES_POSITION, ReadWriteFlags::NOWAIT)
        .unwrap_or(0)
}

/// Reads a program, and stops as soon as it is past the limit on source.
pub(crate) fn read_source(
    name: impl Display,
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

pub(crate) fn read_text(
    name: impl Display,
    reader: io::Result<impl Read>,
    limits: &Limits,
) -> Result<String> {
    let source = read_source(&name, reader, limits)?;
    String::from_utf8(source).map_err(|_| Failure::usage(format!("{name} is not UTF-8 text")))
}
