//! The serde forms of the protocol's fields.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Answer, Operation, Request};
use crate::engine::{Job, Reply};
use crate::{Map, Value};

/// A message whose serde form leaves its [`Value`]s out, and reads back with null in their place.
/// A transport sends them after it, so that it can decode them under a
/// [`ValueBudget`](crate::engine::ValueBudget).
pub trait HoldsValues {
    /// Shows `visit` each value, always in the same order.
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value));
}

impl HoldsValues for Request {
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        if let Self::Perform(operation) | Self::Start { operation, .. } = self
            && let Operation::CallTool { args, .. } | Operation::Custom { args, .. } = operation
        {
            visit(args);
        }
    }
}

impl HoldsValues for Answer {
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Self::Value(value) => visit(value),
            Self::Finished(all) => {
                for answer in all.iter_mut().flat_map(|finished| &mut finished.result) {
                    answer.visit_values(visit);
                }
            }
            _ => {}
        }
    }
}

impl HoldsValues for Job {
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        if let Self::Eval(job) = self {
            job.inputs.values_mut().for_each(visit);
        }
    }
}

impl HoldsValues for Reply {
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        if let Self::Value(Some(value)) | Self::Printed(value) = self {
            visit(value);
        }
    }
}

/// A field that holds values. `Shape` is all of it but them.
pub(crate) trait Detachable {
    type Shape: Serialize + for<'de> Deserialize<'de>;

    fn shape(&self) -> Self::Shape;

    fn from_shape(shape: Self::Shape) -> Self;
}

impl Detachable for Value {
    type Shape = ();

    fn shape(&self) {}

    fn from_shape((): ()) -> Self {
        Self::Null
    }
}

impl Detachable for Option<Value> {
    type Shape = bool;

    fn shape(&self) -> bool {
        self.is_some()
    }

    fn from_shape(is_some: bool) -> Self {
        is_some.then_some(Value::Null)
    }
}

impl Detachable for Map {
    type Shape = Vec<String>;

    fn shape(&self) -> Vec<String> {
        self.keys().cloned().collect()
    }

    fn from_shape(keys: Vec<String>) -> Self {
        keys.into_iter().map(|key| (key, Value::Null)).collect()
    }
}

pub(crate) mod detached {
    use super::{Deserialize, Deserializer, Detachable, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        field: &impl Detachable,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        field.shape().serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>, T: Detachable>(
        input: D,
    ) -> Result<T, D::Error> {
        T::Shape::deserialize(input).map(T::from_shape)
    }
}

/// serde's own form of a path must be UTF-8.
pub(crate) mod path {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;
    use std::path::{Path, PathBuf};

    use super::{Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(path.as_os_str().as_encoded_bytes())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
        Ok(OsString::from_vec(serde_bytes::deserialize(input)?).into())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "std::io::SeekFrom")]
pub(super) enum SeekFrom {
    Start(u64),
    End(i64),
    Current(i64),
}
