;; Counts an inlined comprehension as a block, so that too many nested ones are a SyntaxError. Each
;; takes an entry in a stack of fixed size, which this CPython's compiler would write past.
(module
  (@dylink.0 (mem-info (memory 0 0)))
  (import "env" "memory" (memory 0))
  (import "env" "_PyCompile_PushFBlock" (func $push_block (param i32 i32 i32 i32 i32 i32) (result i32)))
  (import "env" "_PyCompile_PopFBlock" (func $pop_block (param i32 i32 i32)))
  (import "original" "_PyCompile_TweakInlinedComprehensionScopes" (func $enter (param i32 i32 i32 i32) (result i32)))
  (import "original" "_PyCompile_RevertInlinedComprehensionScopes" (func $leave (param i32 i32 i32) (result i32)))

  ;; No statement can leave an expression, so nothing reads the block's kind or its labels.
  (func (export "_PyCompile_TweakInlinedComprehensionScopes")
    (param $compiler i32) (param $location i32) (param $entry i32) (param $state i32) (result i32)
    (if (call $push_block (local.get $compiler) (local.get $location) (i32.const 0) (i32.const -1) (i32.const -1) (i32.const 0))
      (then (return (i32.const -1))))
    (call $enter (local.get $compiler) (local.get $location) (local.get $entry) (local.get $state)))

  (func (export "_PyCompile_RevertInlinedComprehensionScopes")
    (param $compiler i32) (param $location i32) (param $state i32) (result i32)
    (call $pop_block (local.get $compiler) (i32.const 0) (i32.const -1))
    (call $leave (local.get $compiler) (local.get $location) (local.get $state)))
)
