;; A small-object allocator in front of the C library's, since this CPython has no pymalloc.
;;
;; Requests of up to 512 bytes come from pools of 16 KiB, each of one size of block. Pools come from
;; the C library, and go back to it when they empty. A pool starts with:
;;    0 its first free block     4 blocks in use     8 the size of a block
;;   12 its first block never used                  16, 20 its neighbours in its size's list
;; The data has, for each size, the head of the list of pools that may have room; and from offset
;; 512, a byte for each 16 KiB of memory that says whether it is a pool.
(module
  (@dylink.0 (mem-info (memory 262656 4)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $data i32))
  (import "original" "malloc" (func $big_malloc (param i32) (result i32)))
  (import "original" "calloc" (func $big_calloc (param i32 i32) (result i32)))
  (import "original" "realloc" (func $big_realloc (param i32 i32) (result i32)))
  (import "original" "free" (func $big_free (param i32)))
  (import "original" "PyMem_SetAllocator" (func $set_allocator (param i32 i32)))
  (import "original" "PyMem_Malloc" (func $hooked_mem_malloc (param i32) (result i32)))
  (import "original" "PyMem_Free" (func $hooked_mem_free (param i32)))
  (import "original" "PyObject_Malloc" (func $hooked_object_malloc (param i32) (result i32)))
  (import "original" "PyObject_Free" (func $hooked_object_free (param i32)))
  (import "GOT.mem" "__heap_end" (global $heap_end i32))
  (import "env" "aligned_alloc" (func $aligned_alloc (param i32 i32) (result i32)))

  (func $malloc (export "malloc") (param $size i32) (result i32)
    (local $pool i32) (local $block i32)
    (if (i32.gt_u (local.get $size) (i32.const 512)) (then (return (call $big_malloc (local.get $size)))))
    ;; Blocks are multiples of 16, which is also the alignment that C may need.
    (local.set $size (i32.and (i32.add (i32.or (local.get $size) (i32.eqz (local.get $size))) (i32.const 15)) (i32.const -16)))
    (if (local.tee $pool (i32.load (i32.add (global.get $data) (i32.shr_u (local.get $size) (i32.const 1)))))
      (then
        (if (local.tee $block (i32.load (local.get $pool)))
          (then
            (i32.store (local.get $pool) (i32.load (local.get $block)))
            (i32.store offset=4 (local.get $pool) (i32.add (i32.load offset=4 (local.get $pool)) (i32.const 1)))
            (return (local.get $block))))))
    (return (call $refill (local.get $size))))

  ;; The first pool of this size has no free block: extend it, or move on to another.
  (func $refill (param $size i32) (result i32)
    (local $head i32) (local $pool i32) (local $block i32)
    (local.set $head (i32.add (global.get $data) (i32.shr_u (local.get $size) (i32.const 1))))
    (if (i32.eqz (local.tee $pool (i32.load (local.get $head))))
      (then
        ;; A little short of 16 KiB, so that with the C library's header pools lie end to end.
        (local.set $pool (call $aligned_alloc (i32.const 16384) (i32.const 16368)))
        (if (i32.eqz (local.get $pool)) (then (return (call $big_malloc (local.get $size)))))
        (i32.store8 offset=512 (i32.add (global.get $data) (i32.shr_u (local.get $pool) (i32.const 14))) (i32.const 1))
        (i64.store (local.get $pool) (i64.const 0))
        (i32.store offset=8 (local.get $pool) (local.get $size))
        (i32.store offset=12 (local.get $pool) (i32.const 32))
        (call $link (local.get $pool))))
    (local.set $block (i32.load offset=12 (local.get $pool)))
    (if (i32.gt_u (i32.add (local.get $block) (local.get $size)) (i32.const 16368))
      (then
        (call $unlink (local.get $pool))
        (return (call $malloc (local.get $size)))))
    (i32.store offset=12 (local.get $pool) (i32.add (local.get $block) (local.get $size)))
    (i32.store offset=4 (local.get $pool) (i32.add (i32.load offset=4 (local.get $pool)) (i32.const 1)))
    (i32.add (local.get $pool) (local.get $block)))

  (func $free (export "free") (param $block i32)
    (local $pool i32) (local $used i32)
    (if (i32.eqz (i32.load8_u offset=512 (i32.add (global.get $data) (i32.shr_u (local.get $block) (i32.const 14)))))
      (then (return (call $big_free (local.get $block)))))
    (local.set $pool (i32.and (local.get $block) (i32.const -16384)))
    (i32.store (local.get $block) (i32.load (local.get $pool)))
    (i32.store (local.get $pool) (local.get $block))
    (i32.store offset=4 (local.get $pool) (local.tee $used (i32.sub (i32.load offset=4 (local.get $pool)) (i32.const 1))))
    (if (i32.eqz (i32.load offset=20 (local.get $pool))) (then (return (call $link (local.get $pool)))))
    (if (i32.eqz (local.get $used)) (then (return (call $retire (local.get $pool))))))

  ;; Gives an empty pool back, unless it is the first of its list and would be wanted again at once.
  (func $retire (param $pool i32)
    (if (i32.eq (i32.load offset=20 (local.get $pool)) (call $head_of (local.get $pool))) (then (return)))
    (call $unlink (local.get $pool))
    (i32.store8 offset=512 (i32.add (global.get $data) (i32.shr_u (local.get $pool) (i32.const 14))) (i32.const 0))
    (call $big_free (local.get $pool)))

  (func $head_of (param $pool i32) (result i32)
    (i32.add (global.get $data) (i32.shr_u (i32.load offset=8 (local.get $pool)) (i32.const 1))))

  ;; Offset 16 is the next pool. Offset 20 is the address that points to this one, or 0 if none does.
  (func $link (param $pool i32)
    (local $head i32) (local $next i32)
    (local.set $next (i32.load (local.tee $head (call $head_of (local.get $pool)))))
    (i32.store offset=16 (local.get $pool) (local.get $next))
    (i32.store offset=20 (local.get $pool) (local.get $head))
    (i32.store (local.get $head) (local.get $pool))
    (if (local.get $next)
      (then
        (i32.store offset=20 (local.get $next) (i32.add (local.get $pool) (i32.const 16)))
        (if (i32.eqz (i32.load offset=4 (local.get $next))) (then (call $retire (local.get $next)))))))

  (func $unlink (param $pool i32)
    (local $next i32)
    (i32.store (i32.load offset=20 (local.get $pool)) (local.tee $next (i32.load offset=16 (local.get $pool))))
    (if (local.get $next) (then (i32.store offset=20 (local.get $next) (i32.load offset=20 (local.get $pool)))))
    (i32.store offset=20 (local.get $pool) (i32.const 0)))

  ;; CPython reaches the allocator through two pointers, so that tracemalloc can come between. Until
  ;; something does, which is noted at offset 508 of the data, these go straight to it.
  (func (export "PyMem_SetAllocator") (param i32 i32)
    (i32.store offset=508 (global.get $data) (i32.const 1))
    (call $set_allocator (local.get 0) (local.get 1)))
  (func (export "PyObject_Malloc") (param i32) (result i32)
    (if (i32.load offset=508 (global.get $data)) (then (return (call $hooked_object_malloc (local.get 0)))))
    (call $malloc (local.get 0)))
  (func (export "PyObject_Free") (param i32)
    (if (i32.load offset=508 (global.get $data)) (then (return (call $hooked_object_free (local.get 0)))))
    (call $free (local.get 0)))
  (func (export "PyMem_Malloc") (param i32) (result i32)
    (if (i32.load offset=508 (global.get $data)) (then (return (call $hooked_mem_malloc (local.get 0)))))
    (call $malloc (local.get 0)))
  (func (export "PyMem_Free") (param i32)
    (if (i32.load offset=508 (global.get $data)) (then (return (call $hooked_mem_free (local.get 0)))))
    (call $free (local.get 0)))

  ;; Memory grows to multiples of 2 MiB where the limit allows, so that the kernel can use huge pages.
  ;; Offset 504 of the data is how many 64 KiB pages the C library has been given.
  (func (export "sbrk") (param $bytes i32) (result i32)
    (local $given i32) (local $wanted i32)
    (if (i32.eqz (local.tee $given (i32.load offset=504 (global.get $data))))
      (then (local.set $given (i32.shr_u (global.get $heap_end) (i32.const 16)))))
    (if (i32.lt_s (local.get $bytes) (i32.const 0)) (then (return (i32.const -1))))
    (local.set $wanted (i32.add (local.get $given) (i32.shr_u (i32.add (local.get $bytes) (i32.const 65535)) (i32.const 16))))
    (if (i32.gt_u (local.get $wanted) (memory.size))
      (then
        (if (i32.lt_s (memory.grow (i32.sub (i32.and (i32.add (local.get $wanted) (i32.const 31)) (i32.const -32)) (memory.size))) (i32.const 0))
          (then
            (if (i32.lt_s (memory.grow (i32.sub (local.get $wanted) (memory.size))) (i32.const 0))
              (then (return (i32.const -1))))))))
    (i32.store offset=504 (global.get $data) (local.get $wanted))
    (i32.shl (local.get $given) (i32.const 16)))

  (func (export "calloc") (param $count i32) (param $each i32) (result i32)
    (local $size i64) (local $block i32)
    (local.set $size (i64.mul (i64.extend_i32_u (local.get $count)) (i64.extend_i32_u (local.get $each))))
    (if (i64.gt_u (local.get $size) (i64.const 512))
      (then (return (call $big_calloc (local.get $count) (local.get $each)))))
    (if (local.tee $block (call $malloc (i32.wrap_i64 (local.get $size))))
      (then (memory.fill (local.get $block) (i32.const 0) (i32.wrap_i64 (local.get $size)))))
    (local.get $block))

  (func (export "realloc") (param $block i32) (param $size i32) (result i32)
    (local $held i32) (local $moved i32)
    (if (i32.eqz (local.get $block)) (then (return (call $malloc (local.get $size)))))
    (if (i32.eqz (i32.load8_u offset=512 (i32.add (global.get $data) (i32.shr_u (local.get $block) (i32.const 14)))))
      (then (return (call $big_realloc (local.get $block) (local.get $size)))))
    (local.set $held (i32.load offset=8 (i32.and (local.get $block) (i32.const -16384))))
    (if (i32.le_u (local.get $size) (local.get $held))
      (then
        (if (i32.gt_u (i32.shl (local.get $size) (i32.const 1)) (local.get $held)) (then (return (local.get $block))))
        (local.set $held (local.get $size))))
    (if (local.tee $moved (call $malloc (local.get $size)))
      (then
        (memory.copy (local.get $moved) (local.get $block) (local.get $held))
        (call $free (local.get $block))))
    (local.get $moved))

  ;; Before the snapshot: sets every pool aside, and gives each size an empty one. A run then dirties
  ;; the first page of a few pools, and not a page for each hole that booting left.
  (func (export "runpen_renew_pools")
    (local $head i32) (local $pool i32)
    (i32.store offset=508 (global.get $data) (i32.const 0))
    (loop $sizes
      (if (local.tee $pool (i32.load (i32.add (global.get $data) (local.get $head))))
        (then (call $unlink (local.get $pool)) (br $sizes)))
      (call $free (call $malloc (i32.shl (local.get $head) (i32.const 1))))
      (br_if $sizes (i32.le_u (local.tee $head (i32.add (local.get $head) (i32.const 8))) (i32.const 256)))))
)
