//! `<(list)` and `>(list)` for a command that runs outside the shell that made them. Their
//! `/dev/fd/N` exists only there, so the command gets a temporary file instead.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bashkit::{FileSystem, Result};

use super::files;

/// The temporary files, which go when this is dropped.
pub(super) struct Substituted {
    fs: Arc<dyn FileSystem>,
    files: Vec<StandIn>,
}

struct StandIn {
    descriptor: String,
    path: String,
    was_empty: bool,
}

impl Substituted {
    /// `args`, with a file for each substitution.
    pub(super) async fn for_args(
        fs: &Arc<dyn FileSystem>,
        args: &[String],
    ) -> Result<(Vec<String>, Self)> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let (mut args, mut made) = (args.to_vec(), Self { fs: fs.clone(), files: Vec::new() });
        for arg in &mut args {
            let descriptor = arg.rsplit('=').next().unwrap_or_default().to_owned();
            let number = descriptor.strip_prefix("/dev/fd/").and_then(|n| n.parse::<u32>().ok());
            if number.is_some_and(|number| number > 2)
                && let Ok(content) = fs.read_file(descriptor.as_ref()).await
            {
                // Shells in other workers may have the same folder mounted.
                let path =
                    format!("/tmp/.fd-{}-{}", std::process::id(), LAST_ID.fetch_add(1, Relaxed));
                arg.replace_range(arg.len() - descriptor.len().., &path);
                made.files.push(StandIn {
                    descriptor,
                    path: path.clone(),
                    was_empty: content.is_empty(),
                });
                fs.write_file(path.as_ref(), &content).await?;
            }
        }
        Ok((args, made))
    }

    /// Gives each `>(list)` what the command wrote for it.
    pub(super) async fn pass_on_writes(&self) -> Result<()> {
        for file in self.files.iter().filter(|file| file.was_empty) {
            let written = self.fs.read_file(file.path.as_ref()).await.unwrap_or_default();
            if !written.is_empty() {
                self.fs.write_file(file.descriptor.as_ref(), &written).await?;
            }
        }
        Ok(())
    }
}

impl Drop for Substituted {
    fn drop(&mut self) {
        for file in &self.files {
            // Not through `ask`, since this must happen after a halt too.
            runtime_worker::HOST.remove_file(files::for_host(Path::new(&file.path))).ok();
        }
    }
}
