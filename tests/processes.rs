//! The machine's processes, for the tests of any crate. Each includes this file by its path.

// Each test reads some of the fields.
#![allow(dead_code)]

pub(crate) struct Process {
    pub(crate) pid: i32,
    pub(crate) is_zombie: bool,
    pub(crate) parent: i32,
    pub(crate) group: i32,
}

/// `None` once it has been reaped.
pub(crate) fn process(pid: i32) -> Option<Process> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let is_zombie = fields.next()? == "Z";
    let mut number = || fields.next()?.parse().ok();
    Some(Process { pid, is_zombie, parent: number()?, group: number()? })
}

pub(crate) fn all() -> impl Iterator<Item = Process> {
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?))
}
