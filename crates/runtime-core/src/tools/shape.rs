//! The part of a JSON Schema that a type annotation can say.

use serde_json::Value as Json;

/// A schema may refer to itself, so only this many of its parts are read.
const MAX_PARTS: usize = 500;
const MAX_DEPTH: usize = 8;

pub(super) enum Shape<'a> {
    Any,
    /// `string`, `integer`, `number`, `boolean` or `null`.
    Scalar(&'a str),
    /// A string, an integer or a boolean.
    Literal(&'a Json),
    List(Box<Shape<'a>>),
    /// With no fields, any map.
    Record(Vec<Field<'a>>),
    Union(Vec<Shape<'a>>),
}

pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    pub(super) description: &'a str,
    pub(super) required: bool,
    pub(super) shape: Shape<'a>,
}

/// The arguments that `schema` describes.
pub(super) fn fields(schema: &Json) -> Vec<Field<'_>> {
    match (Reader { root: schema, parts: 0 }).shape(schema, 0) {
        Shape::Record(fields) => fields,
        _ => Vec::new(),
    }
}

struct Reader<'a> {
    root: &'a Json,
    parts: usize,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, schema: &'a Json, depth: usize) -> Shape<'a> {
        self.parts += 1;
        if depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return Shape::Any;
        }
        let target =
            schema["$ref"].as_str().and_then(|path| self.root.pointer(path.strip_prefix('#')?));
        let only = schema["allOf"].as_array().filter(|all| all.len() == 1).map(|all| &all[0]);
        let values = schema["enum"]
            .as_array()
            .map(Vec::as_slice)
            .or(schema.get("const").map(std::slice::from_ref));
        let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
        let shapes: Vec<_> = if let Some(inner) = target.or(only) {
            return self.shape(inner, depth + 1);
        } else if let Some(values) = values {
            values.iter().take(MAX_PARTS).map(literal).collect()
        } else if let Some(choices) = choices.filter(|_| schema.get("properties").is_none()) {
            choices.iter().take(MAX_PARTS).map(|choice| self.shape(choice, depth + 1)).collect()
        } else if let Some(kinds) = schema["type"].as_array() {
            kinds.iter().take(8).map(|kind| self.of_kind(kind.as_str(), schema, depth)).collect()
        } else {
            return self.of_kind(
                schema["type"].as_str().or(schema.get("properties").map(|_| "object")),
                schema,
                depth,
            );
        };
        if shapes.is_empty() { Shape::Any } else { Shape::Union(shapes) }
    }

    fn of_kind(&mut self, kind: Option<&'a str>, schema: &'a Json, depth: usize) -> Shape<'a> {
        match kind {
            Some(kind @ ("string" | "integer" | "number" | "boolean" | "null")) => {
                Shape::Scalar(kind)
            }
            Some("array") => Shape::List(Box::new(self.shape(&schema["items"], depth + 1))),
            Some("object") => {
                let required: std::collections::HashSet<_> = schema["required"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Json::as_str)
                    .collect();
                let field = |(name, property): (&'a String, &'a Json)| Field {
                    name,
                    description: property["description"].as_str().unwrap_or_default(),
                    required: required.contains(name.as_str()),
                    shape: self.shape(property, depth + 1),
                };
                Shape::Record(
                    schema["properties"]
                        .as_object()
                        .into_iter()
                        .flatten()
                        .take(MAX_PARTS)
                        .map(field)
                        .collect(),
                )
            }
            _ => Shape::Any,
        }
    }
}

fn literal(value: &Json) -> Shape<'_> {
    match value {
        Json::Null => Shape::Scalar("null"),
        Json::Number(number) if number.is_f64() => Shape::Scalar("number"),
        Json::Array(_) | Json::Object(_) => Shape::Any,
        _ => Shape::Literal(value),
    }
}
