//! The driver's `native` object.

use deno_core::v8::script_compiler::{self, CompileOptions, NoCacheReason};
use deno_core::v8::{self, FunctionCallbackArguments, Local, PinScope, PromiseState, ReturnValue};
use lang_js::Thrown;

use crate::convert::{from_js, to_js};

pub(crate) fn object<'s>(scope: &mut PinScope<'s, '_>) -> Option<Local<'s, v8::Object>> {
    let object = v8::Object::new(scope);
    let functions = [
        ("call", v8::Function::new(scope, call)?),
        ("compile", v8::Function::new(scope, compile_guest)?),
        ("promiseState", v8::Function::new(scope, promise_state)?),
    ];
    for (name, function) in functions {
        object.set(scope, v8::String::new(scope, name)?.into(), function.into())?;
    }
    Some(object)
}

pub(crate) fn compile<'s>(
    scope: &PinScope<'s, '_>,
    body: Local<'s, v8::String>,
    file: Local<'s, v8::Value>,
    parameters: &str,
) -> Option<Local<'s, v8::Function>> {
    let origin =
        v8::ScriptOrigin::new(scope, file, 0, 0, false, 0, None, false, false, false, None);
    let parameters: Option<Vec<_>> =
        parameters.split(',').map(|name| v8::String::new(scope, name)).collect();
    script_compiler::compile_function(
        scope,
        &mut script_compiler::Source::new(body, Some(&origin)),
        &parameters?,
        &[],
        CompileOptions::NoCompileOptions,
        NoCacheReason::NoReason,
    )
}

fn compile_guest<'s>(
    scope: &mut PinScope<'s, '_>,
    args: FunctionCallbackArguments<'s>,
    mut result: ReturnValue<'_>,
) {
    let parameters = args.get(2).to_rust_string_lossy(scope);
    let body = args.get(0).to_string(scope);
    if let Some(function) = body.and_then(|body| compile(scope, body, args.get(1), &parameters)) {
        result.set(function.into());
    }
}

fn call(
    scope: &mut PinScope<'_, '_>,
    args: FunctionCallbackArguments<'_>,
    mut result: ReturnValue<'_>,
) {
    let op = args.get(0).to_rust_string_lossy(scope);
    let depth = lang_js::conversion_depth();
    let values = (1..args.length()).map(|at| from_js(scope, args.get(at), depth)).collect();
    let Some(values) = values else { return };
    let thrown = match lang_js::serve(&op, values) {
        Ok(value) => match to_js(scope, value) {
            Some(value) => return result.set(value),
            None => return,
        },
        Err(Thrown::Value(value)) => to_js(scope, value),
        Err(Thrown::Halt) => {
            // QuickJS looks at this only now and then, so an exception starts the unwinding.
            scope.terminate_execution();
            Some(v8::undefined(scope).into())
        }
    };
    if let Some(thrown) = thrown {
        scope.throw_exception(thrown);
    }
}

fn promise_state(
    scope: &mut PinScope<'_, '_>,
    args: FunctionCallbackArguments<'_>,
    mut result: ReturnValue<'_>,
) {
    let Ok(promise) = args.get(0).try_cast::<v8::Promise>() else { return };
    let state = match promise.state() {
        PromiseState::Pending => vec![],
        settled => {
            let fulfilled = v8::Boolean::new(scope, settled == PromiseState::Fulfilled);
            vec![fulfilled.into(), promise.result(scope)]
        }
    };
    result.set(v8::Array::new_with_elements(scope, &state).into());
}
