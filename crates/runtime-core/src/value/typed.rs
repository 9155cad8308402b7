//! Values as Rust types, through serde, with bytes and floats kept exact.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_value::Value as Tree;

use crate::{JsonError, Value};

impl Value {
    /// Converts to a Rust type.
    ///
    /// # Errors
    ///
    /// If the value does not have the shape of `T`.
    pub fn deserialize_into<T: DeserializeOwned>(self) -> Result<T, JsonError> {
        self.into_tree()?.deserialize_into().map_err(custom)
    }

    /// Converts from a Rust type. A struct's fields come in alphabetical order.
    ///
    /// # Errors
    ///
    /// If the type refuses to be serialised, or has a map whose keys cannot be strings.
    pub fn from_serialize(value: &impl Serialize) -> Result<Self, JsonError> {
        Self::from_tree(serde_value::to_value(value).map_err(custom)?)
    }

    fn into_tree(self) -> Result<Tree, JsonError> {
        Ok(match self {
            Self::Null => Tree::Unit,
            Self::Bool(value) => Tree::Bool(value),
            Self::Int(number) => Tree::I64(number),
            Self::BigInt(number) => {
                Tree::U64(number.try_into().map_err(|_| custom("an integer does not fit 64 bits"))?)
            }
            Self::Float(number) => Tree::F64(number),
            Self::String(text) => Tree::String(text),
            Self::Bytes(bytes) => Tree::Bytes(bytes),
            Self::List(items) => {
                Tree::Seq(items.into_iter().map(Self::into_tree).collect::<Result<_, _>>()?)
            }
            Self::Map(entries) => {
                let entries = entries
                    .into_iter()
                    .map(|(key, item)| Ok((Tree::String(key), item.into_tree()?)));
                Tree::Map(entries.collect::<Result<_, JsonError>>()?)
            }
        })
    }

    fn from_tree(tree: Tree) -> Result<Self, JsonError> {
        Ok(match tree {
            Tree::Unit | Tree::Option(None) => Self::Null,
            Tree::Option(Some(inner)) | Tree::Newtype(inner) => Self::from_tree(*inner)?,
            Tree::Bool(value) => value.into(),
            Tree::F32(number) => f64::from(number).into(),
            Tree::F64(number) => number.into(),
            Tree::U64(number) => number.into(),
            Tree::Char(letter) => letter.to_string().into(),
            Tree::String(text) => text.into(),
            Tree::Bytes(bytes) => Self::Bytes(bytes),
            Tree::Seq(items) => {
                Self::List(items.into_iter().map(Self::from_tree).collect::<Result<_, _>>()?)
            }
            Tree::Map(entries) => {
                let entry = |(key, item)| match Self::from_tree(key)? {
                    Self::String(key) => Ok((key, Self::from_tree(item)?)),
                    Self::Int(key) => Ok((key.to_string(), Self::from_tree(item)?)),
                    _ => Err(custom("a map's key is not a string")),
                };
                Self::map(entries.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?)
            }
            integer => Self::Int(integer.deserialize_into().map_err(custom)?),
        })
    }
}

fn custom(error: impl ToString) -> JsonError {
    JsonError::Type(error.to_string())
}
