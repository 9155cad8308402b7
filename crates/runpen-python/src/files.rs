//! The application's own operations on the files of a workspace or a session.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use runpen::fs::{Files, FsResult};
use runpen::{Value, Workspace, front_end};

use crate::arguments::Argument;
use crate::call::Call;
use crate::errors;

pub(crate) enum Operation {
    Read { max_bytes: u64 },
    Write(Vec<u8>),
    List,
    Remove,
}

impl Operation {
    pub(crate) fn call(
        self,
        workspace: &Workspace,
        session: Option<String>,
        path: &Bound<'_, PyAny>,
    ) -> PyResult<Call> {
        let argument = Argument("path", path);
        let given = argument.path()?;
        let path: PathBuf = workspace.cwd().join(&given);
        let is_kept = session.is_some() || front_end::is_mounted(workspace, &path);
        if matches!(self, Self::Write(_)) && !is_kept {
            let advice = "so no guest would see it: write it in a session";
            return Err(argument.invalid(format!("{} is in no mount, {advice}", path.display())));
        }
        let workspace = workspace.clone();
        Ok(Call::plain(async move {
            let files = match session {
                Some(name) => workspace.session_files(&name.into()),
                None => workspace.files(),
            };
            self.perform(&files, &path).await.map_err(|errno| errors::of_file(errno, &given))
        }))
    }

    async fn perform(self, files: &Files, path: &Path) -> FsResult<Value> {
        match self {
            Self::Read { max_bytes } => {
                files.read_file_within(path, max_bytes).await.map(Value::Bytes)
            }
            Self::Write(content) => {
                front_end::write_with_folders(files, path, &content).await.map(|()| Value::Null)
            }
            Self::Remove => files.remove_file(path).await.map(|()| Value::Null),
            Self::List => {
                let entries = files.read_dir(path).await?;
                let mut names: Vec<String> =
                    entries.iter().map(|entry| entry.name.to_string_lossy().into()).collect();
                names.sort();
                Ok(names.into_iter().collect())
            }
        }
    }
}
