//! Declarations of the tools, for a prompt. Names and descriptions may come from a stranger, so
//! each is written as an identifier that was checked, a string literal, or one line of a comment.

use serde_json::Value as Json;

use super::names::PYTHON_RESERVED;
use super::shape::{Field, Shape, fields};
use crate::{Language, Tool};

pub(crate) fn stubs(tools: &[Tool], language: Language) -> String {
    let named = tools
        .iter()
        .map(|tool| (tool.guest_name(language), tool.description(), fields(tool.schema())));
    match language {
        Language::Python => python(named),
        Language::JavaScript => typescript(named),
        Language::Shell => named
            .map(|(name, description, fields)| {
                format!(
                    "{}# arguments: {}\ntools {name} '{{...}}'\n",
                    comment("# ", description),
                    typescript_record(&fields)
                )
            })
            .collect(),
    }
}

fn python<'a>(tools: impl Iterator<Item = (String, &'a str, Vec<Field<'a>>)>) -> String {
    let mut blocking = String::new();
    let mut concurrent = String::new();
    for (name, description, fields) in tools {
        let spellable = |field: &&Field<'_>| {
            is_identifier(field.name) && !PYTHON_RESERVED.contains(&field.name)
        };
        let mut parameters: Vec<_> = fields
            .iter()
            .filter(spellable)
            .map(|field| {
                format!(
                    "{}: {}{}",
                    field.name,
                    python_type(&field.shape),
                    if field.required { "" } else { " = ..." }
                )
            })
            .collect();
        let all_spelled = parameters.len() == fields.len();
        if !parameters.is_empty() {
            parameters.insert(0, "*".into());
        }
        if !all_spelled {
            let taken = fields
                .iter()
                .map(|field| field.name)
                .filter(|name| name.starts_with("other"))
                .map(str::len)
                .max();
            parameters.push(format!(
                "**{:_<1$}: Any",
                "other",
                taken.map_or(0, |length| length + 1)
            ));
        }
        let signature = format!("def {name}({}) -> Any: ...\n", parameters.join(", "));
        blocking += &format!("\n{}", comment("# ", description));
        for field in
            fields.iter().filter(|field| !field.description.is_empty() || !spellable(field))
        {
            blocking +=
                &comment("#   ", &format!("{}: {}", property(field.name), field.description));
        }
        blocking += &signature;
        concurrent += &format!("    @staticmethod\n    async {signature}");
    }
    let concurrent = if concurrent.is_empty() { "    pass\n" } else { &concurrent };
    format!(
        "from typing import Any, Literal\n\nclass ToolError(Exception): ...\n{blocking}\nclass aio:\n{concurrent}"
    )
}

fn python_type(shape: &Shape<'_>) -> String {
    match shape {
        Shape::Any => "Any".into(),
        Shape::Scalar("string") => "str".into(),
        Shape::Scalar("integer") => "int".into(),
        Shape::Scalar("number") => "float".into(),
        Shape::Scalar("boolean") => "bool".into(),
        Shape::Scalar(_) => "None".into(),
        Shape::Literal(Json::Bool(value)) => {
            format!("Literal[{}]", if *value { "True" } else { "False" })
        }
        Shape::Literal(value) => format!("Literal[{}]", quoted(value)),
        Shape::List(item) => format!("list[{}]", python_type(item)),
        Shape::Record(_) => "dict[str, Any]".into(),
        Shape::Union(shapes) => shapes.iter().map(python_type).collect::<Vec<_>>().join(" | "),
    }
}

fn typescript<'a>(tools: impl Iterator<Item = (String, &'a str, Vec<Field<'a>>)>) -> String {
    let mut text =
        String::from("declare class ToolError extends Error {}\n\ndeclare const tools: {\n");
    for (name, description, fields) in tools {
        text += &comment("  // ", description);
        for field in fields.iter().filter(|field| !field.description.is_empty()) {
            text +=
                &comment("  //   ", &format!("{}: {}", property(field.name), field.description));
        }
        let optional = if fields.iter().any(|field| field.required) { "" } else { "?" };
        // As a property, since a method named `new` would declare a constructor.
        text += &format!(
            "  {name}: (args{optional}: {}) => Promise<any>;\n",
            typescript_record(&fields)
        );
    }
    text + "};\n"
}

fn typescript_record(fields: &[Field<'_>]) -> String {
    let field = |field: &Field<'_>| {
        format!(
            "{}{}: {}",
            property(field.name),
            if field.required { "" } else { "?" },
            typescript_type(&field.shape)
        )
    };
    match fields {
        [] => "Record<string, unknown>".into(),
        _ => format!("{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join("; ")),
    }
}

fn typescript_type(shape: &Shape<'_>) -> String {
    match shape {
        Shape::Any => "unknown".into(),
        Shape::Scalar("integer") => "number".into(),
        Shape::Scalar(name) => (*name).into(),
        Shape::Literal(value) => quoted(value),
        Shape::List(item) => format!("Array<{}>", typescript_type(item)),
        Shape::Record(fields) => typescript_record(fields),
        Shape::Union(shapes) => shapes.iter().map(typescript_type).collect::<Vec<_>>().join(" | "),
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn property(name: &str) -> String {
    if is_identifier(name) { name.into() } else { quoted(&name.into()) }
}

/// A literal that both languages read, on one line for both.
fn quoted(value: &Json) -> String {
    value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

fn comment(prefix: &str, text: &str) -> String {
    let lines =
        text.split(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')).map(str::trim);
    lines.filter(|line| !line.is_empty()).map(|line| format!("{prefix}{line}\n")).collect()
}
