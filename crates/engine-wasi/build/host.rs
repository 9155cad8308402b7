//! Just enough of a host for the interpreter to boot at build time: files in a map, and a clock
//! and randomness that stand still, so that the image depends on nothing but its sources.

use std::collections::{BTreeSet, HashMap};
use std::ffi::CStr;

use lang_python::local_time::{Zone, strftime};
use runtime_wasm::{BootSyscalls, SyscallArgs};
use wasmtime::{Result, bail, ensure, error::Context};

use crate::abi::{self, STATIC_BUFFER, SYSCALLS, Syscall};
use crate::library::Tree;

#[derive(Default)]
pub(crate) struct BuildHost {
    pub(crate) files: Tree,
    /// What the guest printed.
    pub(crate) log: Vec<u8>,
    errno_address: usize,
    /// The path and position of each open file.
    open: HashMap<i64, (String, usize)>,
    /// The names that each open folder has yet to give.
    listings: HashMap<i64, BTreeSet<String>>,
    last_handle: i64,
}

impl BuildHost {
    pub(crate) fn new(files: Tree, errno_address: u32) -> Self {
        Self { files, errno_address: errno_address as usize, last_handle: 2, ..Self::default() }
    }

    fn list(&self, folder: &str) -> BTreeSet<String> {
        let prefix = format!("{folder}/");
        let below =
            self.files.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        below.filter_map(|rest| rest.split('/').next()).map(String::from).collect()
    }
}

impl BootSyscalls for BuildHost {
    fn serve(&mut self, memory: &mut [u8], number: i64, args: SyscallArgs) -> Result<i64> {
        use Syscall as S;
        let (call, _) = SYSCALLS[number as usize];
        let [a, b, c, d, ..] = args;
        let text = |memory: &[u8]| -> Result<String> {
            Ok(CStr::from_bytes_until_nul(&memory[a as usize..])?.to_str()?.into())
        };
        let fail = |memory: &mut [u8], errno, result| {
            put(memory, self.errno_address as i64, &abi::wasi_errno(errno).to_le_bytes());
            Ok(result)
        };
        let stat = |memory: &mut [u8], mode: u32, size: usize| {
            put(memory, b, &abi::stat_struct(mode, 0, 0, size as u64, [0; 3]))
        };
        self.last_handle += 1;
        match call {
            S::Open | S::OpenNoMode => {
                let path = text(memory)?;
                if b & abi::O_CREAT != 0 {
                    self.files.insert(path.clone(), Vec::new());
                } else if !self.files.contains_key(&path) {
                    return fail(memory, libc::ENOENT, -1);
                }
                self.open.insert(self.last_handle, (path, 0));
                return Ok(self.last_handle);
            }
            S::Read if let Some((path, position)) = self.open.get_mut(&a) => {
                let rest = &self.files[path][*position..];
                let count = rest.len().min(c as usize);
                put(memory, b, &rest[..count]);
                *position += count;
                return Ok(count as i64);
            }
            S::Write => {
                let file = self.open.get(&a).and_then(|(path, _)| self.files.get_mut(path));
                file.unwrap_or(&mut self.log)
                    .extend_from_slice(&memory[b as usize..][..c as usize]);
                return Ok(c);
            }
            S::Stat | S::StatLink => match self.files.get(&text(memory)?) {
                Some(content) => stat(memory, libc::S_IFREG | 0o644, content.len()),
                None if self.list(&text(memory)?).is_empty() => {
                    return fail(memory, libc::ENOENT, -1);
                }
                None => stat(memory, libc::S_IFDIR | 0o755, 0),
            },
            S::StatFile => match self.open.get(&a) {
                Some((path, _)) => stat(memory, libc::S_IFREG | 0o644, self.files[path].len()),
                None => stat(memory, libc::S_IFCHR | 0o666, 0),
            },
            S::OpenDir => {
                let names = self.list(&text(memory)?);
                if names.is_empty() {
                    return fail(memory, libc::ENOENT, 0);
                }
                self.listings.insert(self.last_handle, names);
                return Ok(self.last_handle);
            }
            S::ReadDir
                if let Some(name) = self.listings.get_mut(&a).and_then(BTreeSet::pop_first) =>
            {
                put(
                    memory,
                    STATIC_BUFFER.into(),
                    &abi::dirent_struct(libc::S_IFREG, name.as_bytes()),
                );
                return Ok(STATIC_BUFFER.into());
            }
            S::Seek | S::Tell => return fail(memory, libc::ESPIPE, -1),
            S::Access | S::ReadLink => return fail(memory, libc::ENOENT, -1),
            S::Unsupported => return fail(memory, libc::ENOTSUP, -1),
            S::GetDir => {
                put(memory, a, b"/\0");
                return Ok(a);
            }
            S::ErrorText => {
                put(memory, STATIC_BUFFER.into(), b"error\0");
                return Ok(STATIC_BUFFER.into());
            }
            S::Refuel => return Ok(i32::MAX.into()),
            S::LinuxErrno => return Ok(abi::linux_errno(a)),
            S::Clock | S::ClockResolution => put(memory, b, &abi::timespec_struct(1)),
            S::LocalTime => {
                let seconds = i64::from_le_bytes(memory[a as usize..][..8].try_into()?);
                let time = Zone::default().localtime(seconds).context("the year is too large")?;
                put(memory, STATIC_BUFFER.into(), &[time.zone.as_bytes(), &[0]].concat());
                put(memory, b, &abi::tm_struct(&time, STATIC_BUFFER));
                return Ok(b);
            }
            S::FormatTime => {
                let (time, _) = abi::read_tm(memory[d as usize..][..abi::TM_BYTES].try_into()?);
                let format = memory[c as usize..].iter().step_by(4).copied();
                let format: Vec<_> = format.take_while(|&byte| byte != 0).collect();
                let mut text = Vec::new();
                ensure!(strftime(&format, &time, &Zone::default(), &mut text, b as usize - 1));
                put(memory, a, &abi::wide_text(&text));
                return Ok(text.len() as i64);
            }
            S::Entropy => memory[a as usize..][..b as usize].fill(1),
            // Every request of the driver is answered with a marshalled `None`.
            S::Call => return Ok(1),
            S::Take => put(memory, a, b"N"),
            S::Close | S::CloseDir | S::ReadDir | S::Control | S::IsTerminal | S::Time => {}
            S::SetZone | S::SqliteCause | S::HasWriters => {}
            _ => bail!("the interpreter used {call:?} while it booted"),
        }
        Ok(0)
    }
}

fn put(memory: &mut [u8], address: i64, bytes: &[u8]) {
    memory[address as usize..][..bytes.len()].copy_from_slice(bytes);
}
