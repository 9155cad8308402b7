//! Replacements for two builtins whose cost in Boa is out of all proportion to their input.

use std::cell::RefCell;

use boa_engine::object::FunctionObjectBuilder;
use boa_engine::object::builtins::JsArray;
use boa_engine::string::JsStrVariant;
use boa_engine::{Context, JsObject, JsResult, JsString, JsValue, NativeFunction, js_string};

/// A builtin's `this` and arguments, and the builtin that it replaces.
type Replacement = fn(&JsValue, &[JsValue], &JsObject, &mut Context) -> JsResult<JsValue>;

/// The length from which text is worth keeping in UTF-16.
const LONG_TEXT: usize = 128;

thread_local! {
    /// The last long text that was matched, and the same in UTF-16.
    static WIDENED: RefCell<(JsString, JsString)> = RefCell::default();
}

pub(crate) fn install(context: &mut Context) -> JsResult<()> {
    replace(context.intrinsics().constructors().regexp().prototype(), "exec", exec, context)?;
    replace(context.intrinsics().objects().json(), "parse", parse_json, context)
}

fn replace(owner: JsObject, name: &str, with: Replacement, context: &mut Context) -> JsResult<()> {
    let name = JsString::from(name);
    let original = owner.get(name.clone(), context)?.to_object(context)?;
    let length = original.get(js_string!("length"), context)?.to_length(context)?;
    let function = NativeFunction::from_copy_closure_with_captures(with, original);
    let function = FunctionObjectBuilder::new(context.realm(), function)
        .name(name.clone())
        .length(length as usize)
        .build();
    owner.set(name, function, true, context).map(drop)
}

/// Boa converts Latin-1 text to UTF-16 for every match, which makes `split`, `replace` and any
/// loop over matches quadratic.
fn exec(
    this: &JsValue,
    args: &[JsValue],
    original: &JsObject,
    context: &mut Context,
) -> JsResult<JsValue> {
    let long = args.first().and_then(JsValue::as_string).filter(|text| text.len() >= LONG_TEXT);
    let Some((text, bytes)) = long.as_ref().and_then(|it| Some((it, latin1(it)?))) else {
        return original.call(this, args, context);
    };
    let wide = WIDENED.with_borrow_mut(|(last, wide)| {
        if !latin1(last).is_some_and(|last| std::ptr::eq(last, bytes)) {
            (*last, *wide) = (text.clone(), text.to_vec().as_slice().into());
        }
        wide.clone()
    });
    original.call(this, &[wide.into()], context)
}

fn latin1(text: &JsString) -> Option<&[u8]> {
    if let JsStrVariant::Latin1(bytes) = text.variant() { Some(bytes) } else { None }
}

/// Boa compiles JSON as a script, and keeps every string of it for good. It is left the errors
/// and the calls with a reviver.
fn parse_json(
    this: &JsValue,
    args: &[JsValue],
    original: &JsObject,
    context: &mut Context,
) -> JsResult<JsValue> {
    let text = if let [text] = args { text.as_string() } else { None };
    match text.and_then(|text| serde_json::from_str(&text.to_std_string().ok()?).ok()) {
        Some(json) => from_json(json, context),
        None => original.call(this, args, context),
    }
}

fn from_json(json: serde_json::Value, context: &mut Context) -> JsResult<JsValue> {
    use serde_json::Value as Json;
    Ok(match json {
        Json::Null => JsValue::null(),
        Json::Bool(it) => it.into(),
        Json::Number(it) => it.as_i64().map_or(it.as_f64().unwrap_or(f64::NAN).into(), Into::into),
        Json::String(it) => JsString::from(it.as_str()).into(),
        Json::Array(items) => {
            let items: JsResult<Vec<_>> =
                items.into_iter().map(|it| from_json(it, context)).collect();
            JsArray::from_iter(items?, context).into()
        }
        Json::Object(entries) => crate::convert::object_of(entries, from_json, context)?,
    })
}
