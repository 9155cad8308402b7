;; Turns a last expression into an assignment to the driver's `VALUE`, in the compiler's own tree.
;; The driver can do that itself, but making the tree into Python objects and back doubles the cost
;; of compiling. The offsets are those of CPython's `pycore_ast.h`.
(module
  (@dylink.0 (mem-info (memory 8 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "PyUnicode_InternFromString" (func $intern (param i32) (result i32)))
  (import "env" "_PyArena_AddPyObject" (func $keep (param i32 i32) (result i32)))
  (import "env" "_PyArena_Malloc" (func $allocate (param i32 i32) (result i32)))
  (import "original" "_PyAST_Compile" (func $compile (param i32 i32 i32 i32 i32) (result i32)))

  (data (offset (global.get $data)) "<value>\00")

  (func (export "_PyAST_Compile")
    (param $module i32) (param $file i32) (param $flags i32) (param $optimize i32) (param $arena i32) (result i32)
    (local $body i32) (local $last i32) (local $id i32) (local $name i32)
    (block $as_it_is
      (br_if $as_it_is (i32.eqz (local.get $flags)))
      ;; `KEEP_LAST_VALUE` of `_runpen_wasi.py`, with the flag for top-level `await`.
      (br_if $as_it_is (i32.ne (i32.and (i32.load (local.get $flags)) (i32.const 0x2010)) (i32.const 0x2010)))
      (br_if $as_it_is (i32.ne (i32.load (local.get $module)) (i32.const 1 (; Module ;))))
      (br_if $as_it_is (i32.eqz (local.tee $body (i32.load offset=4 (local.get $module)))))
      (br_if $as_it_is (i32.eqz (i32.load (local.get $body))))
      ;; A sequence is its length, a pointer to its items, and the items.
      (local.set $last (i32.load offset=4 (i32.add (local.get $body) (i32.shl (i32.load (local.get $body)) (i32.const 2)))))
      (br_if $as_it_is (i32.ne (i32.load (local.get $last)) (i32.const 25 (; Expr ;))))

      (if (i32.eqz (local.tee $id (call $intern (global.get $data)))) (then (return (i32.const 0))))
      (if (call $keep (local.get $arena) (local.get $id)) (then (return (i32.const 0))))
      ;; A node of 36 bytes, then a sequence that holds it.
      (if (i32.eqz (local.tee $name (call $allocate (local.get $arena) (i32.const 48)))) (then (return (i32.const 0))))
      (i32.store (local.get $name) (i32.const 26 (; Name ;)))
      (i32.store offset=4 (local.get $name) (local.get $id))
      (i32.store offset=8 (local.get $name) (i32.const 2 (; Store ;)))
      (memory.copy (i32.add (local.get $name) (i32.const 20)) (i32.add (local.get $last) (i32.const 32)) (i32.const 16))
      (i32.store offset=36 (local.get $name) (i32.const 1))
      (i32.store offset=40 (local.get $name) (i32.add (local.get $name) (i32.const 44)))
      (i32.store offset=44 (local.get $name) (local.get $name))

      (i32.store (local.get $last) (i32.const 6 (; Assign ;)))
      (i32.store offset=8 (local.get $last) (i32.load offset=4 (local.get $last)))
      (i32.store offset=4 (local.get $last) (i32.add (local.get $name) (i32.const 36)))
      (i32.store offset=12 (local.get $last) (i32.const 0)))
    (call $compile (local.get $module) (local.get $file) (local.get $flags) (local.get $optimize) (local.get $arena)))
)
