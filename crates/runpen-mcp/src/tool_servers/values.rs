//! Between a guest's values and a server's JSON, which knows no tags.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use runpen::{ToolError, Value};
use serde_json::{Value as Json, json};

/// Whether a tool's structured content is `{"result": ...}` round its real result. The official
/// Python SDK does that with all that is not an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapping {
    Wrapped,
    Bare,
    /// The tool has no output schema.
    Unknown,
}

impl Wrapping {
    /// Also gives the schema of the real result.
    pub(super) fn of(schema: Option<Json>) -> (Self, Option<Json>) {
        let Some(mut schema) = schema else { return (Self::Unknown, None) };
        // The wrapper has no title, or the function's. A class of the user's starts with a capital,
        // and other SDKs close their objects.
        let is_marked = match schema["title"].as_str() {
            _ if schema["x-fastmcp-wrap-result"] == true => true,
            Some(title) => title.ends_with("Output") && !title.starts_with(char::is_uppercase),
            None => schema.get("additionalProperties").or(schema.get("$schema")).is_none(),
        };
        let only = schema["properties"].as_object().filter(|fields| is_marked && fields.len() == 1);
        let Some(Json::Object(mut inner)) = only.and_then(|fields| fields.get("result")).cloned()
        else {
            return (Self::Bare, Some(schema));
        };
        inner.shift_remove("title");
        inner.extend(schema.get_mut("$defs").map(|shared| ("$defs".into(), shared.take())));
        (Self::Wrapped, Some(inner.into()))
    }
}

/// Leaves patterns to the server. Servers differ in what `\w` or `\d` match, and JSON Schema's own
/// dialect would refuse text that they accept.
pub(super) fn remove_patterns(schema: &mut Json) {
    match schema {
        Json::Object(keywords) => {
            keywords.retain(|keyword, value| !(keyword == "pattern" && value.is_string()));
            let is_data = |keyword: &str| matches!(keyword, "const" | "default" | "enum");
            for (_, inner) in keywords.iter_mut().filter(|(keyword, _)| !is_data(keyword)) {
                remove_patterns(inner);
            }
        }
        Json::Array(schemas) => schemas.iter_mut().for_each(remove_patterns),
        _ => {}
    }
}

/// Refuses the arguments that a schema does not name, unless it invites others. Most servers drop
/// them in silence, so a misspelt filter would give a wrong answer.
pub(super) fn close_arguments(schema: &mut Json) {
    const OPENINGS: [&str; 9] = [
        "additionalProperties",
        "patternProperties",
        "unevaluatedProperties",
        "dependentSchemas",
        "$ref",
        "allOf",
        "anyOf",
        "oneOf",
        "if",
    ];
    let names_some = schema["properties"].as_object().is_some_and(|fields| !fields.is_empty());
    if names_some && OPENINGS.iter().all(|keyword| schema.get(keyword).is_none()) {
        schema["additionalProperties"] = false.into();
    }
}

pub(super) fn arguments_of(args: Value) -> Result<serde_json::Map<String, Json>, ToolError> {
    match for_server(args)? {
        Json::Object(arguments) => Ok(arguments),
        _ => Err(ToolError::new("the arguments must be a map")),
    }
}

/// Bytes go as base64, as they do everywhere in the protocol.
fn for_server(value: Value) -> Result<Json, ToolError> {
    let refuse = |what| {
        ToolError::new(format!("{what} cannot be sent to a tool server; send it as a string"))
    };
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => number.into(),
        Value::BigInt(number) => {
            u64::try_from(number).map_err(|_| refuse("an integer beyond 64 bits"))?.into()
        }
        Value::Float(number) if number.is_finite() => number.into(),
        Value::Float(_) => return Err(refuse("NaN or an infinity")),
        Value::String(text) => text.into(),
        Value::Bytes(bytes) => STANDARD.encode(bytes).into(),
        Value::List(items) => items.into_iter().map(for_server).collect::<Result<_, _>>()?,
        Value::Map(entries) => {
            let entry = |(key, item)| Ok::<(String, _), _>((key, for_server(item)?));
            entries.into_iter().map(entry).collect::<Result<_, ToolError>>()?
        }
    })
}

fn from_server(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => {
            let whole = number.as_i64().map(Value::from).or(number.as_u64().map(Value::from));
            whole.unwrap_or_else(|| number.as_f64().into())
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(from_server).collect(),
        Json::Object(entries) => {
            Value::map(entries.into_iter().map(|(key, it)| (key, from_server(it))))
        }
    }
}

/// The structured content, else the one block, else a list of the blocks.
pub(super) fn value_of(result: CallToolResult, wrapping: Wrapping) -> Result<Value, ToolError> {
    let CallToolResult { content, structured_content, is_error, .. } = result;
    let texts = || content.iter().filter_map(ContentBlock::as_text).map(|block| &*block.text);
    if is_error == Some(true) {
        return Err(match (texts().collect::<Vec<_>>().join("\n"), structured_content) {
            (text, Some(json)) if text.is_empty() => ToolError::new(json),
            (text, _) => ToolError::new(text),
        });
    }
    let mut values: Vec<_> = match structured_content {
        None => content.into_iter().map(block_value).collect(),
        Some(mut json) => {
            let is_wrapped = json
                .as_object()
                .is_some_and(|keys| keys.len() == 1 && keys.contains_key("result"))
                && match wrapping {
                    Wrapping::Wrapped => true,
                    Wrapping::Bare => false,
                    // The text of a wrapped result is that of what is inside.
                    Wrapping::Unknown => !texts()
                        .any(|text| serde_json::from_str::<Json>(text).is_ok_and(|it| it == json)),
                };
            if is_wrapped {
                json = json["result"].take();
            }
            let others = content.into_iter().filter(|block| block.as_text().is_none());
            let others =
                others.map(|block| json!(block)).filter(|block| !is_repeated(block, &json));
            let others: Vec<_> = others.collect();
            [json].into_iter().chain(others).map(from_server).collect()
        }
    };
    Ok(if values.len() > 1 { values.into() } else { values.pop().unwrap_or_default() })
}

/// Whether the structured content has what a block carries.
fn is_repeated(block: &Json, structured: &Json) -> bool {
    fn holds(json: &Json, wanted: &Json) -> bool {
        match json {
            Json::Array(items) => items.iter().any(|item| holds(item, wanted)),
            Json::Object(entries) => entries.values().any(|item| holds(item, wanted)),
            _ => json == wanted,
        }
    }
    let carried =
        [&block["data"], &block["resource"]["blob"], &block["resource"]["text"], &block["uri"]];
    carried.into_iter().find(|it| it.is_string()).is_some_and(|it| holds(structured, it))
}

/// A block that is not text stays as the protocol has it.
fn block_value(block: ContentBlock) -> Value {
    let ContentBlock::Text(block) = block else { return from_server(json!(block)) };
    match Value::parse_plain_json(&block.text) {
        // A number such as the version `1.10` would not be the same afterwards.
        Ok(Value::Float(number)) if !is_spelled(number, block.text.trim()) => block.text.into(),
        Ok(value) => value,
        Err(_) => block.text.into(),
    }
}

fn is_spelled(number: f64, text: &str) -> bool {
    serde_json::to_string(&number).is_ok_and(|spelled| spelled == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(result: Json, schema: Option<Json>) -> Json {
        let result = serde_json::from_value(result).unwrap();
        for_server(value_of(result, Wrapping::of(schema).0).unwrap()).unwrap()
    }

    fn text(text: &str) -> Json {
        json!({"type": "text", "text": text})
    }

    #[test]
    fn only_the_keyword_pattern_is_removed() {
        let with =
            |inner| json!({"properties": {"pattern": inner, "b": {"const": {"pattern": "x"}}}});
        let mut schema = with(json!({"anyOf": [{"type": "string", "pattern": "^a$"}]}));
        remove_patterns(&mut schema);
        assert_eq!(schema, with(json!({"anyOf": [{"type": "string"}]})));
    }

    #[test]
    fn no_tag_reaches_a_server_or_is_read_from_one() {
        let plain = json!({"ids": [1_u64 << 60, u64::MAX, i64::MIN], "odd": {"$int": "1"}});
        assert_eq!(for_server(from_server(plain.clone())).unwrap(), plain);
        assert_eq!(value(json!({"content": [text(&plain.to_string())]}), None), plain);
        assert_eq!(for_server(Value::Bytes(vec![0, 255])).unwrap(), "AP8=");
        assert!(for_server(f64::NAN.into()).is_err());
    }

    #[test]
    fn only_the_sdks_wrapper_is_taken_off() {
        let schema =
            |title| Some(json!({"title": title, "properties": {"result": {"type": "boolean"}}}));
        let with =
            |shown| json!({"content": [text(shown)], "structuredContent": {"result": false}});
        assert_eq!(value(with("false"), schema("is_okOutput")), false);
        assert_eq!(value(with("false"), Some(json!({"properties": {"result": {}}}))), false);
        assert_eq!(value(with("false"), None), false);
        assert_eq!(value(with("no"), schema("CheckOutput")), json!({"result": false}));
        assert_eq!(value(with(r#"{"result": false}"#), None), json!({"result": false}));
    }

    #[test]
    fn text_is_parsed_only_where_nothing_is_lost() {
        for (given, wanted) in [
            ("[1]", json!([1])),
            ("2.5", json!(2.5)),
            ("1.10", json!("1.10")),
            ("007", json!("007")),
            ("1e3", json!("1e3")),
            ("a", json!("a")),
        ] {
            assert_eq!(value(json!({"content": [text(given)]}), None), wanted);
        }
    }

    #[test]
    fn every_block_arrives_once() {
        let image = json!({"type": "image", "data": "AA==", "mimeType": "image/png"});
        assert_eq!(value(json!({"content": [text("a"), image]}), None), json!(["a", image]));
        assert_eq!(value(json!({"content": []}), None), Json::Null);
        let beside = json!({"content": [text("{}"), image], "structuredContent": {"n": 1}});
        assert_eq!(value(beside, None), json!([{"n": 1}, image]));
        let inside = json!({"content": [image], "structuredContent": {"all": [image]}});
        assert_eq!(value(inside, None), json!({"all": [image]}));
    }
}
