//! A workspace. Its methods check their arguments and return a [`Call`] that has not started.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use pyo3::exceptions::{PyOSError, PyTypeError};
use pyo3::prelude::*;
use runpen::agent::{Agent, IMAGES, ToolDefinition};
use runpen::detect::Syntax;
use runpen::fs::Errno;
use runpen::policy::FunctionPolicy;
use runpen::{
    CancellationToken, Config, Dialect, EvalArgs, EvalMode, Language, Limits, PolicyConfig,
    RunArgs, Tool, Value, front_end,
};
use serde_json::Value as Json;

use crate::arguments::Argument;
use crate::call::{Call, Done};
use crate::ended::{self, Ended};
use crate::errors::{self, CommitError};
use crate::files::Operation;
use crate::mailbox::{self, Hooks, Mailbox};
use crate::options::{self, OfCall};
use crate::runtime;
use crate::servers::Servers;

type Object<'py> = Bound<'py, PyAny>;

/// A tool's name, its description, and the JSON of the schemas of its arguments and its result.
type Definition = (String, String, String, Option<String>);

#[pyclass(frozen, module = "runpen._native")]
pub(crate) struct Workspace {
    config: Config,
    inner: runpen::Workspace,
    agent: OnceLock<Agent>,
    closing: CancellationToken,
}

/// What a call of a guest is made of.
struct Prepared {
    given: OfCall,
    syntax: Syntax,
    limits: Limits,
    mailbox: Arc<Mailbox>,
    cancel: CancellationToken,
}

#[pymethods]
impl Workspace {
    #[new]
    fn new(
        mounts: Vec<[Object<'_>; 3]>,
        tools: Vec<Definition>,
        servers: Option<Bound<'_, Servers>>,
        hooks: Vec<String>,
        script: Option<(PathBuf, String)>,
        settings: &Object<'_>,
    ) -> PyResult<Self> {
        let mut config = options::of_workspace(settings)?;
        config.wording = errors::WORDING;
        config.mounts = mounts.iter().map(options::mount).collect::<PyResult<_>>()?;
        config.tools = tools.into_iter().map(tool).collect::<PyResult<_>>()?;
        config.tool_groups = servers.map(|servers| servers.get().0.groups()).unwrap_or_default();
        if let Some((file, code)) = script {
            config.policy = Some(PolicyConfig::script(&file, code).map_err(errors::of_library)?);
        } else if !hooks.is_empty() {
            config.policy = Some(PolicyConfig::Host(Arc::new(FunctionPolicy(Hooks(hooks)))));
        }
        let inner = config.workspace().map_err(errors::of_library)?;
        Ok(Self { config, inner, agent: OnceLock::new(), closing: CancellationToken::new() })
    }

    fn run(
        &self,
        code: Option<Object<'_>>,
        file: Option<Object<'_>>,
        args: &Object<'_>,
        options: &Object<'_>,
    ) -> PyResult<Call> {
        let (mut program, detected) = match (code, file) {
            (Some(code), None) => (RunArgs::code(Argument("code", &code).text()?), None),
            (None, Some(file)) => {
                let file = Argument("file", &file).path()?;
                (RunArgs::file(&file), runpen::detect::from_extension(&file))
            }
            _ => return Err(PyTypeError::new_err("expected one of the arguments code and file")),
        };
        let Prepared { given, syntax, mailbox, cancel, .. } = self.prepare(options, detected)?;
        program.args = Argument("args", args).texts()?;
        program.stdin = given.stdin;
        program.options = given.options;
        let workspace = self.inner.clone();
        Ok(Call::new(mailbox, cancel, async move {
            let result = workspace.run(syntax.0, program).await.map_err(errors::of_library)?;
            Ok(Done::Ended(Box::new(Ended { result: result.into(), syntax })))
        }))
    }

    fn eval(
        &self,
        code: &Object<'_>,
        inputs: Option<Object<'_>>,
        session: Option<String>,
        options: &Object<'_>,
    ) -> PyResult<Call> {
        let mut args = EvalArgs::new(Argument("code", code).text()?).mode(EvalMode::Notebook);
        let Prepared { given, syntax, limits, mailbox, cancel } = self.prepare(options, None)?;
        if let Some(inputs) = inputs {
            for (name, object) in Argument("inputs", &inputs).entries()? {
                let value = Argument(&format!("inputs[{name:?}]"), &object).value(&limits)?;
                args.inputs.insert(name, value);
            }
        }
        args.session = session.map(Into::into);
        args.stdin = given.stdin;
        args.options = given.options;
        let workspace = self.inner.clone();
        Ok(Call::new(mailbox, cancel, async move {
            let evaluated = workspace.eval(syntax.0, args).await;
            let result = front_end::as_result(evaluated).map_err(errors::of_library)?;
            Ok(Done::Ended(Box::new(Ended { result, syntax })))
        }))
    }

    fn sessions(&self) -> Vec<String> {
        self.inner.sessions().iter().map(ToString::to_string).collect()
    }

    fn close_session(&self, name: String) -> Call {
        let workspace = self.inner.clone();
        Call::plain(async move {
            workspace.close_session(&name.into()).await;
            Ok(Value::Null)
        })
    }

    /// Then it stops `servers`, which a session's exit handlers may still call.
    fn close(&self, servers: Option<Bound<'_, Servers>>) -> Call {
        self.closing.cancel();
        let workspace = self.inner.clone();
        let agent = self.agent.get().cloned();
        let servers = servers.map(|servers| servers.get().0.clone());
        Call::plain(async move {
            match agent {
                Some(agent) => agent.close().await,
                None => workspace.close().await,
            }
            if let Some(servers) = servers {
                servers.stop().await;
            }
            Ok(Value::Null)
        })
    }

    fn read_file(
        &self,
        session: Option<String>,
        path: &Object<'_>,
        max_bytes: Option<Object<'_>>,
    ) -> PyResult<Call> {
        let given = max_bytes.map(|it| Argument("max_bytes", &it).amount()).transpose()?;
        let max_bytes = given.unwrap_or(front_end::DEFAULT_READ_BYTES);
        Operation::Read { max_bytes }.call(&self.inner, session, path)
    }

    fn write_file(
        &self,
        session: Option<String>,
        path: &Object<'_>,
        content: &Object<'_>,
    ) -> PyResult<Call> {
        Operation::Write(Argument("content", content).content()?).call(&self.inner, session, path)
    }

    fn list_dir(&self, session: Option<String>, path: &Object<'_>) -> PyResult<Call> {
        Operation::List.call(&self.inner, session, path)
    }

    fn remove_file(&self, session: Option<String>, path: &Object<'_>) -> PyResult<Call> {
        Operation::Remove.call(&self.inner, session, path)
    }

    fn changes(&self) -> Call {
        let workspace = self.inner.clone();
        Call::plain(async move {
            let changes = front_end::changes(&workspace).await.map_err(unreadable)?.into_iter();
            let rows = changes.map(|it| vec![it.path.into(), it.kind.into(), it.flaw.into()]);
            Ok(rows.map(Value::List).collect())
        })
    }

    fn diff(&self) -> Call {
        let workspace = self.inner.clone();
        Call::plain(
            async move { Ok(front_end::diff(&workspace).await.map_err(unreadable)?.into()) },
        )
    }

    fn commit(&self) -> Call {
        let workspace = self.inner.clone();
        Call::plain(async move {
            workspace.commit().await.map_err(|error| CommitError::new_err(error.to_string()))?;
            Ok(Value::Null)
        })
    }

    fn discard(&self) -> Call {
        let workspace = self.inner.clone();
        Call::plain(async move {
            front_end::discard(&workspace).await;
            Ok(Value::Null)
        })
    }

    fn tool_stubs(&self, language: Option<Object<'_>>) -> PyResult<Call> {
        let named =
            language.map(|name| Argument("language", &name).parsed(front_end::syntax_named));
        let (language, _) = self.syntax(named.transpose()?);
        let workspace = self.inner.clone();
        Ok(Call::plain(
            async move { Ok(workspace.settled_tool_catalog().await.stubs(language).into()) },
        ))
    }

    fn instructions(&self, py: Python<'_>) -> PyResult<String> {
        Ok(self.agent(py)?.instructions())
    }

    fn tool_definitions(&self, api: &Object<'_>) -> PyResult<Call> {
        let form = Argument("api", api).parsed(|name| match name {
            "anthropic" => Ok(ToolDefinition::to_anthropic as fn(&ToolDefinition) -> Json),
            "openai" => Ok(ToolDefinition::to_openai_chat as _),
            "openai-responses" => Ok(ToolDefinition::to_openai_responses as _),
            _ => Err(format!("expected anthropic, openai or openai-responses, not {name:.40?}")),
        })?;
        let agent = self.agent(api.py())?;
        Ok(Call::plain(async move {
            let definitions: Json = agent.tools().await.iter().map(form).collect();
            Value::from_json(&definitions).map_err(errors::invalid)
        }))
    }

    fn call_tool(&self, name: &Object<'_>, json: &str, options: &Object<'_>) -> PyResult<Call> {
        let agent = self.agent(name.py())?;
        let name = Argument("name", name).text()?;
        let Prepared { given, mailbox, cancel, .. } = self.prepare(options, None)?;
        if given.language.is_some() || given.stdin.is_connected() {
            return Err(PyTypeError::new_err("a model's call takes neither language nor stdin"));
        }
        let arguments = serde_json::from_str::<Json>(json);
        Ok(Call::new(mailbox, cancel, async move {
            Ok(Done::Value(match arguments {
                Ok(parsed) => ended::parts_of(agent.call_with(&name, parsed, given.options).await),
                Err(error) => {
                    let text = format!("invalid arguments: they are not JSON: {error}");
                    Value::List(vec![text.into(), true.into(), Value::List(Vec::new())])
                }
            }))
        }))
    }
}

impl Workspace {
    fn prepare(&self, keywords: &Object<'_>, detected: Option<Syntax>) -> PyResult<Prepared> {
        let mut given = options::of_call(keywords)?;
        let syntax = self.syntax(given.language.or(detected));
        let options = &mut given.options;
        let limits = options.limits.unwrap_or_default().over(self.inner.limits());
        let mailbox = Mailbox::new(limits);
        let cancel = self.closing.child_token();
        options.dialect = syntax.1;
        options.data = Some(mailbox.clone());
        options.cancel = Some(cancel.clone());
        options.collect = Some(IMAGES);
        if given.is_streamed {
            options.sink = Some(mailbox.clone());
            options.tee = true;
        }
        Ok(Prepared { given, syntax, limits, mailbox, cancel })
    }

    fn syntax(&self, stated: Option<Syntax>) -> Syntax {
        stated.or(self.config.language).unwrap_or((Language::Python, Dialect::Standard))
    }

    fn agent(&self, py: Python<'_>) -> PyResult<Agent> {
        let _in_runtime = runtime::get(py)?.enter();
        Ok(self.agent.get_or_init(|| self.config.agent(self.inner.clone())).clone())
    }
}

fn tool((name, description, input, output): Definition) -> PyResult<Tool> {
    let parse = |json: &str| serde_json::from_str::<Json>(json).map_err(errors::invalid);
    let shared: Arc<str> = name.as_str().into();
    let handler = move |args, call| mailbox::call_tool(shared.clone(), args, call);
    let tool = Tool::with_context(name, description, parse(&input)?, handler);
    Ok(match output {
        Some(output) => tool.with_output_schema(parse(&output)?),
        None => tool,
    })
}

fn unreadable(errno: Errno) -> PyErr {
    PyOSError::new_err((errno.code(), format!("cannot read an overlay's changes: {errno}")))
}
