//! What this process holds.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;

/// Pools keep a varying number of spare workers, and the allocator keeps some freed memory.
const MARGIN: Levels =
    Levels { memory_mib: 128, descriptors: 24, processes: 12, temporary_files: 0 };

#[derive(Debug)]
pub(crate) struct Levels {
    memory_mib: usize,
    descriptors: usize,
    processes: usize,
    temporary_files: usize,
}

impl Levels {
    pub(crate) fn now() -> Self {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let kib = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
        Self {
            memory_mib: kib.parse::<usize>().unwrap() >> 10,
            descriptors: fs::read_dir("/proc/self/fd").unwrap().count(),
            processes: descendants().len(),
            temporary_files: fs::read_dir(std::env::temp_dir()).unwrap().count(),
        }
    }

    /// Workers are reaped in the background, so this waits a while for them.
    pub(crate) async fn once_back_to(start: &Self) -> Self {
        for _ in 0..100 {
            tokio::time::sleep(Duration::from_millis(200)).await;
            if Self::now().is_near(start) {
                break;
            }
        }
        Self::now()
    }

    pub(crate) fn is_near(&self, start: &Self) -> bool {
        self.memory_mib <= start.memory_mib + MARGIN.memory_mib
            && self.descriptors <= start.descriptors + MARGIN.descriptors
            && self.processes <= start.processes + MARGIN.processes
            && self.temporary_files <= start.temporary_files + MARGIN.temporary_files
    }
}

/// The processes that this one started, and theirs, zombies included.
pub(crate) fn descendants() -> Vec<Pid> {
    let all: Vec<_> = crate::processes::all().collect();
    let (mut found, mut next) = (vec![std::process::id() as i32], 0);
    while let Some(&parent) = found.get(next) {
        found.extend(all.iter().filter(|it| it.parent == parent).map(|it| it.pid));
        next += 1;
    }
    found.into_iter().skip(1).filter_map(Pid::from_raw).collect()
}
