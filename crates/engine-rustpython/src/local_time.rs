//! Local time in the guest's zone. The C library's would need the host's files.

use std::cell::RefCell;

use lang_python::local_time::{Tm, Zone};
use rustpython_vm::builtins::{PyBytesRef, PyUtf8StrRef};
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

thread_local! {
    /// A worker has one guest, on one thread.
    static ZONE: RefCell<Zone> = RefCell::default();
}

pub(crate) fn set_zone(tz: PyBytesRef, vm: &VirtualMachine) -> PyResult<()> {
    let zone = Zone::from_tz(&String::from_utf8_lossy(tz.as_bytes()));
    ZONE.set(zone.map_err(|error| vm.new_value_error(error.to_string()))?);
    Ok(())
}

/// The eleven fields of a `struct_time`.
pub(crate) fn localtime(seconds: i64, vm: &VirtualMachine) -> PyResult<Vec<PyObjectRef>> {
    let time = ZONE.with_borrow(|zone| zone.localtime(seconds));
    let time =
        time.ok_or_else(|| vm.new_overflow_error("timestamp out of range for platform time_t"))?;
    let numbers = [
        time.month + 1,
        time.day,
        time.hour,
        time.minute,
        time.second,
        (time.weekday + 6) % 7,
        time.year_day + 1,
        time.is_dst,
    ];
    let mut fields = vec![vm.new_pyobj(i64::from(time.year) + 1900)];
    fields.extend(numbers.map(|number| vm.new_pyobj(number)));
    fields.extend([vm.new_pyobj(time.zone), vm.new_pyobj(time.offset)]);
    Ok(fields)
}

pub(crate) fn mktime(fields: Vec<i32>, vm: &VirtualMachine) -> PyResult<f64> {
    let time = from_fields(fields, vm)?;
    Ok(ZONE.with_borrow(|zone| zone.mktime(&time)) as f64)
}

/// As in CPython, text of over 256 times the format's length comes out empty.
pub(crate) fn strftime(
    format: PyBytesRef,
    fields: Vec<i32>,
    name: PyUtf8StrRef,
    offset: i32,
    vm: &VirtualMachine,
) -> PyResult<Vec<u8>> {
    let time = Tm { zone: name.as_str().into(), offset, ..from_fields(fields, vm)? };
    let time = Tm {
        month: time.month.max(0),
        day: time.day.max(1),
        year_day: time.year_day.max(0),
        ..time
    };
    let format = format.as_bytes();
    let max_bytes = (format.len() * 256).next_power_of_two().max(1024) - 1;
    let mut text = Vec::new();
    let fits = ZONE.with_borrow(|zone| {
        lang_python::local_time::strftime(format, &time, zone, &mut text, max_bytes)
    });
    Ok(if fits { text } else { Vec::new() })
}

/// From the nine numbers of a `struct_time`.
fn from_fields(fields: Vec<i32>, vm: &VirtualMachine) -> PyResult<Tm> {
    let [year, month, day, hour, minute, second, weekday, year_day, is_dst] = fields[..] else {
        return Err(vm.new_type_error("illegal time tuple argument"));
    };
    Ok(Tm {
        year: year.checked_sub(1900).ok_or_else(|| vm.new_overflow_error("year out of range"))?,
        month: month.saturating_sub(1),
        day,
        hour,
        minute,
        second,
        weekday: (weekday % 7 + 1) % 7,
        year_day: year_day.saturating_sub(1),
        is_dst,
        ..Tm::default()
    })
}
