//! The part of a JSON Schema that a type annotation can say.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use heck::ToUpperCamelCase;
use serde_json::Value as Json;

/// A schema may refer to itself, so only this many of its parts are read.
const MAX_PARTS: usize = 5000;
const MAX_DEPTH: usize = 48;
/// The names that the stubs of either language use themselves.
const RESERVED: &[&str] = &[
    "Any",
    "Array",
    "Exception",
    "False",
    "Literal",
    "None",
    "NotRequired",
    "Promise",
    "Record",
    "ToolError",
    "True",
    "TypeAlias",
    "TypedDict",
];

#[derive(Clone, PartialEq)]
pub(super) enum Shape<'a> {
    Any,
    /// `string`, `integer`, `number`, `boolean` or `null`.
    Scalar(&'a str),
    /// A string, an integer or a boolean.
    Literal(&'a Json),
    List(Box<Shape<'a>>),
    Tuple(Vec<Shape<'a>>),
    /// Any keys, with values of one shape.
    Map(Box<Shape<'a>>),
    Union(Vec<Shape<'a>>),
    /// The [`Definition`] at this index.
    Named(usize),
}

pub(super) struct Definition<'a> {
    pub(super) name: String,
    pub(super) body: Body<'a>,
    /// Whether a `$ref` leads to it, so that it may be used twice or hold itself.
    pub(super) is_referenced: bool,
}

pub(super) enum Body<'a> {
    Record(Record<'a>),
    Alias(Shape<'a>),
}

#[derive(Clone, Default)]
pub(super) struct Record<'a> {
    pub(super) fields: Vec<Field<'a>>,
    /// The shape of the values under other keys, if the schema invites those.
    pub(super) others: Option<Shape<'a>>,
}

#[derive(Clone)]
pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    pub(super) required: bool,
    pub(super) shape: Shape<'a>,
    pub(super) schema: &'a Json,
}

/// The named types of some tools. One that several tools have is here once.
pub(super) struct Types<'a> {
    pub(super) definitions: Vec<Definition<'a>>,
    by_content: HashMap<u64, usize>,
    names: HashSet<String>,
}

impl<'a> Types<'a> {
    /// No type gets one of the `taken` names.
    pub(super) fn new(taken: impl Iterator<Item = String>) -> Self {
        let names = taken.chain(RESERVED.iter().map(|name| (*name).into())).collect();
        Self { definitions: Vec::new(), by_content: HashMap::new(), names }
    }

    /// The forms that the arguments can take. There are several under a `oneOf`.
    pub(super) fn arguments(&mut self, schema: &'a Json) -> Vec<Record<'a>> {
        let mut reader = Reader { types: self, root: schema, parts: 0 };
        let forms = reader.forms(schema, 0);
        forms.iter().map(|parts| reader.record(parts, 0)).collect()
    }

    pub(super) fn result(&mut self, schema: &'a Json, tool: &str) -> Shape<'a> {
        Reader { types: self, root: schema, parts: 0 }.shape(schema, &format!("{tool} result"), 0)
    }

    /// Makes `Any` of each alias that stands for itself, which no type checker accepts.
    pub(super) fn break_cycles(&mut self) {
        for index in 0..self.definitions.len() {
            let Body::Alias(start) = &self.definitions[index].body else { continue };
            let mut pending = vec![start];
            let mut reached = HashSet::new();
            while let Some(shape) = pending.pop() {
                match shape {
                    Shape::Union(choices) => pending.extend(choices),
                    Shape::Named(next) if reached.insert(*next) => {
                        if let Body::Alias(next) = &self.definitions[*next].body {
                            pending.push(next);
                        }
                    }
                    _ => {}
                }
            }
            if reached.contains(&index) {
                self.definitions[index].body = Body::Alias(Shape::Any);
            }
        }
    }

    /// Adds a definition whose body is yet to be read.
    fn declare(&mut self, hint: &str) -> usize {
        let mut base = hint.replace(|c: char| !c.is_ascii(), " ").to_upper_camel_case();
        base.truncate(60);
        if !base.starts_with(|c: char| c.is_ascii_alphabetic()) {
            base.insert_str(0, "Type");
        }
        let numbered = (2..).map(|number| format!("{base}{number}"));
        let name = [base.clone()].into_iter().chain(numbered).find(|it| !self.names.contains(it));
        let name = name.expect("the numbers do not end");
        self.names.insert(name.clone());
        self.definitions.push(Definition {
            name,
            body: Body::Alias(Shape::Any),
            is_referenced: false,
        });
        self.definitions.len() - 1
    }
}

/// Reads one schema.
struct Reader<'a, 't> {
    types: &'t mut Types<'a>,
    root: &'a Json,
    parts: usize,
}

impl<'a> Reader<'a, '_> {
    /// `hint` is what to call a type that has no title.
    fn shape(&mut self, schema: &'a Json, hint: &str, depth: usize) -> Shape<'a> {
        if !self.has_room(depth) {
            return Shape::Any;
        }
        let only = schema["allOf"].as_array().filter(|all| all.len() == 1).map(|all| &all[0]);
        let shape = match (self.target(schema), only) {
            _ if has_fields(schema) => Shape::Named(self.define(schema, hint, depth)),
            (Some((name, target)), _) => {
                let index = self.define(target, name.unwrap_or(hint), depth);
                self.types.definitions[index].is_referenced = true;
                Shape::Named(index)
            }
            (_, Some(inner)) => self.shape(inner, hint, depth + 1),
            _ => self.plain(schema, hint, depth),
        };
        let is_nullable = schema["nullable"] == true
            || schema["type"].as_array().is_some_and(|kinds| kinds.contains(&"null".into()));
        if is_nullable { union([shape, Shape::Scalar("null")]) } else { shape }
    }

    /// A schema that has no fields and is no reference.
    fn plain(&mut self, schema: &'a Json, hint: &str, depth: usize) -> Shape<'a> {
        let constant = schema.get("const").map(std::slice::from_ref);
        if let Some(values) = schema["enum"].as_array().map(Vec::as_slice).or(constant) {
            return union(values.iter().take(MAX_PARTS).map(literal));
        } else if let Some(choices) = choices(schema) {
            let shapes = union(choices.iter().map(|choice| self.shape(choice, hint, depth + 1)));
            if shapes != Shape::Any {
                return shapes;
            }
        }
        let kinds = schema["type"].as_array().map(Vec::as_slice);
        let kinds = kinds.unwrap_or(std::slice::from_ref(&schema["type"]));
        union(kinds.iter().take(8).map(|kind| self.of_kind(kind, schema, hint, depth)))
    }

    fn of_kind(&mut self, kind: &'a Json, schema: &'a Json, hint: &str, depth: usize) -> Shape<'a> {
        let item = format!("{hint} item");
        let mut inner = |schema| self.shape(schema, &item, depth + 1);
        match kind.as_str() {
            Some(kind @ ("string" | "integer" | "number" | "boolean" | "null")) => {
                Shape::Scalar(kind)
            }
            Some("array") => {
                match schema["prefixItems"].as_array().or(schema["items"].as_array()) {
                    Some(items) if !items.is_empty() => {
                        Shape::Tuple(items.iter().map(inner).collect())
                    }
                    _ => Shape::List(Box::new(inner(&schema["items"]))),
                }
            }
            Some("object") => Shape::Map(Box::new(inner(&schema["additionalProperties"]))),
            _ => Shape::Any,
        }
    }

    /// The index of the definition that `schema` is read into.
    fn define(&mut self, schema: &'a Json, hint: &str, depth: usize) -> usize {
        let content = self.content_of(schema);
        if let Some(&index) = self.types.by_content.get(&content) {
            return index;
        }
        let hint = schema["title"].as_str().unwrap_or(hint);
        let index = self.types.declare(hint);
        self.types.by_content.insert(content, index);
        let body = if !has_fields(schema) {
            Body::Alias(self.shape(schema, hint, depth + 1))
        } else {
            match &self.forms(schema, depth)[..] {
                [parts] => Body::Record(self.record(parts, depth)),
                forms => Body::Alias(union(forms.iter().map(|parts| {
                    let form = self.types.declare(hint);
                    self.types.definitions[form].body = Body::Record(self.record(parts, depth));
                    Shape::Named(form)
                }))),
            }
        };
        self.types.definitions[index].body = body;
        index
    }

    /// The alternatives of an object's schema, each as all the schemas that then apply.
    fn forms(&mut self, schema: &'a Json, depth: usize) -> Vec<Vec<&'a Json>> {
        /// With more, further alternatives are not told apart.
        const MAX_FORMS: usize = 64;
        let mut forms = vec![vec![schema]];
        if !self.has_room(depth) {
            return forms;
        }
        let all = schema["allOf"].as_array().into_iter().flatten();
        let parts = all.chain(self.target(schema).map(|(_, target)| target));
        let mut factors: Vec<_> = parts.map(|part| self.forms(part, depth + 4)).collect();
        if let Some(choices) = choices(schema) {
            factors.push(choices.iter().flat_map(|one| self.forms(one, depth + 4)).collect());
        }
        for factor in factors {
            if !factor.is_empty() && forms.len() * factor.len() <= MAX_FORMS {
                let combine = |form: &Vec<_>| -> Vec<_> {
                    factor.iter().map(|more| [&form[..], more].concat()).collect()
                };
                forms = forms.iter().flat_map(combine).collect();
            }
        }
        forms
    }

    /// The object that fits all of `parts`.
    fn record(&mut self, parts: &[&'a Json], depth: usize) -> Record<'a> {
        let required = parts.iter().filter_map(|part| part["required"].as_array()).flatten();
        let required: HashSet<_> = required.filter_map(Json::as_str).collect();
        let mut fields = indexmap::IndexMap::<&str, Field<'a>>::new();
        let properties = parts.iter().filter_map(|part| part["properties"].as_object()).flatten();
        for (name, schema) in properties.take(MAX_PARTS) {
            let shape = self.shape(schema, name, depth + 1);
            // A later part narrows an earlier one, unless it says nothing of the type.
            if shape != Shape::Any || !fields.contains_key(&**name) {
                let required = required.contains(&**name);
                fields.insert(name, Field { name, required, shape, schema });
            }
        }
        let mut others = parts.iter().map(|part| &part["additionalProperties"]);
        let others = others.find(|others| others.is_object() || **others == true);
        let others = others.map(|others| self.shape(others, "other", depth + 1));
        Record { fields: fields.into_values().collect(), others }
    }

    /// What `schema` refers to, and its name if it has one.
    fn target(&self, schema: &'a Json) -> Option<(Option<&'a str>, &'a Json)> {
        let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
        let name = pointer.rsplit_once('/').map(|(_, name)| name);
        Some((name, self.root.pointer(pointer)?))
    }

    /// A hash of `schema` and all that it refers to, which is the same in any tool that has it.
    fn content_of(&self, schema: &'a Json) -> u64 {
        let mut hasher = DefaultHasher::new();
        let mut followed = BTreeSet::new();
        let mut pending = vec![schema];
        while let Some(part) = pending.pop() {
            match part {
                Json::Object(keywords) => {
                    let own = keywords.iter().filter(|(keyword, value)| match &***keyword {
                        "$defs" | "$schema" => false,
                        "title" => !value.is_string(),
                        _ => true,
                    });
                    for (keyword, inner) in own {
                        keyword.hash(&mut hasher);
                        pending.push(inner);
                    }
                    0xff_u8.hash(&mut hasher);
                    let is_new = part["$ref"].as_str().is_some_and(|path| followed.insert(path));
                    pending.extend(self.target(part).filter(|_| is_new).map(|(_, target)| target));
                }
                Json::Array(items) => {
                    items.len().hash(&mut hasher);
                    pending.extend(items);
                }
                scalar => scalar.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    fn has_room(&mut self, depth: usize) -> bool {
        self.parts += 1;
        depth <= MAX_DEPTH && self.parts <= MAX_PARTS
    }
}

fn has_fields(schema: &Json) -> bool {
    let is_object = |part: &Json| part.get("properties").is_some() || part.get("$ref").is_some();
    schema["properties"].as_object().is_some_and(|fields| !fields.is_empty())
        || schema["allOf"].as_array().is_some_and(|all| all.len() > 1 && all.iter().any(is_object))
}

fn choices(schema: &Json) -> Option<&Vec<Json>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

/// The shapes as one, each once. With none, or with `Any` among them, that is `Any`.
pub(super) fn union<'a>(shapes: impl IntoIterator<Item = Shape<'a>>) -> Shape<'a> {
    let mut choices = Vec::new();
    for shape in shapes {
        for choice in if let Shape::Union(inner) = shape { inner } else { vec![shape] } {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
    }
    match choices.len() {
        _ if choices.is_empty() || choices.contains(&Shape::Any) => Shape::Any,
        1 => choices.remove(0),
        _ => Shape::Union(choices),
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
