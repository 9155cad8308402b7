//! Plain data between deno_core and the host. `None` means that an exception is pending.

use deno_core::v8::{self, Local, PinScope};
use lang_js::MAX_SAFE_INTEGER;
use num_bigint::{BigInt, BigUint, Sign};
use runtime_core::{Map, Value};

pub(crate) fn to_js<'s>(scope: &PinScope<'s, '_>, value: Value) -> Option<Local<'s, v8::Value>> {
    Some(match value {
        Value::Null => v8::null(scope).into(),
        Value::Bool(it) => v8::Boolean::new(scope, it).into(),
        Value::Int(it) => match i32::try_from(it) {
            Ok(small) => v8::Integer::new(scope, small).into(),
            Err(_) if it.unsigned_abs() <= MAX_SAFE_INTEGER => {
                v8::Number::new(scope, it as f64).into()
            }
            Err(_) => v8::BigInt::new_from_i64(scope, it).into(),
        },
        Value::BigInt(it) => {
            let (sign, words) = it.to_u64_digits();
            v8::BigInt::new_from_words(scope, sign == Sign::Minus, &words)?.into()
        }
        Value::Float(it) => v8::Number::new(scope, it).into(),
        Value::String(it) => v8::String::new(scope, &it)?.into(),
        Value::Bytes(it) => {
            let length = it.len();
            let store = v8::ArrayBuffer::new_backing_store_from_vec(it).make_shared();
            let buffer = v8::ArrayBuffer::with_backing_store(scope, &store);
            v8::Uint8Array::new(scope, buffer, 0, length)?.into()
        }
        Value::List(items) => {
            let items: Option<Vec<_>> = items.into_iter().map(|it| to_js(scope, it)).collect();
            v8::Array::new_with_elements(scope, &items?).into()
        }
        Value::Map(entries) => {
            let object = v8::Object::new(scope);
            for (key, item) in *entries {
                let key = v8::String::new(scope, &key)?;
                object.create_data_property(scope, key.into(), to_js(scope, item)?)?;
            }
            object.into()
        }
    })
}

/// What is not plain data, or lies more than `depth` levels down, becomes null.
pub(crate) fn from_js(
    scope: &PinScope<'_, '_>,
    value: Local<'_, v8::Value>,
    depth: usize,
) -> Option<Value> {
    Some(if let Ok(text) = value.try_cast::<v8::String>() {
        text.to_rust_string_lossy(scope).into()
    } else if let Ok(number) = value.try_cast::<v8::Number>() {
        lang_js::number_value(number.value())
    } else if value.is_boolean() {
        value.is_true().into()
    } else if let Ok(integer) = value.try_cast::<v8::BigInt>() {
        let mut words = vec![0; integer.word_count()];
        let (negative, words) = integer.to_words_array(&mut words);
        let halves = words.iter().flat_map(|word| [*word as u32, (word >> 32) as u32]);
        let sign = if negative { Sign::Minus } else { Sign::Plus };
        BigInt::from_biguint(sign, BigUint::new(halves.collect())).into()
    } else if let (Ok(object), 1..) = (value.try_cast::<v8::Object>(), depth) {
        from_object(scope, object, depth - 1)?
    } else {
        Value::Null
    })
}

fn from_object(
    scope: &PinScope<'_, '_>,
    object: Local<'_, v8::Object>,
    depth: usize,
) -> Option<Value> {
    if let Ok(array) = object.try_cast::<v8::Array>() {
        return (0..array.length())
            .map(|at| from_js(scope, array.get_index(scope, at)?, depth))
            .collect();
    }
    if let Ok(view) = object.try_cast::<v8::Uint8Array>() {
        let mut bytes = vec![0; view.byte_length()];
        view.copy_contents(&mut bytes);
        return Some(Value::Bytes(bytes));
    }
    let keys = object.get_own_property_names(scope, Default::default())?;
    let mut entries = Map::new();
    for at in 0..keys.length() {
        let key = keys.get_index(scope, at)?;
        entries.insert(
            key.to_rust_string_lossy(scope),
            from_js(scope, object.get(scope, key)?, depth)?,
        );
    }
    Some(entries.into())
}
