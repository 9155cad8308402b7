use runtime_wasm::{Linker, Program};
use wasm_encoder::Instruction;

use crate::text::{STACK_BYTES, assert_error, assert_function, lines, link, module};

#[test]
fn a_call_between_objects_becomes_direct() {
    let caller = r#"(import "env" "answer" (func $import (result i32)))
        (func $run (export "run") (result i32) (call $import))"#;
    let callee = r#"(func $answer (export "answer") (result i32) (i32.const 42))"#;
    let linked = link(&[caller, callee], |linker| linker).unwrap();
    assert_function(linked.module(), "$run", "call $answer");

    let mut interface = lines(linked.module());
    interface.retain(|line| line.starts_with("(import") || line.starts_with("(export"));
    assert_eq!(
        interface,
        [
            r#"(import "host" "syscall" (func (type 0)))"#,
            r#"(export "run" (func $run))"#,
            r#"(export "memory" (memory 0))"#,
            r#"(export "stack" (global 0))"#,
            r#"(export "fuel" (global 1))"#,
        ]
    );
}

#[test]
fn addresses_become_constants_after_the_stack_and_the_reserved_bytes() {
    let user = r#"(@dylink.0 (mem-info (memory 20 0)))
        (import "env" "__memory_base" (global $base i32))
        (import "env" "__heap_base" (global $heap i32))
        (import "GOT.mem" "variable" (global $variable (mut i32)))
        (import "env" "__stack_pointer" (global $stack (mut i32)))
        (func $run
          (global.set $stack (global.get $stack))
          (drop (global.get $base)) (drop (global.get $variable)) (drop (global.get $heap)))"#;
    let owner = r#"(@dylink.0 (mem-info (memory 8 8)))
        (import "env" "memory" (memory 0))
        (import "env" "__memory_base" (global $base i32))
        (global (export "variable") i32 (i32.const 4))
        (data (offset (i32.add (global.get $base) (i32.const 4))) "abcd")"#;
    let linked = link(&[user, owner], |linker| linker.reserve(32)).unwrap();
    assert_function(
        linked.module(),
        "$run",
        "global.get 0  global.set 0  i32.const 65568 drop  i32.const 65796 drop  i32.const 65808 drop",
    );
    assert_eq!(linked.address("variable").unwrap(), 65796);
    assert_eq!(linked.data().collect::<Vec<_>>(), [(65796, &b"abcd"[..])]);
    assert_error(linked.address("other"), "nothing defines other");
}

#[test]
fn a_function_has_one_address_in_every_object() {
    let owner = r#"(import "env" "table" (table 1 funcref))
        (import "env" "__table_base" (global $slots i32))
        (elem (global.get $slots) func $listed)
        (func $unlisted (export "unlisted")) (func $listed (export "listed"))"#;
    let user = r#"(import "GOT.func" "unlisted" (global (mut i32)))
        (import "GOT.func" "listed" (global (mut i32)))
        (func $run (drop (global.get 0)) (drop (global.get 1)))"#;
    let linked = link(&[owner, user], |linker| linker).unwrap();
    assert_function(linked.module(), "$run", "i32.const 2 drop  i32.const 1 drop");
    assert!(lines(linked.module()).contains(&"(elem (i32.const 1) func $listed $unlisted)".into()));
}

#[test]
fn the_first_definition_replaces_a_later_one_and_can_call_it() {
    let first = r#"(import "original" "work" (func $original))
        (func $new (export "work") (call $original))"#;
    let exported = r#"(func $work (export "work")) (func $run (call $work))"#;
    let internal = "(func $work) (func $run (call $work))";
    for second in [exported, internal] {
        let linked = link(&[first, second], |linker| linker.expose(&["work"])).unwrap();
        assert_function(linked.module(), "$run", "call $new");
        assert_function(linked.module(), "$new", "call $work");
    }
    assert_error(link(&[first, internal], |linker| linker), "nothing defines original.work");
}

#[test]
fn a_system_call_replaces_both_an_import_and_a_definition() {
    let importer = r#"(import "env" "seek" (func $import (param i32 i64) (result i32)))
        (func $outside (result i32) (call $import (i32.const 1) (i64.const 2)))"#;
    let library = r#"(func $seek (export "seek") (param i32 i64) (result i32) unreachable)
        (func $inside (result i32) (call $seek (i32.const 1) (i64.const 2)))"#;
    let linked = link(&[importer, library], |linker| linker.syscall("seek", 9)).unwrap();
    for caller in ["$outside", "$inside"] {
        assert_function(linked.module(), caller, "i32.const 1  i64.const 2  call 4");
    }
    assert_function(
        linked.module(),
        "4",
        "i64.const 9  local.get 0 i64.extend_i32_s  local.get 1
         i64.const 0  i64.const 0  i64.const 0  i64.const 0  call 0  i32.wrap_i64",
    );
}

#[test]
fn an_unresolved_import_is_an_error_unless_it_is_listed() {
    let object = [r#"(import "env" "one" (func $one)) (import "old:io" "two" (func $two))
        (func $run (call $one) (call $two))"#];
    assert_error(link(&object, |linker| linker), "nothing defines env.one, old:io.two");
    assert_error(link(&object, |linker| linker.allow_undefined(&["one"])), "defines old:io.two");
    assert_error(link(&object, |linker| linker.allow_undefined_modules("old:")), "defines env.one");

    let linked =
        link(&object, |linker| linker.allow_undefined(&["one"]).allow_undefined_modules("old:"))
            .unwrap();
    assert_function(linked.module(), "$run", "call 2  call 3");
    assert_function(linked.module(), "2", "unreachable");
    assert_function(linked.module(), "3", "unreachable");
}

#[test]
fn what_cannot_be_linked_safely_is_refused() {
    for (object, error) in [
        (r#"(import "GOT.mem" "x" (global i32))"#, "nothing defines GOT.mem.x"),
        (r#"(import "GOT.func" "f" (global i32))"#, "nothing defines GOT.func.f"),
        ("(global (mut i32) (i32.const 0))", "a mutable global"),
        ("(table 1 funcref) (func (table.set (i32.const 0) (ref.null func)))", "a table that"),
        (
            r#"(import "env" "__heap_base" (global (mut i32))) (func (global.set 0 (i32.const 0)))"#,
            "linked as a constant",
        ),
        // In the linked module, global 1 is the fuel.
        ("(func (global.set 1 (i32.const 0)))", "unknown global"),
        ("(func $f (return_call $f))", "tail calls"),
        (r#"(memory 1) (data "passive")"#, "passive"),
        (r#"(import "env" "call" (func (param f64)))"#, "call cannot be a system call"),
        (r#"(import "env" "call" (func (param i32 i32 i32 i32 i32 i32 i32)))"#, "up to 6"),
        ("(@dylink.0 (mem-info (memory 4294967295 0)))", "more than 1 GiB"),
    ] {
        assert_error(link(&[object], |linker| linker.syscall("call", 1)), error);
    }
    assert_error(Linker::new(1000).link(), "a multiple of 64 KiB");
    assert_error(Linker::new(STACK_BYTES).object(b"not wasm").link(), "in object 0");
}

#[test]
fn an_import_of_the_wrong_type_goes_no_further_than_the_linker() {
    let caller = r#"(import "env" "f" (func $import)) (func (call $import))"#;
    let linked = link(&[caller, r#"(func (export "f") (param i32))"#], |linker| linker).unwrap();
    assert_error(Program::parse(&linked), "type mismatch");
}

#[test]
fn a_patch_changes_the_function_that_it_names() {
    let object = module(r#"(func $other nop) (func $target (export "target") nop)"#);
    let linker = Linker::new(STACK_BYTES).object(&object);
    let patch_at = |name| {
        linker.link_patched(|body, symbols| {
            if body.index == symbols.function(name)? {
                body.code[0] = Instruction::Unreachable;
            }
            Ok(())
        })
    };
    let linked = patch_at("target").unwrap();
    assert_function(linked.module(), "$target", "unreachable");
    assert_function(linked.module(), "$other", "nop");
    assert_error(patch_at("other"), "nothing defines other");
}
