//! Many callers, every engine, and one guest in ten misbehaving. See `cargo xtask soak`.
//!
//! `RUNPEN_SOAK_RUNS` and `RUNPEN_SOAK_SEED` set its length and its mix.

mod levels;
#[path = "../processes.rs"]
mod processes;
mod race;
mod trial;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use levels::Levels;
use runpen::{ENGINES, EngineInfo};
use rustix::process::Signal;
use trial::{Conduct, Trial};

const CALLERS: usize = 32;
/// More than a pool has places for.
const OVERLOAD: usize = 600;
const BETWEEN_KILLS: Duration = Duration::from_millis(40);
const OWN_TEMP: &str = "RUNPEN_SOAK_HAS_ITS_OWN_TEMP";

fn main() -> ExitCode {
    let has = |flag: &str| std::env::args().any(|arg| arg == flag);
    // cargo-nextest asks each test program for its list first.
    let passed = if has("--list") {
        print!("{}", if has("--ignored") { "" } else { "soak: test\n" });
        true
    } else if std::env::var_os(OWN_TEMP).is_none() {
        let temp = tempfile::tempdir().unwrap();
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.env(OWN_TEMP, "1").env("TMPDIR", temp.path()).status().unwrap().success()
    } else {
        let faults = soak();
        faults.iter().take(20).for_each(|fault| println!("{fault}"));
        println!("soak: {} faults", faults.len());
        faults.is_empty()
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[tokio::main]
async fn soak() -> Vec<String> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut soak = Soak {
        engines: ENGINES.iter().filter(|engine| engine.is_compiled_in()).collect(),
        random: Rng::with_seed(setting("RUNPEN_SOAK_SEED", 1)),
        faults: Vec::new(),
    };
    let third = setting("RUNPEN_SOAK_RUNS", 900).div_ceil(3);

    let every_pair =
        soak.engines.iter().flat_map(|&engine| Conduct::ALL.map(|conduct| (engine, conduct)));
    soak.round("warm-up", every_pair.collect(), CALLERS, false).await;
    soak.round("overload", vec![(soak.engines[0], Conduct::Answer); OVERLOAD], OVERLOAD, false)
        .await;
    soak.mixed("more warm-up", 300, false).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let start = Levels::now();

    soak.mixed("calm", third, false).await;
    let (mut random, mut kills) = (soak.random.fork(), 0);
    let killer = async {
        loop {
            tokio::time::sleep(BETWEEN_KILLS).await;
            let victim = random.choice(levels::descendants());
            kills += victim
                .and_then(|pid| rustix::process::kill_process(pid, Signal::KILL).ok())
                .iter()
                .count();
        }
    };
    tokio::select! {
        () = soak.mixed("with kills", third, true) => {}
        () = killer => {}
    }
    println!("killed {kills} processes");
    soak.faults.extend((kills == 0).then(|| "no process was killed".into()));
    // What was killed last may still be dying.
    tokio::time::sleep(Duration::from_secs(1)).await;
    soak.mixed("healed", third, false).await;
    soak.faults.extend(race::run(&soak.engines).await);

    let end = Levels::once_back_to(&start).await;
    println!("after the warm-up: {start:?}\nat the end:        {end:?}");
    soak.faults.extend((!end.is_near(&start)).then(|| "something leaked".into()));
    soak.faults
}

struct Soak {
    engines: Vec<&'static EngineInfo>,
    random: Rng,
    faults: Vec<String>,
}

impl Soak {
    async fn mixed(&mut self, title: &str, runs: u64, killing: bool) {
        let mut pick = |_| {
            let conducts =
                if self.random.u8(..10) == 0 { &Conduct::ALL[2..] } else { &Conduct::ALL[..2] };
            (*self.random.choice(&self.engines).unwrap(), *self.random.choice(conducts).unwrap())
        };
        let plan = (0..runs).map(&mut pick).collect();
        self.round(title, plan, CALLERS, killing).await;
    }

    async fn round(
        &mut self,
        title: &str,
        plan: Vec<(&'static EngineInfo, Conduct)>,
        callers: usize,
        killing: bool,
    ) {
        let (started, runs) = (Instant::now(), plan.len());
        let calls = stream::iter(plan).map(|(engine, conduct)| {
            tokio::spawn(
                Trial { engine, conduct, number: self.random.u32(..1 << 30), killing }.run(),
            )
        });
        let mut verdicts = calls.buffer_unordered(callers);
        while let Some(verdict) = verdicts.next().await {
            self.faults.extend(verdict.unwrap().err().map(|fault| format!("{title}: {fault}")));
        }
        println!("{title}: {runs} runs in {:.1?}", started.elapsed());
    }
}
