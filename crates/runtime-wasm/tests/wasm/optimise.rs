use runtime_wasm::{FinishOptions, Passes, Profile, Program};

use crate::meter::charge;
use crate::text::{assert_function, function_names, link};

/// The counters of one site: reached, not zero, the usual value, and its lead.
type Site = [u32; 4];
const OFTEN: Site = [10_000, 0, 0, 10_000];
const NEVER: Site = [0; 4];
const RARE: &str = r#"(@metadata.code.branch_hint "\00")"#;
const USUAL: &str = r#"(@metadata.code.branch_hint "\01")"#;

/// `sites` follow the code: a function's entry, then each `if`, `br_if`, call and `end`.
fn optimised(object: &str, sites: &[Site], passes: Passes) -> Vec<u8> {
    let bytes: Vec<_> = sites.as_flattened().iter().flat_map(|count| count.to_le_bytes()).collect();
    let linked = link(&[object], |linker| linker).unwrap();
    let mut program = Program::parse(&linked).unwrap();
    program.optimise(&Profile::from_bytes(&bytes), passes);
    program.finish(FinishOptions::new(0).keep_names(true)).unwrap()
}

#[test]
fn a_branch_gets_a_hint_only_if_it_nearly_always_goes_one_way() {
    let object = r#"(func $run (export "run") (param i32) (br_if 0 (local.get 0)))"#;
    let passes = Passes { branch_hints: true, ..Passes::NONE };
    for (taken, branch) in [
        (9_990, format!("{USUAL} br_if 0")),
        (5_000, "br_if 0".into()),
        (10, format!("{RARE} if br 1 end")),
    ] {
        let module = optimised(object, &[OFTEN, [10_000, taken, 0, 0]], passes);
        assert_function(&module, "$run", &format!("block local.get 0 {branch} end"));
    }
}

#[test]
fn a_frequent_call_is_inlined_with_fresh_locals_and_a_rare_one_is_not() {
    let object = r#"(func $run (export "run") (param i32) (result i32)
            (call $callee (call $callee (local.get 0))))
        (func $callee (param i32) (result i32) (local i64) (return (local.get 0)))"#;
    let module =
        optimised(object, &[OFTEN, OFTEN, NEVER], Passes { inlining: true, ..Passes::NONE });
    assert_function(
        &module,
        "$run",
        "(local i32 i64)  block (result i32)  local.get 0
         i64.const 0 local.set 2  local.set 1  block (result i32) local.get 1 br 0 end
         call $callee  end",
    );
}

#[test]
fn an_inlined_recursion_is_still_charged() {
    let object = r#"(func $run (export "run") (call $run))"#;
    let module = optimised(object, &[OFTEN; 3], Passes { inlining: true, ..Passes::NONE });
    let expected = format!("block block call $run {} end end", charge("i32.const 1"));
    assert_function(&module, "$run", &expected);
}

#[test]
fn an_indirect_call_tries_its_usual_target_first() {
    let object = r#"(type $none (func)) (table 2 funcref) (elem (i32.const 0) $wrong_type $usual)
        (func $run (export "run") (param i32) (call_indirect (type $none) (local.get 0)))
        (func $wrong_type (param i32)) (func $usual)"#;
    let passes = Passes { devirtualisation: true, ..Passes::NONE };
    let indirect = format!("call_indirect (type 1) {}", charge("i32.const 1"));
    assert_function(
        &optimised(object, &[OFTEN, [10_000, 10_000, 2, 9_000]], passes),
        "$run",
        &format!(
            "(local i32) block local.get 0  local.tee 1 i32.const 2 i32.eq
             if (type 1) call $usual else local.get 1 {indirect} end  end"
        ),
    );
    // No clear leader, and three slots that a profile of this program could not name.
    for (usual, lead) in [(2, 100), (0, 9_000), (1, 9_000), (3, 9_000)] {
        let module = optimised(object, &[OFTEN, [10_000, 10_000, usual, lead]], passes);
        assert_function(&module, "$run", &format!("block local.get 0 {indirect} end"));
    }
}

#[test]
fn a_small_addition_moves_into_the_offset_of_a_load() {
    let passes = Passes { offset_folding: true, ..Passes::NONE };
    for (added, load) in
        [(8, "i32.const -8 i32.add i32.load offset=12"), (4096, "i32.load offset=4")]
    {
        let object = format!(
            r#"(memory 1) (func $run (export "run") (param i32) (result i32)
                 (i32.load offset=4 (i32.add (local.get 0) (i32.const {added}))))"#
        );
        let expected =
            format!("block (result i32) local.get 0 i32.const {added} i32.add {load} end");
        assert_function(&optimised(&object, &[], passes), "$run", &expected);
    }
}

#[test]
fn dead_functions_go_and_busy_ones_come_first() {
    let object = r#"(table 1 funcref) (elem (i32.const 0) $in_table)
        (func $dead) (func $in_table) (func $run (export "run") (call $busy)) (func $busy)"#;
    let once = [1, 0, 0, 1];
    let sites = [NEVER, NEVER, NEVER, NEVER, once, once, once, OFTEN];
    let names = |passes| function_names(&optimised(object, &sites, passes));
    assert_eq!(names(Passes::NONE), ["in_table", "run", "busy"]);
    assert_eq!(names(Passes { function_order: true, ..Passes::NONE }), ["busy", "run", "in_table"]);
}

#[test]
fn names_are_dropped_by_default() {
    let linked = link(&[r#"(func $run (export "run"))"#], |linker| linker).unwrap();
    let module = Program::parse(&linked).unwrap().finish(FinishOptions::new(0)).unwrap();
    assert_eq!(function_names(linked.module()), ["run"]);
    assert!(function_names(&module).is_empty());
}
