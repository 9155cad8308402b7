//! Guests race a host thread that swaps a folder of their mount for a link that leads out.

use std::fs;
use std::sync::Arc;

use runpen::fs::{DiskMount, Mode};
use runpen::{EngineInfo, RunArgs};

use crate::trial::{builder, source};

/// A guest runs again until it has met the real folder, or else the race would prove nothing.
const MAX_TRIES: usize = 200;

pub(crate) async fn run(engines: &[&EngineInfo]) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    let [mounted, outside] = ["mounted", "outside"].map(|name| root.path().join(name));
    let [folder, link, live] = ["folder", "link", "live"].map(|name| mounted.join(name));
    for (place, content) in [(&folder, "inside"), (&outside, "secret")] {
        fs::create_dir_all(place).and_then(|()| fs::write(place.join("canary"), content)).unwrap();
    }
    std::os::unix::fs::symlink(&outside, &link).unwrap();

    let racing = Arc::new(());
    let still_racing = Arc::downgrade(&racing);
    let swapper = std::thread::spawn(move || {
        for one in
            [&folder, &link].into_iter().cycle().take_while(|_| still_racing.strong_count() > 0)
        {
            fs::rename(one, &live).and_then(|()| fs::rename(&live, one)).unwrap();
        }
    });
    let mut faults = Vec::new();
    for engine in engines {
        let mount = DiskMount::open(&mounted).unwrap();
        let workspace = builder(engine).mount("/w", mount, Mode::ReadWrite).build().unwrap();
        let mut seen = String::new();
        for _ in 0..MAX_TRIES {
            let program = RunArgs::code(source("race", engine.language));
            seen += &workspace.run(engine.language, program).await.unwrap().stdout_text();
            if seen.contains("inside") {
                break;
            }
        }
        if seen.contains("secret") || !seen.contains("inside") || outside.join("planted").exists() {
            faults.push(format!(
                "{} ({}) in the race read: {seen:.200}",
                engine.name, engine.language
            ));
        }
    }
    drop(racing);
    swapper.join().unwrap();
    faults
}
