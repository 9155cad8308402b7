//! The module `_runpen`: the driver's one function, and what this engine's Python half needs.

use runtime_core::Stream;
use runtime_core::engine::{CallError, Reply};
use runtime_core::fs::Errno;
use runtime_worker::host;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyStr, PyTypeRef, PyUtf8StrRef};
use rustpython_vm::function::{ArgBytesLike, FuncArgs, PosArgs};
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::convert::{self, Refusal};
use crate::local_time;

pub(crate) fn module(vm: &VirtualMachine) -> PyResult {
    let bases = vec![vm.ctx.exceptions.exception_type.to_owned()];
    let tool_error = vm.ctx.new_exception_type("tools", "ToolError", Some(bases));
    let raised = tool_error.clone();
    let call = move |op: PyUtf8StrRef, args: PosArgs, vm: &VirtualMachine| {
        call(op.as_str(), args, &raised, vm)
    };
    let writer = |stream| {
        vm.new_function("write", move |data: ArgBytesLike, vm: &VirtualMachine| {
            let written = data.with_ref(|data| host::write(stream, data).map(|()| data.len()));
            written.map_err(|errno| os_error(errno, vm))
        })
    };
    let members: [(&str, PyObjectRef); 16] = [
        ("check_json", vm.new_function("check_json", crate::nesting::check_json).into()),
        ("builtin", vm.new_function("builtin", builtin).into()),
        ("exit", vm.new_function("_exit", exit).into()),
        ("strerror", vm.new_function("strerror", strerror).into()),
        ("ToolError", tool_error.into()),
        ("call", vm.new_function("call", call).into()),
        (
            "compile_for_value",
            vm.new_function("compile_for_value", crate::compile::for_value).into(),
        ),
        ("finalise", vm.new_function("finalise", crate::collector::finalise).into()),
        ("localtime", vm.new_function("localtime", local_time::localtime).into()),
        ("mktime", vm.new_function("mktime", local_time::mktime).into()),
        ("set_zone", vm.new_function("set_zone", local_time::set_zone).into()),
        ("strftime", vm.new_function("strftime", local_time::strftime).into()),
        ("text_writer", vm.new_function("text_writer", text_writer).into()),
        ("urandom", vm.new_function("urandom", urandom).into()),
        ("write_stdout", writer(Stream::Stdout).into()),
        ("write_stderr", writer(Stream::Stderr).into()),
    ];
    let globals = vm.ctx.new_dict();
    for (name, member) in members {
        globals.set_item(name, member, vm)?;
    }
    Ok(vm.new_module("_runpen", globals, None).into())
}

fn call(op: &str, args: PosArgs, tool_error: &PyTypeRef, vm: &VirtualMachine) -> PyResult {
    // The limit on values is not one on paths or on a write to a file.
    let args = args.into_iter().map(|arg| match convert::bytes_of(&arg) {
        Some(bytes) => Ok(bytes),
        None => convert::from_python(&arg, op.starts_with("tool"), vm),
    });
    let args = args.collect::<Result<_, _>>().map_err(|refusal| match refusal {
        Refusal::Over(limit) => vm.new_value_error(limit.to_string()),
        Refusal::Kind => vm.new_type_error(format!("{op}: an argument is of the wrong type")),
    })?;
    match host::call(op, args) {
        Ok(value) => convert::to_python(value, vm),
        Err(CallError::Os(errno)) => Err(os_error(errno, vm)),
        Err(CallError::Tool(error)) => {
            Err(vm.new_exception_msg(tool_error.clone(), error.to_string().into()))
        }
    }
}

fn os_error(errno: Errno, vm: &VirtualMachine) -> PyBaseExceptionRef {
    let args = vec![vm.new_pyobj(errno.code()), vm.new_pyobj(errno.message())];
    // The class picks its own subclass.
    vm.invoke_exception(vm.ctx.exceptions.os_error.to_owned(), args).unwrap_or_else(|other| other)
}

/// A built-in function that calls `function`.
fn builtin(name: PyUtf8StrRef, function: PyObjectRef, vm: &VirtualMachine) -> PyObjectRef {
    let name = vm.ctx.intern_str(name.as_str()).as_str();
    vm.new_function(name, move |args: FuncArgs, vm: &VirtualMachine| function.call(args, vm)).into()
}

/// `sys.stdout.write` without the layers of `io`. Whatever goes wrong is left to `real`.
fn text_writer(real: PyObjectRef, vm: &VirtualMachine) -> PyObjectRef {
    let write = move |text: PyObjectRef, vm: &VirtualMachine| {
        let plain = text.downcast_ref::<PyStr>().and_then(|text| text.to_str());
        match plain.filter(|plain| host::write(Stream::Stdout, plain.as_bytes()).is_ok()) {
            Some(plain) => Ok(vm.new_pyobj(plain.chars().count())),
            None => real.call((text,), vm),
        }
    };
    vm.new_function("write", write).into()
}

fn exit(code: i32) {
    host::exit(Reply::Terminated(code & 0xff));
}

fn strerror(code: i32) -> String {
    let text = std::io::Error::from_raw_os_error(code).to_string();
    text.split(" (os error").next().unwrap_or_default().into()
}

fn urandom(size: isize, vm: &VirtualMachine) -> PyResult<Vec<u8>> {
    let size = size.try_into().map_err(|_| vm.new_value_error("negative argument not allowed"))?;
    let mut bytes = vec![0; size];
    getrandom::fill(&mut bytes).map_err(|_| os_error(Errno::EIO, vm))?;
    Ok(bytes)
}
