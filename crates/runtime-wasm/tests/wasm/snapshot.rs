use runtime_wasm::Snapshot;

use crate::text::assert_error;

const PAGE: usize = 1 << 16;

#[test]
fn a_snapshot_stores_neither_the_stack_nor_the_trailing_zeros() {
    let mut memory = vec![0; 5 * PAGE];
    memory[10] = 1;
    memory[2 * PAGE] = 2;
    let snapshot = Snapshot::capture(&memory, PAGE).unwrap();
    assert!(snapshot.pages() == &memory[PAGE..3 * PAGE]);
    assert_eq!(snapshot.memory_bytes(), 5 * PAGE);

    memory[10] = 0;
    assert!(snapshot.matches(&memory));
    assert!(!snapshot.matches(&memory[..4 * PAGE]));
    for address in [0, PAGE, 5 * PAGE - 1] {
        memory[address] = 1;
        assert!(!snapshot.matches(&memory), "{address}");
        memory[address] = 0;
    }
}

#[test]
fn a_snapshot_of_the_wrong_size_is_refused() {
    assert_error(Snapshot::new(PAGE, vec![1; 100], 2 * PAGE), "whole 64 KiB pages");
    assert_error(Snapshot::new(PAGE, vec![1; PAGE], PAGE), "must fit");
}
