//! A read-only mount whose files are made up when they are opened.

use std::io::Read;
use std::path::Path;

use runpen::fs::{
    DirEntry, Errno, FileKind, FsResult, Metadata, Mode, Mount, MountFile, OpenOptions,
};
use runpen::{Language, RunArgs, async_trait};

/// The files `1` to `9`, each with that times table.
struct Tables;

struct Table(Vec<u8>);

fn table(path: &Path) -> FsResult<Table> {
    let number =
        (1..=9).find(|number| path == Path::new(&number.to_string())).ok_or(Errno::ENOENT)?;
    Ok(Table((1..=3).flat_map(|factor| format!("{}\n", number * factor).into_bytes()).collect()))
}

#[async_trait]
impl Mount for Tables {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        if path.as_os_str().is_empty() {
            Ok(Metadata::new(FileKind::Dir, 0))
        } else {
            table(path)?.stat().await
        }
    }

    async fn read_dir(&self, _root: &Path) -> FsResult<Vec<DirEntry>> {
        Ok((1..=9).map(|number| DirEntry::new(number.to_string(), FileKind::File)).collect())
    }

    async fn open(&self, path: &Path, _: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        Ok(Box::new(table(path)?))
    }
}

#[async_trait]
impl MountFile for Table {
    async fn stat(&self) -> FsResult<Metadata> {
        Ok(Metadata::new(FileKind::File, self.0.len() as u64))
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        Ok(self.0.get(offset as usize..).unwrap_or_default().read(buffer)?)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let workspace = runpen::builder().mount("/tables", Tables, Mode::ReadOnly).build()?;
    let code = "import os; print(len(os.listdir('/tables')), open('/tables/7').read().split())";
    let result = workspace.run(Language::Python, RunArgs::code(code)).await?;
    assert_eq!(result.stdout_text(), "9 ['7', '14', '21']\n");
    Ok(())
}
