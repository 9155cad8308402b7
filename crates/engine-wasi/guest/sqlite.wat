;; What this build of SQLite lacks, besides the file methods that the host serves. The offsets are
;; those of SQLite's `DateTime`, `IntegrityCk` and `Mem`.
(module
  (@dylink.0 (mem-info (memory 16 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "runpen_sqlite_cause" (func $cause (param i32) (result i32)))
  (import "env" "runpen_sqlite_failure" (func $failure (result i32)))
  (import "env" "runpen_convert_time" (func $convert_time (param i64 i32) (result i64)))
  (import "env" "calloc" (func $calloc (param i32 i32) (result i32)))
  (import "env" "free" (func $free (param i32)))
  (import "env" "sqlite3NotPureFunc" (func $may_vary (param i32) (result i32)))
  (import "env" "sqlite3_errcode" (func $error_code (param i32) (result i32)))
  (import "env" "sqlite3_result_error_nomem" (func $no_memory (param i32)))
  (import "env" "sqlite3_stricmp" (func $compare (param i32 i32) (result i32)))
  (import "env" "sqlite3_value_text" (func $text (param i32) (result i32)))
  (import "original" "sqlite3_errmsg" (func $error_message (param i32) (result i32)))
  (import "original" "checkAppendMsg" (func $report_damage (param i32 i32 i32)))
  (import "original" "isDate" (func $parse_date (param i32 i32 i32 i32) (result i32)))

  (data (offset (global.get $data)) "utc\00localtime\00")

  ;; The host's message, where it knows more of a failure than its code tells.
  (func (export "sqlite3_errmsg") (param $connection i32) (result i32)
    (local $message i32)
    (if (local.tee $message (call $cause (call $error_code (local.get $connection))))
      (then (return (local.get $message))))
    (call $error_message (local.get $connection)))

  ;; An integrity check takes a page that it could not read for damage. This ends it with the error.
  (func (export "checkAppendMsg") (param $check i32) (param $format i32) (param $arguments i32)
    (local $code i32)
    (call $report_damage (local.get $check) (local.get $format) (local.get $arguments))
    (if (local.tee $code (call $failure))
      (then
        (i32.store offset=16 (; mxErr ;) (local.get $check) (i32.const 0))
        (i32.store offset=24 (; rc ;) (local.get $check) (local.get $code)))))

  ;; The bit of a `DateTime` that a modifier sets: `isUtc`, `isLocal`, or none.
  (func $zone_flag (param $modifier i32) (result i32)
    (if (i32.eqz (local.tee $modifier (call $text (local.get $modifier)))) (then (return (i32.const 0))))
    (if (i32.eqz (call $compare (local.get $modifier) (global.get $data))) (then (return (i32.const 8))))
    (select (i32.const 0) (i32.const 16)
      (call $compare (local.get $modifier) (i32.add (global.get $data) (i32.const 4)))))

  ;; Reads the arguments of a date function, with the modifiers `localtime` and `utc`. The original
  ;; reads up to one of them, and starts again from the converted time as a Julian day.
  (func (export "isDate") (param $context i32) (param $count i32) (param $values i32) (param $date i32) (result i32)
    (local $index i32) (local $wanted i32) (local $flags i32) (local $time i64) (local $day i32) (local $failed i32)
    (loop $search
      (if (i32.ge_s (local.tee $index (i32.add (local.get $index) (i32.const 1))) (local.get $count))
        (then (return (call $parse_date (local.get $context) (local.get $count) (local.get $values) (local.get $date)))))
      (br_if $search (i32.eqz (call $zone_flag (i32.load (i32.add (local.get $values) (i32.shl (local.get $index) (i32.const 2))))))))
    (if (i32.eqz (call $may_vary (local.get $context))) (then (return (i32.const 1))))

    ;; A value of 64 bytes, then a copy of the arguments.
    (if (i32.eqz (local.tee $day (call $calloc (i32.add (local.get $count) (i32.const 16)) (i32.const 4))))
      (then (call $no_memory (local.get $context)) (return (i32.const 1))))
    (i32.store16 offset=16 (local.get $day) (i32.const 8 (; MEM_Real ;)))
    (memory.copy (i32.add (local.get $day) (i32.const 64)) (local.get $values) (i32.shl (local.get $count) (i32.const 2)))
    (local.set $values (i32.add (local.get $day) (i32.const 64)))
    (block $done
      (loop $parts
        (br_if $done (local.tee $failed
          (call $parse_date (local.get $context) (local.get $index) (local.get $values) (local.get $date))))
        (local.set $flags (i32.or (local.get $flags) (i32.load8_u offset=44 (local.get $date))))
        (i32.store8 offset=44 (local.get $date) (local.get $flags))
        (br_if $done (i32.eq (local.get $index) (local.get $count)))

        (local.set $values (i32.add (local.get $values) (i32.shl (local.get $index) (i32.const 2))))
        (local.set $count (i32.sub (local.get $count) (local.get $index)))
        (local.set $wanted (call $zone_flag (i32.load (local.get $values))))
        (local.set $time (i64.load (local.get $date)))
        (if (i32.eqz (i32.and (local.get $flags) (local.get $wanted)))
          (then (local.set $time (call $convert_time (local.get $time) (i32.eq (local.get $wanted) (i32.const 16))))))
        (local.set $flags (i32.or (i32.and (local.get $flags) (i32.const 4 (; useSubsec ;))) (local.get $wanted)))
        (f64.store (local.get $day) (f64.div (f64.convert_i64_s (local.get $time)) (f64.const 86400000)))
        (i32.store (local.get $values) (local.get $day))

        (local.set $index (i32.const 0))
        (loop $search
          (br_if $parts (i32.eq (local.tee $index (i32.add (local.get $index) (i32.const 1))) (local.get $count)))
          (br_if $search (i32.eqz (call $zone_flag (i32.load (i32.add (local.get $values) (i32.shl (local.get $index) (i32.const 2))))))))
        (br $parts)))
    (call $free (local.get $day))
    (local.get $failed))
)
