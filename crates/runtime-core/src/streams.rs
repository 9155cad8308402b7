//! A guest's standard streams, as the caller supplies them.

use std::io::{self, Cursor};
use std::sync::Arc;
use std::{fmt, pin::Pin};

use async_trait::async_trait;
use tokio::io::AsyncRead;
use tokio::sync::Mutex;

/// One of a guest's two output streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// Receives a guest's output while it runs, in order and uncut. A slow sink slows the guest.
#[async_trait]
pub trait OutputSink: Send + Sync {
    /// Takes the next piece, which may end in the middle of a character. After an error, the
    /// guest's further writes to that stream fail with `EPIPE`.
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()>;
}

/// Supplies a guest's input when it reads, for a source that is not an [`AsyncRead`].
#[async_trait]
pub trait InputSource: Send {
    /// Reads what is at hand; 0 means the end.
    ///
    /// # Errors
    ///
    /// If the input's source fails.
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize>;
}

#[async_trait]
impl<R: AsyncRead + Send> InputSource for Pin<Box<R>> {
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        tokio::io::AsyncReadExt::read(self, buffer).await
    }
}

/// A guest's standard input. Clones share one position. The default is no input.
#[derive(Clone, Default)]
pub struct Stdin(Option<Arc<Mutex<dyn InputSource>>>);

impl Stdin {
    /// Input that is pulled from `reader` only when the guest reads.
    pub fn from_reader(reader: impl AsyncRead + Send + 'static) -> Self {
        Self::from_source(Box::pin(reader))
    }

    /// Input that is pulled from `source` only when the guest reads.
    pub fn from_source(source: impl InputSource + 'static) -> Self {
        Self(Some(Arc::new(Mutex::new(source))))
    }

    /// Whether there is any input, even an empty one.
    pub fn is_connected(&self) -> bool {
        self.0.is_some()
    }

    /// Reads what is at hand; 0 means the end.
    ///
    /// # Errors
    ///
    /// If the input's source fails.
    pub async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        match &self.0 {
            Some(reader) => reader.lock().await.read(buffer).await,
            None => Ok(0),
        }
    }
}

impl From<Vec<u8>> for Stdin {
    fn from(bytes: Vec<u8>) -> Self {
        Self::from_reader(Cursor::new(bytes))
    }
}

impl From<&[u8]> for Stdin {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<&str> for Stdin {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdin").field("connected", &self.is_connected()).finish()
    }
}
