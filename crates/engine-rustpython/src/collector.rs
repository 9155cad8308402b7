//! Keeps the garbage collector away from the template's objects. Touching one copies its page.

use rustpython_vm::function::FuncArgs;
use rustpython_vm::gc_state::gc_state;
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine};

/// Makes `gc.get_objects()` leave out frozen objects, as it does in CPython.
pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    let module = vm.import("gc", 0)?;
    let original = module.get_attr("get_objects", vm)?;
    let get_objects = move |args: FuncArgs, vm: &VirtualMachine| {
        if args.is_empty() {
            Ok(vm.ctx.new_list(unfrozen().collect()).into())
        } else {
            original.call(args, vm)
        }
    };
    module.set_attr("get_objects", vm.new_function("get_objects", get_objects), vm)
}

/// Puts every object there is beyond collection. Unlike a collection, it keeps the method cache warm.
pub(crate) fn freeze() {
    gc_state().freeze();
}

fn unfrozen() -> impl Iterator<Item = PyObjectRef> {
    (0..3).flat_map(|generation| gc_state().get_objects(Some(generation)))
}

/// The collection at exit, unless no object has a finaliser by which a guest could notice it.
pub(crate) fn finalise() {
    if unfrozen().any(|object| object.class().slots.del.load().is_some()) {
        gc_state().collect_force(2);
    }
}
