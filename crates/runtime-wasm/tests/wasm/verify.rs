//! These modules are written out, so the verifier is tested apart from the metering pass.

use runtime_wasm::verify_metering;
use wasmtime::Result;

use crate::text::{assert_error, module};

const CHARGE: &str = "global.get $fuel  i32.const 1  i32.sub  global.set $fuel
    global.get $fuel  i32.const 0  i32.lt_s  if  call $refuel  global.set $fuel  end";

/// Verifies these functions, in which `CHARGE` stands for a charge of one unit, and `LENGTH` for a
/// charge of local 0.
fn verify(functions: &str) -> Result<()> {
    let length = CHARGE.replace("i32.const 1", "local.get 0  i32.const 5  i32.shr_u");
    let functions = functions.replace("CHARGE", CHARGE).replace("LENGTH", &length);
    verify_metering(&module(&format!(
        r#"(import "host" "syscall" (func $host (param i64) (result i64)))
           (memory 1) (table 1 funcref)
           (global $other (mut i32) (i32.const 0))
           (global $fuel (export "fuel") (mut i32) (i32.const 0))
           (func $refuel (result i32) (i32.wrap_i64 (call $host (i64.const 0))))
           (func $fake (result i32) (i32.wrap_i64 (i64.const 1000)))
           (func $skips (result i32) (return (i32.const 1)) (i32.wrap_i64 (call $host (i64.const 0))))
           {functions}"#
    )))
}

#[test]
fn each_charge_is_needed() {
    const LOOP: &str = "a loop is not metered";
    const CYCLE: &str = "a call cycle";
    const COPY: &str = "a copy or fill is not metered";
    for (functions, error) in [
        ("(func loop CHARGE br 0 end)", LOOP),
        ("(func loop i32.const 1 CHARGE br_if 0 end)", LOOP),
        ("(func loop block i32.const 1 CHARGE br_table 1 0 end end)", LOOP),
        ("(func loop block i32.const 1 CHARGE br_table 0 1 end end)", LOOP),
        ("(func loop loop i32.const 1 if CHARGE br 2 else CHARGE br 1 end end end)", LOOP),
        ("(func $a call $a CHARGE)", CYCLE),
        ("(func $a call $a CHARGE call $a CHARGE)", CYCLE),
        ("(func $a call $b) (func $b call $c CHARGE) (func $c call $a)", CYCLE),
        ("(func $a call $b CHARGE call $c CHARGE) (func $b call $a) (func $c call $a)", CYCLE),
        ("(elem (i32.const 0) $a) (func $a i32.const 0 call_indirect CHARGE)", "an indirect call"),
        (
            "(func (local i32) i32.const 0 i32.const 0 i32.const -1 local.tee 0 memory.copy LENGTH)",
            COPY,
        ),
        (
            "(func (local i32) i32.const 0 i32.const 0 i32.const -1 local.tee 0 memory.fill LENGTH)",
            COPY,
        ),
    ] {
        verify(functions).unwrap();
        let charges = functions.match_indices("CHARGE").chain(functions.match_indices("LENGTH"));
        for (start, word) in charges {
            let without = [&functions[..start], &functions[start + word.len()..]].concat();
            assert_error(verify(&without), error);
        }
    }
}

#[test]
fn code_that_must_end_needs_no_charge() {
    for functions in [
        "(func loop block br 0 end end)",
        "(func $a call $b call $c) (func $b call $c) (func $c)",
        "(func i32.const 0 i32.const 0 i32.const 4095 memory.fill)",
        "(func i32.const 0 global.set $other)",
    ] {
        verify(functions).unwrap();
    }
}

#[test]
fn a_charge_that_can_be_missed_does_not_count() {
    for functions in [
        "(func CHARGE loop br 0 end)",
        "(func loop block br 0 CHARGE end br 0 end)",
        "(func loop i32.const 0 if CHARGE end br 0 end)",
        "(func loop i32.const 0 if CHARGE else br 1 end end)",
        "(func (local i32) loop LENGTH br 0 end)",
        "(func $a block call $a br 0 CHARGE end)",
        "(func i32.const 0 i32.const 0 i32.const 4096 memory.fill CHARGE)",
        "(func (local i32 i32) i32.const 0 i32.const 0 i32.const -1 local.tee 1 memory.fill LENGTH)",
    ] {
        assert_error(verify(functions), "is not metered");
    }
}

#[test]
fn a_faulty_charge_does_not_count() {
    for (right, wrong) in [
        ("i32.const 1", "i32.const 0"),
        ("i32.const 1", "i32.const -1"),
        ("i32.sub", "i32.add"),
        ("i32.lt_s", "i32.lt_u"),
        ("i32.const 0", "i32.const -2147483648"),
        ("global.get $fuel  i32.const 1", "global.get $other  i32.const 1"),
        ("global.get $fuel  i32.const 0", "global.get $other  i32.const 0"),
        ("i32.sub  global.set $fuel", "i32.sub  global.set $other"),
        ("$refuel", "$fake"),
        ("$refuel", "$skips"),
    ] {
        let charge = CHARGE.replace(right, wrong);
        assert_error(verify(&format!("(func loop {charge} br 0 end)")), "outside a charge");
    }
    let charge = CHARGE.replace("$fuel", "$other");
    assert_error(verify(&format!("(func loop {charge} br 0 end)")), "a loop is not metered");
}

#[test]
fn other_ways_round_the_fuel_are_refused() {
    assert_error(verify("(func i32.const 9 global.set $fuel)"), "outside a charge");
    assert_error(verify("(func $a return_call $a)"), "tail calls");
    assert_error(verify("(func loop try_table (catch_all 0) end end)"), "exceptions");
    assert_error(verify_metering(&module("(func)")), "exports no fuel");
}
