//! Values as JSON.

use proptest::prelude::*;
use runtime_core::{BigInt, Value};

use crate::seeded;

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        prop::num::f64::ANY.prop_map(Value::from),
        any::<String>().prop_map(Value::from),
        any::<Vec<u8>>().prop_map(Value::Bytes),
        any::<Vec<u8>>().prop_map(|bytes| BigInt::from_signed_bytes_le(&bytes).into()),
    ];
    scalar.prop_recursive(4, 32, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::List),
            prop::collection::vec(("\\$(bytes|float|int|map)|.{0,2}", inner), 0..3)
                .prop_map(Value::map),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn json_holds_every_value_exactly(value in values()) {
        prop_assert_eq!(&Value::parse_json(&value.to_string())?, &value);
        prop_assert_eq!(Value::from_json(&value.to_json())?, value);
    }
}

#[test]
fn what_json_lacks_is_tagged() {
    for (value, json) in [
        (Value::Int(1 << 53), "9007199254740992"),
        (Value::Int((1 << 53) + 1), r#"{"$int":"9007199254740993"}"#),
        (Value::Float(f64::NEG_INFINITY), r#"{"$float":"-inf"}"#),
        (Value::Float(1.0), "1.0"),
        (Value::map([("$int", 1.into())]), r#"{"$map":{"$int":1}}"#),
    ] {
        assert_eq!(value.to_string(), json);
    }
    let huge = Value::from(-(BigInt::from(1) << 2_000_000u32));
    assert_eq!(Value::parse_json(&huge.to_string()).unwrap(), huge);
}

#[test]
fn bad_json_is_refused_with_the_cause() {
    let deep = "[".repeat(201) + &"]".repeat(201);
    for (text, cause) in [
        ("{", "invalid JSON"),
        (r#"{"$bytes": "*"}"#, "$bytes"),
        (r#"{"$int": 1}"#, "$int"),
        (&deep, "depth"),
    ] {
        let error = Value::parse_json(text).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
