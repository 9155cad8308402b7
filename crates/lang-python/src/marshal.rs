//! Values in CPython's `marshal` format, which CPython reads and writes at the speed of C.
//!
//! A guest writes with `marshal.dumps(value, 2)`: the last version with no back-references, so a
//! short message cannot stand for a large value.

use num_bigint::{BigInt, Sign};
use runtime_core::engine::ValueBudget;
use runtime_core::{Limit, Map, Value};

/// Python's long integers are written in digits of this many bits.
const DIGIT_BITS: usize = 15;

/// Why bytes were not decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecodeError {
    /// They are not a value.
    Malformed,
    /// The value is past a limit.
    Limit(Limit),
}

impl From<Limit> for DecodeError {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

/// Appends `value` to `out`.
pub fn encode(value: &Value, out: &mut Vec<u8>) {
    let head = |out: &mut Vec<u8>, tag: u8, number: i32| {
        out.push(tag);
        out.extend(number.to_le_bytes());
    };
    let sized = |out: &mut Vec<u8>, tag: u8, bytes: &[u8]| {
        head(out, tag, bytes.len() as i32);
        out.extend_from_slice(bytes);
    };
    match value {
        Value::Null => out.push(b'N'),
        Value::Bool(value) => out.push(if *value { b'T' } else { b'F' }),
        Value::Int(number) => match i32::try_from(*number) {
            Ok(small) => head(out, b'i', small),
            Err(_) => encode(&Value::BigInt((*number).into()), out),
        },
        Value::BigInt(number) => {
            let mut digits = regroup(number.iter_u32_digits(), 32, DIGIT_BITS);
            digits.truncate((number.bits() as usize).div_ceil(DIGIT_BITS));
            head(
                out,
                b'l',
                digits.len() as i32 * if number.sign() == Sign::Minus { -1 } else { 1 },
            );
            out.extend(digits.into_iter().flat_map(|digit| (digit as u16).to_le_bytes()));
        }
        Value::Float(number) => {
            out.push(b'g');
            out.extend(number.to_le_bytes());
        }
        Value::String(text) => sized(out, b'u', text.as_bytes()),
        Value::Bytes(bytes) => sized(out, b's', bytes),
        Value::List(items) => {
            head(out, b'[', items.len() as i32);
            items.iter().for_each(|item| encode(item, out));
        }
        Value::Map(entries) => {
            out.push(b'{');
            for (key, item) in entries.iter() {
                sized(out, b'u', key.as_bytes());
                encode(item, out);
            }
            out.push(b'0');
        }
    }
}

/// Reads a guest's message: a list or tuple of a few items. Each scalar among them gets a whole
/// `budget`. The lists and maps, which take more memory decoded than encoded, share one.
///
/// # Errors
///
/// If the bytes are malformed, or the values pass a limit.
pub fn decode_message(bytes: &[u8], budget: &ValueBudget) -> Result<Vec<Value>, DecodeError> {
    const MAX_ITEMS: usize = 8;
    let mut input = Input(bytes);
    let count = match input.array()? {
        [b'[' | b'('] => input.length()?,
        _ => return Err(DecodeError::Malformed),
    };
    if count > MAX_ITEMS {
        return Err(DecodeError::Malformed);
    }
    let mut shared = budget.clone();
    let item = |_| match input.0.first() {
        Some(b'[' | b'(' | b'{') => input.value(&mut shared),
        _ => input.value(&mut budget.clone()),
    };
    let items = (0..count).map(item).collect::<Result<_, _>>()?;
    if input.0.is_empty() { Ok(items) } else { Err(DecodeError::Malformed) }
}

/// The string that a message starts with, which can be read even if the rest is past a limit.
pub fn first_word(bytes: &[u8]) -> Option<&str> {
    let [b'[' | b'(', _, _, _, _, b'u', rest @ ..] = bytes else { return None };
    let mut input = Input(rest);
    let length = input.length().ok()?;
    str::from_utf8(input.take(length).ok()?).ok()
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], DecodeError> {
        self.0.split_off(..count).ok_or(DecodeError::Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        self.take(N)?.try_into().map_err(|_| DecodeError::Malformed)
    }

    fn length(&mut self) -> Result<usize, DecodeError> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    fn bytes(&mut self, budget: &mut ValueBudget) -> Result<&'a [u8], DecodeError> {
        let length = self.length()?;
        budget.item(length)?;
        self.take(length)
    }

    fn text(&mut self, budget: &mut ValueBudget) -> Result<String, DecodeError> {
        Ok(str::from_utf8(self.bytes(budget)?).map_err(|_| DecodeError::Malformed)?.into())
    }

    fn value(&mut self, budget: &mut ValueBudget) -> Result<Value, DecodeError> {
        let [tag] = self.array()?;
        let scalar = match tag {
            b'N' => Value::Null,
            b'T' | b'F' => Value::Bool(tag == b'T'),
            b'i' => i32::from_le_bytes(self.array()?).into(),
            b'g' => f64::from_le_bytes(self.array()?).into(),
            b'u' => return self.text(budget).map(Value::String),
            b's' => return self.bytes(budget).map(Value::from),
            b'l' => return self.long(budget),
            b'[' | b'(' | b'{' => {
                budget.enter()?;
                let container = if tag == b'{' { self.map(budget) } else { self.list(budget) };
                budget.leave();
                return container;
            }
            _ => return Err(DecodeError::Malformed),
        };
        budget.item(0)?;
        Ok(scalar)
    }

    fn long(&mut self, budget: &mut ValueBudget) -> Result<Value, DecodeError> {
        let count = i32::from_le_bytes(self.array()?);
        let bytes = self.take(count.unsigned_abs() as usize * 2)?;
        budget.item(bytes.len().saturating_sub(8))?;
        let digits =
            bytes.as_chunks().0.iter().map(|pair| u32::from(u16::from_le_bytes(*pair) & 0x7fff));
        let sign = if count < 0 { Sign::Minus } else { Sign::Plus };
        Ok(BigInt::new(sign, regroup(digits, DIGIT_BITS, 32)).into())
    }

    fn list(&mut self, budget: &mut ValueBudget) -> Result<Value, DecodeError> {
        let count = self.length()?;
        // The count is only a claim until the items have been read.
        let mut items = Vec::with_capacity(count.min(1024));
        for _ in 0..count {
            items.push(self.value(budget)?);
        }
        Ok(items.into())
    }

    fn map(&mut self, budget: &mut ValueBudget) -> Result<Value, DecodeError> {
        let mut entries = Map::new();
        loop {
            match self.array()? {
                [b'0'] => {
                    entries.shrink_to_fit();
                    return Ok(entries.into());
                }
                [b'u'] => entries.insert(self.text(budget)?, self.value(budget)?),
                _ => return Err(DecodeError::Malformed),
            };
        }
    }
}

/// Little-endian digits of `from` bits as digits of `to` bits.
fn regroup(digits: impl Iterator<Item = u32>, from: usize, to: usize) -> Vec<u32> {
    let mut out = Vec::new();
    let mut held = 0u64;
    let mut bits = 0;
    for digit in digits {
        held |= u64::from(digit) << bits;
        bits += from;
        while bits >= to {
            out.push((held & ((1 << to) - 1)) as u32);
            (held, bits) = (held >> to, bits - to);
        }
    }
    out.push(held as u32);
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use runtime_core::Limits;

    use super::*;

    fn decode(bytes: &[u8]) -> Result<Vec<Value>, DecodeError> {
        decode_message(bytes, &ValueBudget::new(&Limits::default()))
    }

    fn message(value: &Value) -> Vec<u8> {
        let mut bytes = Vec::new();
        encode(&Value::List(vec![value.clone()]), &mut bytes);
        bytes
    }

    fn values() -> impl Strategy<Value = Value> {
        let scalar = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            any::<String>().prop_map(Value::from),
            any::<Vec<u8>>().prop_map(Value::Bytes),
            any::<Vec<u8>>().prop_map(|bytes| BigInt::from_signed_bytes_le(&bytes).into()),
        ];
        scalar.prop_recursive(4, 32, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
                prop::collection::vec((any::<String>(), inner), 0..4).prop_map(Value::map),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn values_cross_exactly(value in values()) {
            prop_assert_eq!(decode(&message(&value)), Ok(vec![value]));
        }

        #[test]
        fn a_damaged_message_is_refused_or_is_some_value(value in values(), at: prop::sample::Index, byte: u8) {
            let mut bytes = message(&value);
            let at = at.index(bytes.len());
            prop_assert!(decode(&bytes[..at]).is_err());
            bytes[at] = byte;
            for item in decode(&bytes).unwrap_or_default() {
                prop_assert_eq!(decode(&message(&item)), Ok(vec![item]));
            }
        }
    }

    #[test]
    fn endless_nesting_stops_at_the_depth_limit() {
        assert_eq!(decode(&b"[\x01\0\0\0".repeat(100_000)), Err(Limit::ValueDepth(200).into()));
    }
}
