//! Plain data between Boa and the host.

use boa_engine::builtins::array_buffer::AlignedVec;
use boa_engine::object::builtins::{JsArray, JsArrayBuffer, JsUint8Array};
use boa_engine::property::PropertyKey;
use boa_engine::{Context, JsBigInt, JsObject, JsResult, JsString, JsValue, JsVariant};
use lang_js::MAX_SAFE_INTEGER;
use runtime_core::{BigInt, Map, Value};

pub(crate) fn to_js(value: Value, context: &mut Context) -> JsResult<JsValue> {
    Ok(match value {
        Value::Null => JsValue::null(),
        Value::Bool(it) => it.into(),
        Value::Int(it) if it.unsigned_abs() <= MAX_SAFE_INTEGER => it.into(),
        Value::Int(it) => JsBigInt::from(it).into(),
        // Boa has another version of the type, so digits are what the two share.
        Value::BigInt(it) => JsBigInt::from_string_radix(&it.to_str_radix(16), 16)
            .map_or_else(JsValue::null, Into::into),
        Value::Float(it) => it.into(),
        Value::String(it) => JsString::from(it.as_str()).into(),
        Value::Bytes(it) => {
            let buffer = JsArrayBuffer::from_byte_block(AlignedVec::from_slice(0, &it), context)?;
            JsUint8Array::from_array_buffer(buffer, context)?.into()
        }
        Value::List(items) => {
            let items: JsResult<Vec<_>> = items.into_iter().map(|it| to_js(it, context)).collect();
            JsArray::from_iter(items?, context).into()
        }
        Value::Map(entries) => object_of(*entries, to_js, context)?,
    })
}

pub(crate) fn object_of<T>(
    entries: impl IntoIterator<Item = (String, T)>,
    convert: fn(T, &mut Context) -> JsResult<JsValue>,
    context: &mut Context,
) -> JsResult<JsValue> {
    let object = JsObject::with_object_proto(context.intrinsics());
    for (key, item) in entries {
        let item = convert(item, context)?;
        object.create_data_property(JsString::from(key.as_str()), item, context)?;
    }
    Ok(object.into())
}

/// What is not plain data, or lies more than `depth` levels down, becomes null.
pub(crate) fn from_js(value: &JsValue, depth: usize, context: &mut Context) -> JsResult<Value> {
    Ok(match value.variant() {
        JsVariant::Boolean(it) => it.into(),
        JsVariant::Integer32(it) => it.into(),
        JsVariant::Float64(it) => lang_js::number_value(it),
        JsVariant::BigInt(it) => BigInt::parse_bytes(it.to_string_radix(16).as_bytes(), 16).into(),
        JsVariant::String(it) => it.to_std_string_lossy().into(),
        JsVariant::Object(it) if depth > 0 => from_object(it, depth - 1, context)?,
        _ => Value::Null,
    })
}

fn from_object(object: JsObject, depth: usize, context: &mut Context) -> JsResult<Value> {
    if let Ok(bytes) = JsUint8Array::from_object(object.clone()) {
        return bytes.to_vec(context).map(Value::Bytes);
    }
    if let Ok(array) = JsArray::from_object(object.clone()) {
        let length = array.length(context)?;
        return (0..length).map(|at| from_js(&object.get(at, context)?, depth, context)).collect();
    }
    let mut entries = Map::new();
    for key in object.own_property_keys(context)? {
        let name = match &key {
            PropertyKey::String(name) => name.to_std_string_lossy(),
            PropertyKey::Index(index) => index.get().to_string(),
            PropertyKey::Symbol(_) => continue,
        };
        entries.insert(name, from_js(&object.get(key, context)?, depth, context)?);
    }
    Ok(entries.into())
}
