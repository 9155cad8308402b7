;; Decides what an automatic garbage collection looks at.
;;
;; This CPython's incremental collector can walk the whole heap at every step, so a program that
;; builds a large structure takes quadratic time. Here a collection takes only the young objects,
;; until half as many have been made as the last full collection left. The offsets are those of
;; `PyThreadState` and `PyInterpreterState`.
(module
  (@dylink.0 (mem-info (memory 12 2)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "PyInterpreterState_Get" (func $interpreter (result i32)))
  (import "original" "_PyGC_Collect" (func $collect (param i32 i32 i32) (result i32)))

  ;; The data counts objects: at 0 those made since the last full collection, at 4 those that it
  ;; left, and at 8 those of the snapshot, which no collection looks at.
  (func (export "_PyGC_Collect") (param $thread i32) (param $generation i32) (param $reason i32) (result i32)
    (local $state i32) (local $made i32) (local $found i32)
    (if (local.get $reason)
      (then (return (call $collect (local.get $thread) (local.get $generation) (local.get $reason)))))
    (local.set $state (i32.load offset=8 (local.get $thread)))
    (local.set $made (i32.add (i32.load (global.get $data)) (i32.load offset=3768 (; young.count ;) (local.get $state))))
    (i32.store (global.get $data) (local.get $made))
    (if (i32.or
          (i32.lt_s (local.get $made) (i32.const 10000))
          (i32.lt_s (local.get $made) (i32.shr_s (i32.load offset=4 (global.get $data)) (i32.const 1))))
      (then (return (call $collect (local.get $thread) (i32.const 0) (local.get $reason)))))
    (local.set $found (call $collect (local.get $thread) (i32.const 2) (local.get $reason)))
    (i32.store (global.get $data) (i32.const 0))
    (i32.store offset=4 (global.get $data)
      (i32.sub (i32.load offset=3868 (; heap_size ;) (local.get $state)) (i32.load offset=8 (global.get $data))))
    (local.get $found))

  ;; For the build script, before the snapshot.
  (func (export "runpen_reset_collector")
    (i64.store (global.get $data) (i64.const 0))
    (i32.store offset=8 (global.get $data) (i32.load offset=3868 (call $interpreter))))
)
