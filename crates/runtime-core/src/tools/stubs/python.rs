//! Stubs as a `.pyi` file.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::shape::{Body, Definition, Field, Record, Shape, union};
use super::{Declarations, Signature, is_identifier, lines, property, quoted};
use crate::tools::names::PYTHON_KEYWORDS;

pub(super) fn file(declarations: &Declarations<'_>) -> String {
    let writer = Writer::new(declarations);
    let own = format!(
        "class ToolError({}): ...\naio: {}  #: the same tools, as coroutines\n",
        writer.builtin("Exception"),
        writer.typing("Any")
    );
    let body = writer.body();
    let Imports { modules, names } = writer.imports.into_inner();
    let mut imports: String = modules.iter().map(|module| format!("import {module}\n")).collect();
    if !names.is_empty() {
        imports += &format!("from typing import {}\n", Vec::from_iter(names).join(", "));
    }
    format!("{imports}{own}{body}")
}

pub(super) fn excerpt(declarations: &Declarations<'_>) -> String {
    Writer::new(declarations).body()
}

struct Writer<'d> {
    declarations: &'d Declarations<'d>,
    /// The names of tools and fields, which hide Python's own: a tool may be called `list`.
    hiding: HashSet<&'d str>,
    imports: RefCell<Imports>,
}

#[derive(Default)]
struct Imports {
    modules: BTreeSet<&'static str>,
    /// From `typing`.
    names: BTreeSet<&'static str>,
}

impl<'d> Writer<'d> {
    fn new(declarations: &'d Declarations<'d>) -> Self {
        let mut hiding = HashSet::new();
        for (namespace, tools) in &declarations.namespaces {
            hiding.extend(tools.iter().map(|tool| &*tool.name).chain(namespace.as_deref()));
        }
        for definition in &declarations.types.definitions {
            if let Body::Record(record) = &definition.body {
                hiding.extend(record.fields.iter().map(|field| field.name));
            }
        }
        Self { declarations, hiding, imports: RefCell::default() }
    }

    fn body(&self) -> String {
        let definitions = self.declarations.types.definitions.iter();
        let mut text: String = definitions.map(|definition| self.definition(definition)).collect();
        for (namespace, tools) in &self.declarations.namespaces {
            let Some(namespace) = namespace else {
                text.extend(tools.iter().map(|tool| self.function(tool, "")));
                continue;
            };
            text += &format!("class {namespace}:\n");
            for tool in tools {
                text += &format!("    @{}\n", self.builtin("staticmethod"));
                text += &self.function(tool, "    ");
            }
        }
        text
    }

    fn definition(&self, Definition { name, body, .. }: &Definition<'_>) -> String {
        let fields = match body {
            Body::Record(record) => &record.fields,
            Body::Alias(shape) => {
                return format!("{name}: {} = {}\n", self.typing("TypeAlias"), self.shape(shape));
            }
        };
        let as_class = !fields.is_empty() && fields.iter().all(|field| is_spellable(field.name));
        let line = |field: &Field<'_>| {
            let mut shape = self.shape(&field.shape);
            if !field.required {
                shape = format!("{}[{shape}]", self.typing("NotRequired"));
            }
            // After a plain `#`, a remark that starts with `type:` would be read as a type.
            let remarks = Some(field.remarks(true)).filter(|remarks| !remarks.is_empty());
            let comment = remarks.map_or(String::new(), |remarks| format!("  #: {remarks}"));
            match as_class {
                true => format!("    {}: {shape}{comment}\n", field.name),
                false => format!("    {}: {shape},{comment}\n", quoted(&field.name.into())),
            }
        };
        let fields: String = fields.iter().map(line).collect();
        let base = self.typing("TypedDict");
        match as_class {
            true => format!("class {name}({base}):\n{fields}"),
            false => format!("{name} = {base}(\"{name}\", {{\n{fields}}})\n"),
        }
    }

    fn function(&self, tool: &Signature<'_>, indent: &str) -> String {
        let Record { fields, others } = merge(&tool.forms);
        let mut parameters = Vec::new();
        let mut documentation: Vec<String> = lines(tool.description).map(String::from).collect();
        for field in &fields {
            let default = field.default().and_then(|value| self.default(value, &field.shape));
            let remarks = field.remarks(default.is_none() || !is_spellable(field.name));
            let shape = self.shape(&field.shape);
            if !is_spellable(field.name) {
                let need = if field.required { "required" } else { "optional" };
                let name = quoted(&field.name.into());
                documentation.push(format!("**{{{name}: {shape}}}, {need}. {remarks}"));
                continue;
            }
            parameters.push(match field.required {
                true => format!("{}: {shape}", field.name),
                false => {
                    format!("{}: {shape} = {}", field.name, default.as_deref().unwrap_or("..."))
                }
            });
            if !remarks.is_empty() {
                documentation.push(format!("{}: {remarks}", field.name));
            }
        }
        let has_unspellable = parameters.len() < fields.len();
        if !parameters.is_empty() {
            parameters.insert(0, "*".into());
        }
        if let Some(others) = has_unspellable.then_some(Shape::Any).or(others) {
            let mut name = String::from("other");
            while fields.iter().any(|field| field.name == name) {
                name.push('_');
            }
            parameters.push(format!("**{name}: {}", self.shape(&others)));
        }
        if tool.forms.len() > 1 {
            let forms: Vec<_> = tool.forms.iter().map(|form| self.form(form)).collect();
            documentation.push(format!("Give one of: {}.", forms.join(" or ")));
        }
        let body = match documentation.is_empty() {
            true => " ...".into(),
            false => format!("\n{indent}    {}", docstring(&documentation, indent)),
        };
        let result = self.shape(&tool.result);
        format!("{indent}def {}({}) -> {result}:{body}\n", tool.name, parameters.join(", "))
    }

    /// Such as `(kind="circle", radius, [colour])`.
    fn form(&self, form: &Record<'_>) -> String {
        let argument = |field: &Field<'_>| {
            let text = match field.shape {
                Shape::Literal(value) => format!("{}={}", property(field.name), literal(value)),
                _ => property(field.name),
            };
            if field.required { text } else { format!("[{text}]") }
        };
        format!("({})", form.fields.iter().map(argument).collect::<Vec<_>>().join(", "))
    }

    fn shape(&self, shape: &Shape<'_>) -> String {
        match shape {
            Shape::Any => self.typing("Any"),
            Shape::Scalar("string") => self.builtin("str"),
            Shape::Scalar("integer") => self.builtin("int"),
            Shape::Scalar("number") => self.builtin("float"),
            Shape::Scalar("boolean") => self.builtin("bool"),
            Shape::Scalar(_) => "None".into(),
            Shape::Literal(value) => format!("{}[{}]", self.typing("Literal"), literal(value)),
            Shape::List(item) => format!("{}[{}]", self.builtin("list"), self.shape(item)),
            // A tuple arrives as a list, and can be sent as either.
            Shape::Tuple(items) => {
                let each: Vec<_> = items.iter().map(|item| self.shape(item)).collect();
                let list = self.shape(&Shape::List(Box::new(union(items.clone()))));
                format!("{}[{}] | {list}", self.builtin("tuple"), each.join(", "))
            }
            Shape::Map(item) => {
                format!("{}[{}, {}]", self.builtin("dict"), self.builtin("str"), self.shape(item))
            }
            Shape::Union(choices) => {
                let mut values = Vec::new();
                let mut others = Vec::new();
                for choice in choices {
                    match choice {
                        Shape::Literal(value) => values.push(literal(value)),
                        _ => others.push(self.shape(choice)),
                    }
                }
                if !values.is_empty() {
                    others.insert(0, format!("{}[{}]", self.typing("Literal"), values.join(", ")));
                }
                others.join(" | ")
            }
            Shape::Named(index) => self.declarations.types.definitions[*index].name.clone(),
        }
    }

    /// `value` as a parameter's default, if it is a scalar that its type allows.
    fn default(&self, value: &Json, shape: &Shape<'_>) -> Option<String> {
        let fits = match (shape, value) {
            (Shape::Union(choices), _) => {
                return choices.iter().find_map(|it| self.default(value, it));
            }
            (Shape::Named(index), _) => match &self.declarations.types.definitions[*index].body {
                Body::Alias(shape @ (Shape::Scalar(_) | Shape::Literal(_))) => {
                    return self.default(value, shape);
                }
                Body::Alias(Shape::Union(choices)) => choices.contains(&Shape::Literal(value)),
                _ => false,
            },
            (Shape::Literal(allowed), _) => *allowed == value,
            (Shape::Scalar("integer"), Json::Number(number)) => !number.is_f64(),
            (Shape::Scalar("number"), Json::Number(_))
            | (Shape::Scalar("string"), Json::String(_))
            | (Shape::Scalar("boolean"), Json::Bool(_))
            | (Shape::Scalar("null"), Json::Null) => true,
            _ => false,
        };
        fits.then(|| literal(value))
    }

    fn builtin(&self, name: &'static str) -> String {
        if self.hiding.contains(name) { self.qualified("builtins", name) } else { name.into() }
    }

    fn typing(&self, name: &'static str) -> String {
        if self.hiding.contains(name) {
            return self.qualified("typing", name);
        }
        self.imports.borrow_mut().names.insert(name);
        name.into()
    }

    fn qualified(&self, module: &'static str, name: &str) -> String {
        self.imports.borrow_mut().modules.insert(module);
        format!("{module}.{name}")
    }
}

/// One list of parameters that allows each of `forms`.
fn merge<'a>(forms: &[Record<'a>]) -> Record<'a> {
    let mut merged = IndexMap::<&str, (Field<'a>, usize)>::new();
    for field in forms.iter().flat_map(|form| &form.fields) {
        let (known, required_in) = merged.entry(field.name).or_insert_with(|| (field.clone(), 0));
        known.shape = union([known.shape.clone(), field.shape.clone()]);
        *required_in += usize::from(field.required);
    }
    let settle = |(field, required_in)| Field { required: required_in == forms.len(), ..field };
    let others = forms.iter().find_map(|form| form.others.clone());
    Record { fields: merged.into_values().map(settle).collect(), others }
}

/// Type checkers take a name that starts with two underscores for a private one.
fn is_spellable(name: &str) -> bool {
    is_identifier(name) && !PYTHON_KEYWORDS.contains(&name) && !name.starts_with("__")
}

fn literal(value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(true) => "True".into(),
        Json::Bool(false) => "False".into(),
        _ => quoted(value),
    }
}

fn docstring(lines: &[String], indent: &str) -> String {
    let text = lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>();
    let text = text.join(&format!("\n{indent}    "));
    let text = text.replace('\\', r"\\").replace(r#"""""#, r#"\"\"\""#);
    let gap = if text.ends_with('"') { " " } else { "" };
    format!(r#""""{text}{gap}""""#)
}
