use runtime_wasm::{FinishOptions, Program};
use wasmtime::Result;

use crate::text::{assert_error, assert_function, function_names, link};

fn metered(object: &str) -> Result<Vec<u8>> {
    let linked = link(&[object], |linker| linker)?;
    Program::parse(&linked)?.finish(FinishOptions::new(5).keep_names(true))
}

pub(crate) fn charge(amount: &str) -> String {
    format!(
        r#"global.get 1  {amount}  i32.sub  global.set 1  global.get 1  i32.const 0  i32.lt_s
           (@metadata.code.branch_hint "\00") if  call $refuel  global.set 1  end"#
    )
}

#[test]
fn a_loop_is_charged_only_when_it_goes_round() {
    let object = r#"(func $run (export "run") (param i32) (loop (br_if 0 (local.get 0))))"#;
    let module = metered(object).unwrap();
    let charge = charge("i32.const 1");
    assert_function(
        &module,
        "$run",
        &format!(
            "block  block loop  block local.get 0 br_if 0 br 2 end  {charge} br 0  end end  end"
        ),
    );
    assert_function(
        &module,
        "$refuel",
        &format!(
            "block (result i32) i64.const 5 {} call 0 i32.wrap_i64 end",
            "i64.const 0 ".repeat(6)
        ),
    );
}

#[test]
fn one_call_of_a_cycle_is_charged_and_no_other() {
    let module = metered(
        r#"(func $run (export "run") (call $leaf) (call $back))
           (func $back (call $leaf) (call $run))
           (func $leaf)"#,
    )
    .unwrap();
    let charge = charge("i32.const 1");
    assert_function(&module, "$run", "block call $leaf call $back end");
    assert_function(&module, "$back", &format!("block call $leaf call $run {charge} end"));
}

#[test]
fn every_indirect_call_is_charged() {
    let object = r#"(table 1 funcref) (func $run (export "run") (call_indirect (i32.const 1)))"#;
    let expected =
        format!("block i32.const 1 call_indirect (type 1) {} end", charge("i32.const 1"));
    assert_function(&metered(object).unwrap(), "$run", &expected);
}

#[test]
fn a_fill_is_charged_by_its_length_unless_that_is_a_small_constant() {
    let module = metered(
        r#"(memory 1)
           (func $short (export "run_short") (memory.fill (i32.const 0) (i32.const 0) (i32.const 4095)))
           (func $long (export "run_long") (memory.fill (i32.const 0) (i32.const 0) (i32.const 4096)))"#,
    )
    .unwrap();
    let start = "block i32.const 0 i32.const 0";
    let charge = charge("local.get 0 i32.const 5 i32.shr_u");
    assert_function(&module, "$short", &format!("{start} i32.const 4095 memory.fill end"));
    assert_function(
        &module,
        "$long",
        &format!("(local i32) {start} i32.const 4096 local.tee 0 memory.fill {charge} end"),
    );
}

#[test]
fn a_long_cycle_does_not_overflow_the_stack() {
    const LENGTH: usize = 50_000;
    let cycle = (0..LENGTH).map(|index| format!("(func (call {}))", (index + 1) % LENGTH));
    let module = metered(&format!(r#"(export "run" (func 0)) {}"#, cycle.collect::<String>()));
    assert_eq!(function_names(&module.unwrap()), ["refuel"]);
}

#[test]
fn a_loop_with_parameters_is_refused() {
    let object = r#"(func (export "run") (i32.const 0) (loop (param i32) (br 0)))"#;
    assert_error(metered(object), "cannot be metered");
}
