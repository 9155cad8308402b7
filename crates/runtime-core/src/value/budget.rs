//! The size and depth of a value, counted the same way by every decoder.

use crate::offload::MAX_INLINE_BYTES;
use crate::{Limit, Limits, Value};

const ITEM: u64 = 8;
const CONTAINER: u64 = 32;

/// What is left of the limits on one value. A decoder charges it before it allocates.
#[derive(Debug, Clone)]
pub struct ValueBudget {
    max_bytes: u64,
    max_depth: usize,
    bytes: u64,
    depth: usize,
}

impl ValueBudget {
    /// The budget of one value.
    pub fn new(limits: &Limits) -> Self {
        Self { max_bytes: limits.value_bytes, max_depth: limits.value_depth, bytes: 0, depth: 0 }
    }

    /// Charges a scalar or a map's key, with `payload` bytes of text, data or digits.
    ///
    /// # Errors
    ///
    /// The limit that this passes.
    pub fn item(&mut self, payload: usize) -> Result<(), Limit> {
        self.charge(ITEM + payload as u64)
    }

    /// Charges a list or a map and goes one level down, until [`Self::leave`].
    ///
    /// # Errors
    ///
    /// The limit that this passes.
    pub fn enter(&mut self) -> Result<(), Limit> {
        self.depth += 1;
        if self.depth > self.max_depth {
            return Err(Limit::ValueDepth(self.max_depth));
        }
        self.charge(CONTAINER)
    }

    /// Comes back up from a list or a map.
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Charges a whole value.
    ///
    /// # Errors
    ///
    /// The limit that this passes.
    pub fn value(&mut self, value: &Value) -> Result<(), Limit> {
        match value {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => return self.item(0),
            Value::BigInt(number) => return self.item(number.bits().div_ceil(8) as usize),
            Value::String(text) => return self.item(text.len()),
            Value::Bytes(bytes) => return self.item(bytes.len()),
            Value::List(items) => {
                self.enter()?;
                items.iter().try_for_each(|item| self.value(item))?;
            }
            Value::Map(entries) => {
                self.enter()?;
                for (key, item) in entries.iter() {
                    self.item(key.len())?;
                    self.value(item)?;
                }
            }
        }
        self.leave();
        Ok(())
    }

    /// Whether `value` is too large to convert on a thread that serves other calls.
    pub fn is_large(value: &Value) -> bool {
        let limits = Limits::default().value_bytes(MAX_INLINE_BYTES as u64);
        Self::new(&limits).value(value).is_err()
    }

    /// What `value` counts as.
    pub(crate) fn size_of(value: &Value) -> u64 {
        let mut budget = Self { max_bytes: u64::MAX, max_depth: usize::MAX, bytes: 0, depth: 0 };
        budget.value(value).map_or(u64::MAX, |()| budget.bytes)
    }

    fn charge(&mut self, bytes: u64) -> Result<(), Limit> {
        self.bytes += bytes;
        if self.bytes > self.max_bytes { Err(Limit::ValueBytes(self.max_bytes)) } else { Ok(()) }
    }
}
