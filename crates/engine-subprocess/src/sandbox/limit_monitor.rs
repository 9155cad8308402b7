//! The limits that hold for all of a guest's processes together, which the kernel has none for
//! short of control groups.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, WaitOptions};

use super::new_files::NewFiles;
use crate::plan::{MAX_TASKS, Plan, Report};
use crate::sys;

pub(super) struct LimitMonitor<'a> {
    plan: &'a Plan,
    /// Scratch, if it is a plain folder with no cap of its own.
    scratch: Option<PathBuf>,
    /// When the call began: the free bytes of each writable mount, and the bytes written.
    baseline: (Vec<u64>, u64),
    new_files: Option<NewFiles>,
}

impl<'a> LimitMonitor<'a> {
    pub(super) fn new(plan: &'a Plan, scratch: Option<PathBuf>) -> Self {
        Self { plan, scratch, baseline: Default::default(), new_files: None }
    }

    /// Starts the counts of disk growth and of new files afresh.
    pub(super) fn renew(&mut self) {
        let free = free_bytes(self.plan);
        if !free.is_empty() {
            self.baseline = (free, written(&members()).unwrap_or(0));
            self.new_files = Some(NewFiles::from_now(self.plan));
        }
    }

    /// The limit that the guest is past, if any.
    pub(super) fn check(&mut self) -> Option<Report> {
        let members = members();
        let plan = self.plan;
        let status = |pid| read(pid, "status").unwrap_or_default();
        let statuses: Vec<_> = members.iter().map(status).collect();
        let tasks: u64 = statuses.iter().map(|text| field(text, "Threads:")).sum();
        if tasks > MAX_TASKS {
            return Some(Report::OverTasks);
        }
        // Forks share pages, which only the slower count divides among them.
        let rough = |text: &String| ["RssAnon:", "RssShmem:", "VmSwap:"].map(|n| field(text, n));
        let fair = |(pid, status)| match read(pid, "smaps_rollup") {
            Some(text) => ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"].map(|name| field(&text, name)),
            None if read(pid, "statm").is_some_and(|sizes| !sizes.starts_with('0')) => {
                rough(status)
            }
            None => [0; 3],
        };
        if statuses.iter().flat_map(rough).sum::<u64>() > plan.memory >> 10
            && members.iter().zip(&statuses).flat_map(fair).sum::<u64>() > plan.memory >> 10
        {
            return Some(Report::OverMemory);
        }
        // Others fill a disk too, and a guest also writes to pipes, so both counts must agree.
        let (free, before) = &self.baseline;
        let shrunk = |(then, now): (&u64, u64)| then.saturating_sub(now) > plan.disk_growth;
        if free.iter().zip(free_bytes(plan)).any(shrunk)
            && written(&members).is_none_or(|now| now.saturating_sub(*before) > plan.disk_growth)
        {
            return Some(Report::OverDisk);
        }
        if self.new_files.as_mut().is_some_and(NewFiles::are_too_many) {
            return Some(Report::OverFiles);
        }
        let is_full = |folder: &&Path| holds_more(folder, plan.scratch_bytes);
        self.scratch.as_deref().filter(is_full).map(|_| Report::OverScratch)
    }
}

fn read(pid: &Pid, file: &str) -> Option<String> {
    // A process chooses its own name, which need not be UTF-8.
    let bytes = fs::read(format!("/proc/{}/{file}", pid.as_raw_pid())).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

fn field(text: &str, name: &str) -> u64 {
    let rest = text.lines().find_map(|line| line.strip_prefix(name));
    rest.and_then(|rest| rest.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}

fn free_bytes(plan: &Plan) -> Vec<u64> {
    let writable = plan.view.iter().filter(|entry| entry.kind.is_writable());
    let free = |found: rustix::fs::StatVfs| found.f_bfree.saturating_mul(found.f_frsize);
    writable.map(|entry| rustix::fs::statvfs(&entry.guest).map_or(0, free)).collect()
}

/// A process's count includes the children that it has reaped. `None` if one hides its count.
fn written(members: &[Pid]) -> Option<u64> {
    let count =
        |pid| read(pid, "io").map(|io| field(&io, "wchar:").max(field(&io, "write_bytes:")));
    members.iter().chain([&rustix::process::getpid()]).map(count).sum()
}

fn holds_more(folder: &Path, most: u64) -> bool {
    let mut folders = vec![folder.to_owned()];
    let mut bytes = 0;
    while let Some(folder) = folders.pop().filter(|_| bytes <= most) {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            Err(error) if error.kind() == std::io::ErrorKind::NotADirectory => continue,
            // What cannot be measured could hold anything.
            Err(_) => return true,
        };
        for entry in entries.flatten() {
            let Ok(found) = entry.metadata() else { continue };
            bytes += found.blocks().max(1) * 512;
            folders.extend(found.is_dir().then(|| entry.path()));
        }
    }
    bytes > most
}

fn numbers(folder: &str) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

/// The guest's processes. A supervisor adopts orphans, so without a namespace they are its descendants.
fn members() -> Vec<Pid> {
    let own = rustix::process::getpid();
    if own.is_init() {
        return numbers("/proc").filter(|pid| *pid != own).collect();
    }
    let mut found = vec![own];
    let mut next = 0;
    while let Some(&pid) = found.get(next).filter(|_| next <= 4 * MAX_TASKS as usize) {
        for thread in numbers(&format!("/proc/{}/task", pid.as_raw_pid())) {
            let children = read(&pid, &format!("task/{}/children", thread.as_raw_pid()));
            let children = children.iter().flat_map(|list| list.split_whitespace());
            found.extend(children.filter_map(|child| Pid::from_raw(child.parse().ok()?)));
        }
        next += 1;
    }
    found.split_off(1)
}

pub(super) fn signal_all(signal: Signal) {
    if rustix::process::getpid().is_init() {
        return sys::signal_namespace(signal.as_raw());
    }
    for pid in members() {
        // A group is signalled at once, so no fork outruns it. The guest's are all its own.
        let group = rustix::process::getpgid(Some(pid)).ok();
        match group.filter(|group| *group != rustix::process::getpgrp()) {
            Some(group) => rustix::process::kill_process_group(group, signal).ok(),
            None => rustix::process::kill_process(pid, signal).ok(),
        };
    }
}

/// Returns once this process has no child left.
pub(super) fn kill_all() {
    loop {
        signal_all(Signal::KILL);
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}
