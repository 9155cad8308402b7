;; The C that this engine would write, had it a C compiler for WebAssembly: the way from Python to
;; the host, and the few library functions that differ here. The linker resolves the imports.
(module
  (@dylink.0 (mem-info (memory 192 4)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $data i32))
  (import "GOT.mem" "errno" (global $errno i32))
  (import "GOT.mem" "__wasilibc_environ" (global $environ i32))
  (import "GOT.func" "python_call" (global $python_call i32))

  (import "GOT.func" "python_write" (global $python_write i32))
  (import "GOT.func" "python_set_zone" (global $python_set_zone i32))
  (import "GOT.func" "python_cpu_time" (global $python_cpu_time i32))
  (import "GOT.func" "python_has_writers" (global $python_has_writers i32))
  (import "GOT.mem" "PyExc_ValueError" (global $value_error i32))
  (import "env" "runpen_call" (func $host_call (param i32 i32) (result i32)))
  (import "env" "runpen_take" (func $host_take (param i32)))
  (import "env" "runpen_linux_errno" (func $linux_errno (param i32) (result i32)))
  (import "env" "runpen_set_zone" (func $host_set_zone (param i32) (result i32)))
  (import "env" "runpen_cpu_time" (func $host_cpu_time (result i64)))
  (import "env" "runpen_has_writers" (func $host_has_writers (result i32)))
  (import "env" "malloc" (func $malloc (param i32) (result i32)))
  (import "env" "calloc" (func $calloc (param i32 i32) (result i32)))
  (import "env" "free" (func $free (param i32)))
  (import "env" "PyBytes_AsString" (func $bytes_data (param i32) (result i32)))
  (import "env" "PyBytes_Size" (func $bytes_size (param i32) (result i32)))
  (import "env" "PyCFunction_NewEx" (func $new_function (param i32 i32 i32) (result i32)))
  (import "env" "PyErr_CheckSignals" (func $check_signals (result i32)))
  (import "env" "PyErr_NoMemory" (func $no_memory (result i32)))
  (import "env" "PyErr_SetInterrupt" (func $set_interrupt))
  (import "env" "PyInitConfig_Create" (func $new_config (result i32)))
  (import "env" "PyInitConfig_SetInt" (func $set_number (param i32 i32 i64) (result i32)))
  (import "env" "PyInitConfig_SetStr" (func $set_text (param i32 i32 i32) (result i32)))
  (import "env" "PyList_GetItem" (func $list_item (param i32 i32) (result i32)))
  (import "env" "PyList_SetSlice" (func $set_slice (param i32 i32 i32 i32) (result i32)))
  (import "env" "PyList_Size" (func $list_size (param i32) (result i32)))
  (import "env" "PyMarshal_ReadObjectFromString" (func $loads (param i32 i32) (result i32)))
  (import "env" "PyMarshal_WriteObjectToString" (func $dumps (param i32 i32) (result i32)))
  (import "env" "PyObject_CallNoArgs" (func $call0 (param i32) (result i32)))
  (import "env" "PyObject_CallOneArg" (func $call1 (param i32 i32) (result i32)))
  (import "env" "PyRun_SimpleString" (func $run_string (param i32) (result i32)))
  (import "env" "PySys_GetObject" (func $get_from_sys (param i32) (result i32)))
  (import "env" "PySys_SetObject" (func $set_in_sys (param i32 i32) (result i32)))
  (import "env" "PyTuple_GetItem" (func $item (param i32 i32) (result i32)))
  (import "env" "PyErr_Clear" (func $clear_error))
  (import "env" "PyErr_SetString" (func $raise (param i32 i32)))
  (import "env" "PyLong_FromLongLong" (func $new_long (param i64) (result i32)))
  (import "env" "PyLong_FromSsize_t" (func $new_int (param i32) (result i32)))
  (import "env" "PyUnicode_AsUTF8AndSize" (func $utf8 (param i32 i32) (result i32)))
  (import "env" "PyUnicode_GetLength" (func $text_length (param i32) (result i32)))
  (import "env" "write" (func $write (param i32 i32 i32) (result i32)))
  (import "env" "Py_DecRef" (func $release (param i32)))
  (import "env" "Py_IncRef" (func $retain (param i32)))
  (import "env" "Py_InitializeFromInitConfig" (func $initialize (param i32) (result i32)))
  (import "original" "PyErr_SetFromErrnoWithFilenameObjects"
    (func $raise_errno (param i32 i32 i32) (result i32)))

  ;; The data: a PyMethodDef at 0, the entry point at 16, the function that raises the host's
  ;; failures at 20, an empty environment at 24, a length at 28, this text at 32, a second
  ;; PyMethodDef at 64 with its name at 80, and the real `sys.stdout.write` at 88. Three more
  ;; are at 96, 128 and 160, each followed by its name.
  (data (offset (i32.add (global.get $data) (i32.const 112))) "set_zone\00")
  (data (offset (i32.add (global.get $data) (i32.const 144))) "cpu_time\00")
  (data (offset (i32.add (global.get $data) (i32.const 176))) "has_writers\00")
  (data (offset (i32.add (global.get $data) (i32.const 80))) "write\00")
  (data (offset (i32.add (global.get $data) (i32.const 32))) "there is no dynamic linking\00")

  ;; `_runpen.call(*args)`. The host answers with a length, which is negative for a failure.
  (func (export "python_call") (param $self i32) (param $args i32) (result i32)
    (local $request i32) (local $length i32) (local $failed i32) (local $buffer i32) (local $reply i32)
    (local.set $request (call $dumps (local.get $args) (i32.const 2)))
    (if (i32.eqz (local.get $request)) (then (return (i32.const 0))))
    (local.set $length
      (call $host_call (call $bytes_data (local.get $request)) (call $bytes_size (local.get $request))))
    (call $release (local.get $request))
    (if (local.tee $failed (i32.lt_s (local.get $length) (i32.const 0)))
      (then (local.set $length (i32.sub (i32.const 0) (local.get $length)))))

    (local.set $buffer (call $malloc (local.get $length)))
    (if (i32.eqz (local.get $buffer)) (then (return (call $no_memory))))
    (call $host_take (local.get $buffer))
    (local.set $reply (call $loads (local.get $buffer) (local.get $length)))
    (call $free (local.get $buffer))
    (if (i32.or (i32.eqz (local.get $failed)) (i32.eqz (local.get $reply)))
      (then (return (local.get $reply))))
    (call $call1 (i32.load offset=20 (global.get $data)) (local.get $reply))
    (call $release (local.get $reply)))

  ;; `sys.stdout.write(text)`, without the layers of `io`. Whatever goes wrong is left to the real one.
  (func (export "python_write") (param $self i32) (param $text i32) (result i32)
    (local $bytes i32)
    (if (local.tee $bytes (call $utf8 (local.get $text) (i32.add (global.get $data) (i32.const 28))))
      (then
        (if (i32.ge_s (call $write (i32.const 1) (local.get $bytes) (i32.load offset=28 (global.get $data))) (i32.const 0))
          (then (return (call $new_int (call $text_length (local.get $text))))))))
    (call $clear_error)
    (call $call1 (i32.load offset=88 (global.get $data)) (local.get $text)))

  ;; `set_zone(tz)`, which takes bytes. The host answers with what is wrong, or a null pointer.
  (func (export "python_set_zone") (param $self i32) (param $tz i32) (result i32)
    (local $complaint i32)
    (if (i32.eqz (local.tee $tz (call $bytes_data (local.get $tz)))) (then (return (i32.const 0))))
    (if (local.tee $complaint (call $host_set_zone (local.get $tz)))
      (then
        (call $raise (i32.load (global.get $value_error)) (local.get $complaint))
        (return (i32.const 0))))
    (call $new_int (i32.const 0)))

  ;; `cpu_time()`, in nanoseconds.
  (func (export "python_cpu_time") (param i32 i32) (result i32) (call $new_long (call $host_cpu_time)))

  ;; `has_writers()`. Every job ends by asking, so it is spared the encoding of `call`.
  (func (export "python_has_writers") (param i32 i32) (result i32) (call $new_int (call $host_has_writers)))

  ;; Does one job. Returns 0 if an exception escaped the driver.
  (func (export "runpen_execute") (result i32)
    (i32.ne (call $call0 (i32.load offset=16 (global.get $data))) (i32.const 0)))

  ;; The C code compares WASI's errnos, and Python code sees Linux's, as on every other engine.
  (func (export "PyErr_SetFromErrnoWithFilenameObjects") (param i32 i32 i32) (result i32)
    (local $wasi i32)
    (local.set $wasi (i32.load (global.get $errno)))
    (if (i32.eq (local.get $wasi) (i32.const 27 (; EINTR ;)))
      (then (if (call $check_signals) (then (return (i32.const 0))))))
    (i32.store (global.get $errno) (call $linux_errno (local.get $wasi)))
    (call $raise_errno (local.get 0) (local.get 1) (local.get 2))
    (i32.store (global.get $errno) (local.get $wasi)))

  (func (export "__wasilibc_initialize_environ")
    (i32.store (global.get $environ) (i32.add (global.get $data) (i32.const 24))))

  (func (export "dlopen") (param i32 i32) (result i32) (i32.const 0))
  (func (export "dlerror") (result i32) (i32.add (global.get $data) (i32.const 32)))

  ;; The rest is for the build script.

  (func (export "runpen_allocate") (param i32) (result i32) (call $calloc (local.get 0) (i32.const 1)))
  (func (export "runpen_config") (result i32) (call $new_config))
  (func (export "runpen_set_number") (param i32 i32 i64) (result i32)
    (call $set_number (local.get 0) (local.get 1) (local.get 2)))
  (func (export "runpen_set_text") (param i32 i32 i32) (result i32)
    (call $set_text (local.get 0) (local.get 1) (local.get 2)))
  (func (export "runpen_run") (param i32) (result i32) (call $run_string (local.get 0)))
  (func (export "runpen_interrupt") (call $set_interrupt))

  ;; Fills in the PyMethodDef at this offset of the data, and puts the function in `sys`.
  (func $define (param $method i32) (param $name i32) (param $function i32) (param $flags i32) (result i32)
    (local.set $method (i32.add (global.get $data) (local.get $method)))
    (i32.store (local.get $method) (local.get $name))
    (i32.store offset=4 (local.get $method) (local.get $function))
    (i32.store offset=8 (local.get $method) (local.get $flags))
    (call $set_in_sys (local.get $name) (call $new_function (local.get $method) (i32.const 0) (i32.const 0))))

  ;; Starts the interpreter, with the functions above in `sys`: `python_call` is under `$name`.
  (func (export "runpen_start") (param $config i32) (param $name i32) (result i32)
    (if (call $initialize (local.get $config)) (then (return (i32.const -1))))
    (call $define (i32.const 0) (local.get $name) (global.get $python_call) (i32.const 1 (; METH_VARARGS ;)))
    (i32.or (call $define (i32.const 64) (i32.add (global.get $data) (i32.const 80))
      (global.get $python_write) (i32.const 8 (; METH_O ;))))
    (i32.or (call $define (i32.const 96) (i32.add (global.get $data) (i32.const 112))
      (global.get $python_set_zone) (i32.const 8 (; METH_O ;))))
    (i32.or (call $define (i32.const 128) (i32.add (global.get $data) (i32.const 144))
      (global.get $python_cpu_time) (i32.const 4 (; METH_NOARGS ;))))
    (i32.or (call $define (i32.const 160) (i32.add (global.get $data) (i32.const 176))
      (global.get $python_has_writers) (i32.const 4 (; METH_NOARGS ;)))))

  ;; Takes what `boot.py` left under that name: three functions, and a list of objects to make immortal.
  ;; Then makes room on the heap.
  (func (export "runpen_seal") (param $spare i32)
    (local $left i32) (local $objects i32) (local $index i32)
    (call $retain (local.tee $left (call $get_from_sys (i32.load (global.get $data)))))
    (i32.store offset=16 (global.get $data) (call $item (local.get $left) (i32.const 0)))
    (i32.store offset=20 (global.get $data) (call $item (local.get $left) (i32.const 1)))
    (i32.store offset=88 (global.get $data) (call $item (local.get $left) (i32.const 2)))
    (local.set $index (call $list_size (local.tee $objects (call $item (local.get $left) (i32.const 3)))))
    (loop $each
      (local.set $index (i32.sub (local.get $index) (i32.const 1)))
      (i32.store (call $list_item (local.get $objects) (local.get $index))
        (i32.const 0x50000000 (; _Py_IMMORTAL_INITIAL_REFCNT ;)))
      (br_if $each (local.get $index)))
    (drop (call $set_slice (local.get $objects) (i32.const 0) (i32.const 0x7fffffff) (i32.const 0)))
    (drop (call $set_in_sys (i32.load (global.get $data)) (i32.const 0)))
    (call $free (call $malloc (local.get $spare))))
)
