//! The guest as it runs: its results, its fuel, and its restored memory.

use std::pin::pin;
use std::task::{Context, Waker};

use runtime_wasm::{Budget, Instance, SyscallArgs, Syscalls};
use runtime_wasm_example::abi::{LOG, STACK_BYTES};
use runtime_wasm_example::{PROFILE, image};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use wasmtime::{Result, ensure};

const FUEL: i32 = 1000;
const BUDGET: Budget = Budget { fuel: FUEL, added_memory_bytes: 2 << 16 };
const MAX_REFUELS: u32 = 500;
const COUNTER_AT_BOOT: i32 = 91;

/// Yields whenever the guest asks for fuel, and stops it after [`MAX_REFUELS`].
#[derive(Default)]
struct Host {
    refuels: u32,
    logged: Vec<SyscallArgs>,
}

impl Syscalls for Host {
    async fn serve(&mut self, _: &mut [u8], number: i64, args: SyscallArgs) -> Result<i64> {
        if number == i64::from(LOG) {
            self.logged.push(args);
            return Ok(-7);
        }
        self.refuels += 1;
        ensure!(self.refuels < MAX_REFUELS, "out of time");
        tokio::task::yield_now().await;
        Ok(FUEL.into())
    }
}

async fn instance() -> Instance<Host> {
    Instance::new(&image().unwrap()).await.unwrap()
}

async fn call(instance: &mut Instance<Host>, name: &str, argument: i32) -> Result<i32> {
    let function = instance.function(&format!("guest_{name}"))?;
    instance.call(&function, argument, BUDGET).await
}

#[tokio::test]
async fn instances_start_from_the_booted_state_and_share_nothing() {
    let image = image().unwrap();
    let mut first = Instance::new(&image).await.unwrap();
    let mut second = Instance::new(&image).await.unwrap();
    assert_eq!(call(&mut first, "count", 5).await.unwrap(), COUNTER_AT_BOOT + 5);
    assert_eq!(call(&mut second, "count", 0).await.unwrap(), COUNTER_AT_BOOT);
    assert!(image.snapshot().matches(second.memory_mut()));
    assert!(!image.snapshot().matches(first.memory_mut()));
}

#[tokio::test]
async fn a_system_call_gets_its_arguments_and_gives_its_answer() {
    let mut instance = instance().await;
    assert_eq!(call(&mut instance, "log", -2).await.unwrap(), -7);
    assert_eq!(instance.host_mut().logged, [[-2, 1 << 32, 0, 0, 0, 0]]);
}

#[test]
fn training_counts_each_site() {
    let (words, _) = PROFILE.as_chunks::<4>();
    let (sites, _) = words.as_chunks::<4>();
    let sites: Vec<_> = sites.iter().map(|site| site.map(u32::from_le_bytes)).collect();
    // The indirect call of `guest_sum` always reached slot 1.
    assert!(sites.contains(&[10_000, 10_000, 1, 10_000]));
    // Its loop's condition went from 9,999 to 0, so no value leads.
    assert!(sites.iter().any(|site| matches!(site, [10_000, 9_999, _, 0])));
}

#[tokio::test]
async fn optimised_code_gives_the_same_results_on_paths_that_training_missed() {
    let term = |n: i32| match n {
        50_000 => 0,
        60_000.. => 8,
        _ => n * 31 + 7,
    };
    for n in [1, 10_000, 60_010] {
        let expected = (1..=n).map(term).fold(0, i32::wrapping_add);
        assert_eq!(call(&mut instance().await, "sum", n).await.unwrap(), expected);
    }
    for name in ["fork", "fork_indirectly"] {
        assert_eq!(call(&mut instance().await, name, 10).await.unwrap(), 1024);
    }
}

#[tokio::test]
async fn the_host_can_stop_a_loop_and_both_kinds_of_recursion() {
    // Each would end by itself, so a fault in the metering fails this test and does not hang it.
    for (name, argument) in [("loop", 1 << 24), ("fork", 24), ("fork_indirectly", 24)] {
        let error = call(&mut instance().await, name, argument).await.unwrap_err();
        assert_eq!(error.root_cause().to_string(), "out of time", "{name}");
    }
}

#[tokio::test]
async fn fuel_is_used_in_proportion_to_the_work() {
    for (name, argument, refuels) in
        [("loop", 1000, 0), ("loop", 10_500, 10), ("fill", 1000, 0), ("fill", 100_000, 1)]
    {
        let mut instance = instance().await;
        call(&mut instance, name, argument).await.unwrap();
        assert_eq!(instance.host_mut().refuels, refuels, "{name} {argument}");
    }
}

#[tokio::test]
async fn memory_grows_up_to_the_budget() {
    let mut instance = instance().await;
    assert!(call(&mut instance, "grow", 2).await.unwrap() > 0);
    assert!(!instance.hit_memory_limit());
    assert_eq!(call(&mut instance, "grow", 1).await.unwrap(), -1);
    assert!(instance.hit_memory_limit());
}

#[tokio::test]
async fn a_restore_resets_the_memory_the_stack_and_the_host() {
    let mut instance = instance().await;
    for name in ["count", "push", "log"] {
        call(&mut instance, name, 16).await.unwrap();
    }
    let mut instance = instance.restored().unwrap();
    assert!(instance.host_mut().logged.is_empty());
    assert_eq!(call(&mut instance, "count", 0).await.unwrap(), COUNTER_AT_BOOT);
    assert_eq!(call(&mut instance, "push", 0).await.unwrap(), STACK_BYTES as i32);
}

#[tokio::test]
async fn an_instance_that_trapped_grew_or_was_abandoned_is_not_restored() {
    let mut trapped = instance().await;
    call(&mut trapped, "trap", 0).await.unwrap_err();
    call(&mut trapped, "count", 0).await.unwrap();
    assert!(trapped.restored().is_none());

    let mut grown = instance().await;
    call(&mut grown, "grow", 1).await.unwrap();
    assert!(grown.restored().is_none());

    let mut abandoned = instance().await;
    let mut context = Context::from_waker(Waker::noop());
    assert!(pin!(call(&mut abandoned, "loop", 1 << 24)).poll(&mut context).is_pending());
    assert!(abandoned.restored().is_none());
}

#[tokio::test]
async fn both_ways_of_restoring_undo_a_write_to_any_page() {
    const STRETCH: usize = 100_000;
    let image = image().unwrap();
    for restore in [Instance::restored, Instance::released] {
        let mut instance = Instance::<Host>::new(&image).await.unwrap();
        // Each stretch starts with clean pages. From its second round, writing them is no fault.
        for first in (0..image.snapshot().memory_bytes()).step_by(STRETCH) {
            for _ in 0..3 {
                for byte in instance.memory_mut()[first..].iter_mut().take(STRETCH).step_by(4093) {
                    *byte ^= 0xff;
                }
                instance = restore(instance).unwrap();
            }
            assert!(image.snapshot().matches(instance.memory_mut()));
        }
    }
}

/// Turning KSM on would change the whole machine. Reading a new anonymous page leaves the same
/// entry in the page table as KSM does: the kernel's shared page of zeros.
#[tokio::test]
#[allow(unsafe_code)]
async fn a_snapshot_page_that_became_the_shared_zero_page_is_restored() {
    let image = image().unwrap();
    let mut instance = Instance::<Host>::new(&image).await.unwrap();
    let page = &mut instance.memory_mut()[STACK_BYTES..][..rustix::param::page_size()];
    let access = ProtFlags::READ | ProtFlags::WRITE;
    let flags = MapFlags::PRIVATE | MapFlags::FIXED;
    // SAFETY: the page is borrowed exclusively, and stays readable and writable.
    unsafe { mmap_anonymous(page.as_mut_ptr().cast(), page.len(), access, flags) }.unwrap();
    assert_eq!(std::hint::black_box(page)[0], 0);

    let mut instance = instance.restored().unwrap();
    // Without a scan, a restore drops pages, which cannot bring back a mapping that was replaced.
    if kernel_has_pagemap_scan() {
        assert!(image.snapshot().matches(instance.memory_mut()));
    } else {
        eprintln!("not checked: this kernel has no PAGEMAP_SCAN, so no scan can miss the page");
    }
}

fn kernel_has_pagemap_scan() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    version >= vec![6, 7]
}
