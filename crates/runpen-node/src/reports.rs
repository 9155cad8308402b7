//! Results and replies as JSON, which `package/lib/results.js` reads.

use runpen::agent::{Image, Reply};
use runpen::detect::Syntax;
use runpen::engine::ValueBudget;
use runpen::front_end::{Report, as_json, render};
use runpen::{EvalResult, Limits};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use crate::convert;
use crate::failure::{OPTIONS, Result};
use crate::requests::Response;

/// A result with less than this is written out in a few milliseconds, even as one long integer.
const MAX_INLINE_BYTES: usize = 16 << 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ResultReport<'a> {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Box<RawValue>>,
    value_is_printed: bool,
    error: Option<String>,
    session_reset: bool,
    text: &'a str,
    images: Vec<Json>,
    transcript: Report<'a>,
}

pub(crate) async fn result(result: EvalResult, syntax: Syntax, limits: Limits) -> Result<Response> {
    let is_large = is_large(&result);
    let (reply, mut result) = convert(is_large, move || (Reply::of(&result, syntax), result)).await;
    let value = render(result.value.take(), &mut result.transcript, limits, OPTIONS, as_json).await;
    convert(is_large, move || {
        Response::json(ResultReport {
            ok: result.success() && result.error.is_none(),
            value,
            value_is_printed: result.is_printed,
            error: result.error.clone().map(|error| OPTIONS.apply(error)),
            session_reset: result.session_reset,
            text: &reply.text,
            images: reply.images.iter().map(image).collect(),
            transcript: Report::new(&result, syntax),
        })
    })
    .await
}

fn is_large(result: &EvalResult) -> bool {
    let mut budget = ValueBudget::new(&Limits::default().value_bytes(MAX_INLINE_BYTES as u64));
    result.stdout.len() + result.stderr.len() > MAX_INLINE_BYTES
        || !result.collected.is_empty()
        || result.value.as_ref().is_some_and(|value| budget.value(value).is_err())
}

pub(crate) fn reply(reply: &Reply) -> Json {
    let images: Vec<_> = reply.images.iter().map(image).collect();
    json!({"text": reply.text, "isError": reply.is_error, "images": images})
}

fn image(image: &Image) -> Json {
    let path = image.path.as_ref().map(|path| path.to_string_lossy());
    json!({"path": path, "mimeType": image.mime_type, "base64": image.base64()})
}
