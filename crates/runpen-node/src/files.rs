//! The requests that read and write a workspace's or a session's files.

use std::path::PathBuf;

use runpen::front_end::{DEFAULT_READ_BYTES, is_mounted, write_with_folders};
use runpen::{SessionId, Workspace};
use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::requests::{Request, Response};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    session: Option<String>,
    path: PathBuf,
    max_bytes: Option<u64>,
}

pub(crate) async fn perform(workspace: &Workspace, mut request: Request) -> Result<Response> {
    let Arguments { session, path: given, max_bytes } = request.parse().await?;
    let files = match &session {
        Some(name) => workspace.session_files(&SessionId::from(name)),
        None => workspace.files(),
    };
    let failed = |errno| Failure::file(errno, format!("{} {given:?}", request.operation));
    // A relative path means what it does to a guest.
    let path = workspace.cwd().join(&given);
    match request.operation.as_str() {
        "readFile" => {
            let content = files.read_file_within(path, max_bytes.unwrap_or(DEFAULT_READ_BYTES));
            content.await.map(Response::Bytes).map_err(failed)
        }
        "writeFile" => {
            if session.is_none() && !is_mounted(workspace, &path) {
                let reason = format!("{given:?} is on no mount, so only a session would keep it");
                return Err(Failure::argument("path", reason));
            }
            let content = request.bytes.as_deref().unwrap_or_default();
            write_with_folders(&files, &path, content)
                .await
                .map_err(failed)
                .and_then(Response::json)
        }
        "removeFile" => files.remove_file(path).await.map_err(failed).and_then(Response::json),
        _ => {
            let entries = files.read_dir(path).await.map_err(failed)?;
            Response::json(entries.iter().map(|it| it.name.to_string_lossy()).collect::<Vec<_>>())
        }
    }
}
