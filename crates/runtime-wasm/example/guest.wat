;; A shared object with 1 MiB of data. Its first word is a counter, which starts at 40.
(module
  (@dylink.0 (mem-info (memory 1048576 16) (table 2 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 2 funcref))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "__table_base" (global $slots i32))
  (import "env" "__stack_pointer" (global $stack (mut i32)))
  (import "env" "log" (func $log (param i32 i64) (result i32)))
  (type $unary (func (param i32) (result i32)))
  (elem (global.get $slots) func $scramble $fork_indirectly)
  (data (global.get $data) "\28")
  (data (offset (i32.add (global.get $data) (i32.const 262144))) "stored")

  ;; Start-up doubles the counter, adds 1 and then 10, so the snapshot has 91 only in that order.
  (start $double)
  (func $double (drop (call $count (i32.load (global.get $data)))))
  (func (export "__wasm_apply_data_relocs") (drop (call $count (i32.const 1))))
  (func (export "_initialize") (drop (call $count (i32.const 10))))

  (func $count (export "guest_count") (param i32) (result i32)
    (i32.store (global.get $data) (i32.add (i32.load (global.get $data)) (local.get 0)))
    (i32.load (global.get $data)))

  (func (export "guest_log") (param i32) (result i32) (call $log (local.get 0) (i64.const 0x100000000)))
  (func (export "guest_grow") (param i32) (result i32) (memory.grow (local.get 0)))
  (func (export "guest_trap") (param i32) (result i32) unreachable)
  (func (export "guest_push") (param i32) (result i32)
    (global.set $stack (i32.sub (global.get $stack) (local.get 0)))
    (global.get $stack))

  ;; Four ways to work for a long time. Only the first has a loop.
  (func (export "guest_loop") (param $turns i32) (result i32)
    (loop $again (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
    (i32.const 0))
  (func $fork (export "guest_fork") (param $depth i32) (result i32)
    (if (i32.eqz (local.get $depth)) (then (return (i32.const 1))))
    (local.set $depth (i32.sub (local.get $depth) (i32.const 1)))
    (i32.add (call $fork (local.get $depth)) (call $fork (local.get $depth))))
  (func $fork_indirectly (export "guest_fork_indirectly") (param $depth i32) (result i32)
    (if (i32.eqz (local.get $depth)) (then (return (i32.const 1))))
    (local.set $depth (i32.sub (local.get $depth) (i32.const 1)))
    (i32.add
      (call_indirect (type $unary) (local.get $depth) (i32.add (global.get $slots) (i32.const 1)))
      (call_indirect (type $unary) (local.get $depth) (i32.add (global.get $slots) (i32.const 1)))))
  (func (export "guest_fill") (param $bytes i32) (result i32)
    (memory.fill (global.get $data) (i32.const 7) (local.get $bytes))
    (i32.const 0))

  ;; `x * 31 + 7`, but 0 for 50000. It relies on its local starting as zero.
  (func $scramble (param $x i32) (result i32) (local $sum i32)
    (if (i32.eq (local.get $x) (i32.const 50000)) (then (return (i32.const 0))))
    (local.set $sum (i32.add (local.get $sum) (i32.mul (local.get $x) (i32.const 31))))
    (i32.add (local.get $sum) (i32.const 7)))

  ;; Has work for every pass: the sum of `scramble` from `n` down to 1, kept in a field. From 60000
  ;; up, which training never reaches, it calls the other slot with 3 instead.
  (func (export "guest_sum") (param $n i32) (result i32) (local $field i32) (local $is_large i32) (local $term i32)
    (i32.store (local.tee $field (i32.add (global.get $data) (i32.const 8))) (i32.const 0))
    (loop $each
      (local.set $is_large (i32.ge_u (local.get $n) (i32.const 60000)))
      (call_indirect (type $unary)
        (select (i32.const 3) (local.get $n) (local.get $is_large))
        (i32.add (global.get $slots) (local.get $is_large)))
      (local.set $term)
      (i32.store (local.get $field) (i32.add (i32.load (local.get $field)) (local.get $term)))
      (br_if $each (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.load (local.get $field)))
)
