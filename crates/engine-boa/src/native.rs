//! The driver's `native` object.

use std::path::Path;

use boa_engine::builtins::function::OrdinaryFunction;
use boa_engine::builtins::promise::PromiseState;
use boa_engine::object::ObjectInitializer;
use boa_engine::object::builtins::{JsArray, JsPromise};
use boa_engine::{
    Context, JsArgs, JsError, JsObject, JsResult, JsValue, NativeFunction, RuntimeLimitError,
    Source, js_string,
};
use lang_js::Thrown;
use runtime_core::Value;

use crate::convert::{from_js, to_js};

/// Boa lets no script catch a limit, and we set none on loops, so this one can mean "halt".
const HALT: RuntimeLimitError = RuntimeLimitError::LoopIteration;

pub(crate) fn object(context: &mut Context) -> JsObject {
    ObjectInitializer::new(context)
        .function(NativeFunction::from_fn_ptr(call), js_string!("call"), 1)
        .function(NativeFunction::from_fn_ptr(compile_guest), js_string!("compile"), 3)
        .function(NativeFunction::from_fn_ptr(promise_state), js_string!("promiseState"), 1)
        .build()
}

/// The function's own first line comes before `body`, and `stacks.js` takes it off again.
pub(crate) fn compile(
    body: &str,
    file: &str,
    parameters: &str,
    context: &mut Context,
) -> JsResult<JsValue> {
    let source = format!("(function({parameters}){{\n{body}\n}})");
    let source = crate::miscompiled::repair(&source);
    context.eval(Source::from_bytes(source.as_bytes()).with_path(Path::new(file)))
}

fn compile_guest(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let mut text = |index| args.get_or_undefined(index).to_string(context);
    let [body, file, parameters] =
        [text(0)?, text(1)?, text(2)?].map(|it| it.to_std_string_lossy());
    if lang_js::too_deep(&body).is_some() {
        return Err(boa_engine::JsNativeError::syntax()
            .with_message("The source is nested too deeply")
            .into());
    }
    compile(&body, &file, &parameters, context)
}

fn call(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let op = args.get_or_undefined(0).to_string(context)?.to_std_string_lossy();
    let depth = lang_js::conversion_depth();
    let args: JsResult<Vec<Value>> =
        args.iter().skip(1).map(|arg| from_js(arg, depth, context)).collect();
    match lang_js::serve(&op, args?) {
        Ok(value) => to_js(value, context),
        Err(Thrown::Value(value)) => Err(JsError::from_opaque(to_js(value, context)?)),
        Err(Thrown::Halt) => Err(HALT.into()),
    }
}

fn promise_state(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let promise = args.get_or_undefined(0).as_object().map(JsPromise::from_object);
    let Some(Ok(promise)) = promise else { return Ok(JsValue::undefined()) };
    let state = match promise.state() {
        PromiseState::Pending => vec![],
        PromiseState::Fulfilled(value) => vec![true.into(), value],
        PromiseState::Rejected(reason) => vec![false.into(), reason],
    };
    Ok(JsArray::from_iter(state, context).into())
}

/// Whether a function's code is on the call stack.
pub(crate) fn is_running(
    _: &JsValue,
    args: &[JsValue],
    context: &mut Context,
) -> JsResult<JsValue> {
    let object = args.get_or_undefined(0).as_object();
    let function = object.as_ref().and_then(JsObject::downcast_ref::<OrdinaryFunction>);
    let running = function.is_some_and(|function| {
        context.stack_trace().any(|frame| std::ptr::eq(&**frame.code_block(), function.codeblock()))
    });
    Ok(running.into())
}
