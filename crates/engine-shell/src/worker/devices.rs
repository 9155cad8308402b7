//! `/dev/zero` and `/dev/urandom`. bashkit reads a file whole, so an endless one must be told how
//! much is wanted, and the only command that says is `head -c`.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bashkit::hooks::{HookAction, ToolEvent};

/// Enough for `tr -dc a-z < /dev/urandom | head -c 32`.
const SOME_RANDOM_BYTES: usize = 1 << 16;

static WANTED: AtomicUsize = AtomicUsize::new(0);

pub(super) fn watch(command: ToolEvent) -> HookAction<ToolEvent> {
    let size = || {
        let text = command.args.concat();
        let count = text.split_once("-c")?.1.split(['/', '-']).next()?;
        let units = [('K', 1 << 10), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
        let (digits, unit) = units
            .into_iter()
            .find_map(|(suffix, unit)| Some((count.strip_suffix(suffix)?, unit)))
            .unwrap_or((count, 1));
        digits.parse::<usize>().ok()?.checked_mul(unit)
    };
    WANTED.store((command.name == "head").then(size).flatten().unwrap_or(0), Relaxed);
    HookAction::Continue(command)
}

pub(super) fn is_endless(path: &Path) -> bool {
    ["/dev/zero", "/dev/urandom", "/dev/random"].iter().any(|device| path == Path::new(device))
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = match (WANTED.swap(0, Relaxed), path.ends_with("zero")) {
        (0, true) => {
            return Err(super::halt::halt(
                "bash: /dev/zero has no end, so it can be read only as `head -c COUNT /dev/zero`",
            ));
        }
        (wanted, true) => return Ok(vec![0; wanted]),
        (wanted, false) => vec![0; wanted.max(SOME_RANDOM_BYTES)],
    };
    getrandom::fill(&mut bytes)?;
    super::intact::note_input(&bytes);
    Ok(bytes)
}
