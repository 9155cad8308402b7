//! Host functions that guests may call.

mod names;
mod registry;
mod shape;
mod stubs;

use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
pub(crate) use registry::Registry;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub(crate) use stubs::stubs;

use crate::panics::catch_panic;
use crate::{Language, Value};

type Handler = dyn Fn(Value) -> BoxFuture<'static, Result<Value, ToolError>> + Send + Sync;

/// An async function of the host, callable from every language. Cheap to clone.
///
/// ```
/// use runtime_core::{Language, Tool, ToolError, Value};
///
/// let schema = serde_json::json!({"type": "object", "properties": {"id": {"type": "integer"}}});
/// let tool = Tool::new("get-user", "Looks a user up.", schema, |args: Value| async move {
///     match args["id"].as_i64() {
///         Some(1) => Ok(Value::from("Ada")),
///         _ => Err(ToolError::new("no such user")),
///     }
/// });
/// assert_eq!(tool.guest_name(Language::Python), "get_user");
/// ```
#[derive(Clone)]
pub struct Tool(Arc<Definition>);

struct Definition {
    name: String,
    description: String,
    schema: serde_json::Value,
    handler: Box<Handler>,
}

impl Tool {
    /// Defines a tool. `handler` gets the arguments as a map. They come from the guest and are not
    /// checked against `schema`, which is there to describe them to a model.
    pub fn new<F, Fut>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: serde_json::Value,
        handler: F,
    ) -> Self
    where
        F: Fn(Value) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<Value, ToolError>> + Send + 'static,
    {
        let handler = Box::new(move |args| handler(args).boxed());
        Self(Arc::new(Definition {
            name: name.into(),
            description: description.into(),
            schema,
            handler,
        }))
    }

    /// Defines a tool from a typed function, and derives its schema from the argument's type.
    /// Arguments that do not fit that type fail the call.
    ///
    /// ```
    /// use runtime_core::{Tool, ToolError};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Pair { a: i64, b: i64 }
    ///
    /// let add = Tool::typed("add", "Adds two integers.", async |Pair { a, b }| {
    ///     a.checked_add(b).ok_or(ToolError::new("the sum is too large"))
    /// });
    /// assert_eq!(add.schema()["required"], serde_json::json!(["a", "b"]));
    /// ```
    pub fn typed<A, R, F, Fut>(
        name: impl Into<String>,
        description: impl Into<String>,
        handler: F,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Fn(A) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<R, ToolError>> + Send + 'static,
    {
        Self::new(name, description, schemars::schema_for!(A).to_value(), move |args| {
            let call = args.deserialize_into().map(&handler);
            async move {
                let call =
                    call.map_err(|error| ToolError::new(format!("invalid arguments: {error}")))?;
                Value::from_serialize(&call.await?).map_err(ToolError::new)
            }
        })
    }

    /// The name that it was registered with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it does.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The JSON Schema of its arguments.
    pub fn schema(&self) -> &serde_json::Value {
        &self.0.schema
    }

    /// The name as a guest in `language` spells it.
    pub fn guest_name(&self, language: Language) -> String {
        names::spell(self.name(), language)
    }

    /// Calls the handler. A panic in it fails this call alone.
    pub(crate) async fn call(&self, args: Value) -> Result<Value, ToolError> {
        let result = catch_panic(async { (self.0.handler)(args).await }).await;
        result.unwrap_or_else(|| Err(ToolError::new(format!("the tool {} panicked", self.name()))))
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name()).finish()
    }
}

/// A tool's failure. The guest gets its message in a catchable `ToolError`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(String);

impl ToolError {
    /// A failure with this message.
    pub fn new(message: impl ToString) -> Self {
        Self(message.to_string())
    }

    pub(crate) fn message(&self) -> &str {
        &self.0
    }
}
