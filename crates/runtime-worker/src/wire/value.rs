//! Values as bytes: a tag, then a number or a length in 64 bits, then the content.

use runtime_core::engine::ValueBudget;
use runtime_core::{BigInt, Limit, Map, Value};

use super::Malformed;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const BIG_INT: u8 = 4;
const FLOAT: u8 = 5;
const STRING: u8 = 6;
const BYTES: u8 = 7;
const LIST: u8 = 8;
const MAP: u8 = 9;

/// A claimed length reserves room for no more items than this.
const MAX_RESERVED_ITEMS: u64 = 1024;

fn put_number(out: &mut Vec<u8>, number: u64) {
    out.extend_from_slice(&number.to_le_bytes());
}

fn put_bytes(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    put_number(out, bytes.as_ref().len() as u64);
    out.extend_from_slice(bytes.as_ref());
}

/// A count, then each item.
fn put_all<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut put: impl FnMut(&mut Vec<u8>, T),
) {
    let items = items.into_iter();
    put_number(out, items.len() as u64);
    items.for_each(|item| put(out, item));
}

fn put_map(out: &mut Vec<u8>, map: &Map) {
    put_all(out, map, |out, (key, item)| {
        put_bytes(out, key);
        put_value(out, item);
    });
}

pub(super) fn put_value(out: &mut Vec<u8>, value: &Value) {
    fn tagged(out: &mut Vec<u8>, tag: u8) -> &mut Vec<u8> {
        out.push(tag);
        out
    }
    match value {
        Value::Null => out.push(NULL),
        Value::Bool(flag) => out.push(if *flag { TRUE } else { FALSE }),
        Value::Int(number) => put_number(tagged(out, INT), *number as u64),
        Value::BigInt(number) => put_bytes(tagged(out, BIG_INT), number.to_signed_bytes_le()),
        Value::Float(number) => put_number(tagged(out, FLOAT), number.to_bits()),
        Value::String(text) => put_bytes(tagged(out, STRING), text),
        Value::Bytes(bytes) => put_bytes(tagged(out, BYTES), bytes),
        Value::List(items) => put_all(tagged(out, LIST), items, put_value),
        Value::Map(map) => put_map(tagged(out, MAP), map),
    }
}

/// Why a value was not decoded.
pub(super) enum Refused {
    Malformed,
    Over(Limit),
}

impl From<Malformed> for Refused {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

impl From<Limit> for Refused {
    fn from(limit: Limit) -> Self {
        Self::Over(limit)
    }
}

impl From<Refused> for Malformed {
    fn from(_: Refused) -> Self {
        Self
    }
}

/// What is left of a frame's body.
pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    fn byte(&mut self) -> Result<u8, Malformed> {
        self.0.split_off_first().copied().ok_or(Malformed)
    }

    fn number(&mut self) -> Result<u64, Malformed> {
        let (number, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(u64::from_le_bytes(*number))
    }

    fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = usize::try_from(self.number()?).map_err(|_| Malformed)?;
        self.0.split_off(..length).ok_or(Malformed)
    }

    fn text(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.bytes()?).map_err(|_| Malformed)
    }

    /// What [`put_all`] wrote. `item` must use up at least a byte.
    fn all<T, E: From<Malformed>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let count = self.number()?;
        let mut items = Vec::with_capacity(count.min(MAX_RESERVED_ITEMS) as usize);
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn map(&mut self, budget: &mut ValueBudget) -> Result<Map, Refused> {
        let count = self.number()?;
        let mut map = Map::with_capacity(count.min(MAX_RESERVED_ITEMS) as usize);
        for _ in 0..count {
            let key = self.text()?;
            budget.item(key.len())?;
            if map.insert(key.into(), self.value(budget)?).is_some() {
                return Err(Refused::Malformed);
            }
        }
        Ok(map)
    }

    /// Each part is charged before it is allocated.
    pub(super) fn value(&mut self, budget: &mut ValueBudget) -> Result<Value, Refused> {
        let value = match self.byte()? {
            NULL => Value::Null,
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            INT => Value::Int(self.number()? as i64),
            FLOAT => Value::Float(f64::from_bits(self.number()?)),
            tag @ (BIG_INT | STRING | BYTES) => {
                let bytes = self.bytes()?;
                // A sign can take a byte that the budget does not count.
                budget.item(bytes.len().saturating_sub(usize::from(tag == BIG_INT)))?;
                return Ok(match tag {
                    BIG_INT => BigInt::from_signed_bytes_le(bytes).into(),
                    STRING => str::from_utf8(bytes).map_err(|_| Malformed)?.into(),
                    _ => bytes.into(),
                });
            }
            tag @ (LIST | MAP) => {
                budget.enter()?;
                let value = match tag {
                    LIST => Value::List(self.all(|reader| reader.value(budget))?),
                    _ => self.map(budget)?.into(),
                };
                budget.leave();
                return Ok(value);
            }
            _ => return Err(Refused::Malformed),
        };
        budget.item(0)?;
        Ok(value)
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.0.is_empty()
    }
}
