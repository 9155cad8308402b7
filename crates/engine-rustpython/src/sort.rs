//! `list.sort` and `sorted`. RustPython's own merge takes quadratic time on some inputs.

use rustpython_vm::builtins::{PyFloat, PyInt, PyListRef, PyStr};
use rustpython_vm::function::ArgIntoBool;
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{FromArgs, PyObjectRef, PyResult, VirtualMachine};

#[derive(FromArgs)]
struct Options {
    #[pyarg(named, default)]
    key: Option<PyObjectRef>,
    #[pyarg(named, default = ArgIntoBool::FALSE)]
    reverse: ArgIntoBool,
}

pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    let list = vm.ctx.types.list_type;
    list.set_attr(vm.ctx.intern_str("sort"), vm.new_method("sort", list, sort_in_place).into());
    let sorted = |items: PyObjectRef, options: Options, vm: &VirtualMachine| {
        let list = vm.ctx.new_list(items.try_to_value(vm)?);
        sort_in_place(list.clone(), options, vm).map(|()| list)
    };
    vm.builtins.set_attr("sorted", vm.new_function("sorted", sorted), vm)
}

fn sort_in_place(list: PyListRef, options: Options, vm: &VirtualMachine) -> PyResult<()> {
    // As in CPython, the list is empty while the guest's keys and comparisons run.
    let mut items = std::mem::take(&mut *list.borrow_vec_mut());
    let sorted = sort(&mut items, options, vm);
    let added = std::mem::replace(&mut *list.borrow_vec_mut(), items);
    sorted?;
    if added.is_empty() { Ok(()) } else { Err(vm.new_value_error("list modified during sort")) }
}

fn sort(items: &mut Vec<PyObjectRef>, options: Options, vm: &VirtualMachine) -> PyResult<()> {
    let keys_by =
        |key: PyObjectRef| items.iter().map(|item| key.call((item.clone(),), vm)).collect();
    let keys: Option<Vec<_>> = options.key.map(keys_by).transpose()?;
    let keys = keys.as_deref().unwrap_or(items);
    let reverse = options.reverse.into();
    let integer =
        |key: &PyObjectRef| i64::try_from(key.downcast_ref_if_exact::<PyInt>(vm)?.as_bigint()).ok();
    let float = |key: &PyObjectRef| Some(key.downcast_ref_if_exact::<PyFloat>(vm)?.to_f64());
    // UTF-8, with or without surrogates, sorts as its code points do.
    let texts = keys.iter().map(|key| Some(key.downcast_ref_if_exact::<PyStr>(vm)?.as_bytes()));
    let order = if let Some(keys) = keys.iter().map(integer).collect::<Option<Vec<_>>>() {
        order_of(keys, reverse, |a, b| Ok(a < b))
    } else if let Some(keys) = keys.iter().map(float).collect::<Option<Vec<_>>>() {
        order_of(keys, reverse, |a, b| Ok(a < b))
    } else if let Some(keys) = texts.collect::<Option<Vec<_>>>() {
        order_of(keys, reverse, |a, b| Ok(a < b))
    } else {
        order_of(keys.iter().collect(), reverse, |a, b| {
            a.rich_compare_bool(b, PyComparisonOp::Lt, vm)
        })
    }?;
    *items = order.into_iter().map(|at| items[at].clone()).collect();
    Ok(())
}

/// The positions of `keys` in stable order. Unlike the standard library's sort, this one lets a
/// comparison fail or contradict itself.
fn order_of<K: Copy>(
    keys: Vec<K>,
    reverse: bool,
    less: impl Fn(K, K) -> PyResult<bool>,
) -> PyResult<Vec<usize>> {
    let mut entries: Vec<_> = keys.into_iter().zip(0..).collect();
    let before =
        |a: (K, usize), b: (K, usize)| if reverse { less(b.0, a.0) } else { less(a.0, b.0) };
    merge_sort(&mut entries, &mut Vec::new(), &before)?;
    Ok(entries.into_iter().map(|(_, at)| at).collect())
}

fn merge_sort<T: Copy>(
    items: &mut [T],
    spare: &mut Vec<T>,
    before: &impl Fn(T, T) -> PyResult<bool>,
) -> PyResult<()> {
    let middle = items.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut items[..middle], spare, before)?;
    merge_sort(&mut items[middle..], spare, before)?;
    // Sorted input takes one comparison an item. On short stretches the look costs more than it saves.
    if middle >= 8 && !before(items[middle], items[middle - 1])? {
        return Ok(());
    }
    spare.clear();
    spare.extend_from_slice(&items[..middle]);
    let mut left = 0;
    let mut right = middle;
    while left < middle {
        let to = left + right - middle;
        if right < items.len() && before(items[right], spare[left])? {
            items[to] = items[right];
            right += 1;
        } else {
            items[to] = spare[left];
            left += 1;
        }
    }
    Ok(())
}
