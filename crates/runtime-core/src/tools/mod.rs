//! Host functions that guests may call.

mod catalog;
mod check;
mod group;
mod names;
mod registry;
mod search;
mod stubs;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use catalog::ToolCatalog;
use check::Checker;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
pub use group::{GroupStatus, ToolGroup};
pub(crate) use registry::{Named, Registry};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::offload::offload;
use crate::panics::catch_panic;
use crate::setters::setters;
use crate::{CallContext, Language, Value, ValueBudget};

/// Arguments that count as more than this are checked on another thread.
const MAX_CHECKED_INLINE_BYTES: u64 = 64 << 10;

type Handler =
    dyn Fn(Value, CallContext) -> BoxFuture<'static, Result<Value, ToolError>> + Send + Sync;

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
pub struct Tool {
    definition: Arc<Definition>,
    output_schema: Option<Arc<serde_json::Value>>,
    effects: Effects,
    needs_valid_schema: bool,
}

/// What calling a tool can do, as its maker says. It is passed on to MCP clients, and nothing is
/// enforced. The default assumes the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// It changes nothing.
    pub read_only: bool,
    /// It can overwrite or remove what was there.
    pub destructive: bool,
    /// It reaches things beyond a closed set, such as the web.
    pub open_world: bool,
}

impl Effects {
    /// Those of a tool that only reads, and only from a closed set of things.
    pub const NONE: Self = Self { read_only: true, destructive: false, open_world: false };

    setters!(read_only: bool, destructive: bool, open_world: bool);

    /// Those of doing both.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            read_only: self.read_only && other.read_only,
            destructive: self.destructive || other.destructive,
            open_world: self.open_world || other.open_world,
        }
    }
}

impl Default for Effects {
    fn default() -> Self {
        Self { read_only: false, destructive: true, open_world: true }
    }
}

struct Definition {
    name: String,
    description: String,
    schema: serde_json::Value,
    /// Compiled at the first call, since a workspace may have hundreds of tools and use few.
    checker: OnceLock<Result<Checker, String>>,
    handler: Box<Handler>,
}

impl Tool {
    /// Defines a tool. `handler` gets the arguments as a map, and only if they fit `schema`. Bytes
    /// count as a string, and `format` is not checked. An integer is never a [`Value::Float`].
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
        Self::with_context(name, description, schema, move |args, _| handler(args))
    }

    /// Like [`Self::new`], for a `handler` that also needs to know [which call](CallContext) it serves.
    pub fn with_context<F, Fut>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: serde_json::Value,
        handler: F,
    ) -> Self
    where
        F: Fn(Value, CallContext) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<Value, ToolError>> + Send + 'static,
    {
        let handler = Box::new(move |args, context| handler(args, context).boxed());
        let definition = Arc::new(Definition {
            name: name.into(),
            description: description.into(),
            schema,
            checker: OnceLock::new(),
            handler,
        });
        Self {
            definition,
            output_schema: None,
            effects: Effects::default(),
            needs_valid_schema: true,
        }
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
        Self::typed_with_context(name, description, move |args, _| handler(args))
    }

    /// Like [`Self::typed`], for a `handler` that also needs to know [which call](CallContext) it serves.
    pub fn typed_with_context<A, R, F, Fut>(
        name: impl Into<String>,
        description: impl Into<String>,
        handler: F,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Fn(A, CallContext) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<R, ToolError>> + Send + 'static,
    {
        let schema = schemars::schema_for!(A).to_value();
        Self::with_context(name, description, schema, move |args, context| {
            let call = args.deserialize_into().map(|args| handler(args, context));
            async move {
                let call =
                    call.map_err(|error| ToolError::new(format!("invalid arguments: {error}")))?;
                Value::from_serialize(&call.await?).map_err(ToolError::new)
            }
        })
    }

    /// If its schema is invalid, passes arguments on unchecked instead of failing each call. That
    /// suits a tool of another server, which checks them itself and whose schema you cannot mend.
    #[must_use]
    pub fn tolerate_invalid_schema(self) -> Self {
        Self { needs_valid_schema: false, ..self }
    }

    /// Gives the JSON Schema of its result, for its stub. Results are not checked against it.
    #[must_use]
    pub fn with_output_schema(self, schema: serde_json::Value) -> Self {
        Self { output_schema: Some(Arc::new(schema)), ..self }
    }

    /// Like [`Self::with_output_schema`], with the schema of `R`.
    #[must_use]
    pub fn returns<R: JsonSchema>(self) -> Self {
        let generator = schemars::generate::SchemaSettings::default().for_serialize();
        self.with_output_schema(generator.into_generator().into_root_schema_for::<R>().to_value())
    }

    /// Says what calling it can do.
    #[must_use]
    pub fn with_effects(self, effects: Effects) -> Self {
        Self { effects, ..self }
    }

    /// The JSON Schema of its result, if that is known.
    pub fn output_schema(&self) -> Option<&serde_json::Value> {
        self.output_schema.as_deref()
    }

    /// What calling it can do.
    pub fn effects(&self) -> Effects {
        self.effects
    }

    /// The name that it was registered with.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// What it does.
    pub fn description(&self) -> &str {
        &self.definition.description
    }

    /// The JSON Schema of its arguments.
    pub fn schema(&self) -> &serde_json::Value {
        &self.definition.schema
    }

    /// The name as a guest in `language` spells it.
    pub fn guest_name(&self, language: Language) -> String {
        names::spell(self.name(), language)
    }

    /// Gives `args` back if they fit the schema.
    pub(crate) async fn check(&self, args: Value) -> Result<Value, ToolError> {
        let bytes = ValueBudget::size_of(&args);
        if bytes <= MAX_CHECKED_INLINE_BYTES {
            return self.check_here(args, bytes);
        }
        let tool = self.clone();
        Box::pin(offload(move || tool.check_here(args, bytes))).await
    }

    fn check_here(&self, mut args: Value, bytes: u64) -> Result<Value, ToolError> {
        let name = self.name();
        let checker = self.definition.checker.get_or_init(|| Checker::new(self.schema())).as_ref();
        if checker.is_err() && !self.needs_valid_schema {
            return Ok(args);
        }
        let checker = checker.map_err(|why| {
            ToolError::new(format!(
                "the tool {name} cannot be called: its schema is invalid: {why}"
            ))
        })?;
        let checked = checker.check(&mut args, bytes).map(|()| args);
        checked.map_err(|why| ToolError::new(format!("invalid arguments for {name}: {why}")))
    }

    /// Calls the handler. A panic in it fails this call alone.
    pub(crate) async fn call(&self, args: Value, context: CallContext) -> Result<Value, ToolError> {
        let result = catch_panic(async { (self.definition.handler)(args, context).await }).await;
        result.unwrap_or_else(|| Err(ToolError::new(format!("the tool {} panicked", self.name()))))
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name()).finish()
    }
}

/// A tool's failure. The guest gets its message in a catchable `ToolError`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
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
