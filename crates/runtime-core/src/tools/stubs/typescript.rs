//! Stubs as a `.d.ts` file, and as a shell's commands, whose JSON is shown in the same way.

use super::shape::{Body, Field, Record, Shape, Types};
use super::{Declarations, Signature, lines, property, quoted};

pub(super) fn tools(declarations: &Declarations<'_>) -> String {
    // In a namespace, since a type may have the name of a global one, such as `Node`.
    let writer = Writer { types: &declarations.types, prefix: "tools." };
    let mut text: String = writer.definitions().map(|line| format!("  {line}\n")).collect();
    if !text.is_empty() {
        text = format!("declare namespace tools {{\n{text}}}\n");
    }
    text += "declare const tools: {\n";
    for (namespace, tools) in &declarations.namespaces {
        let indent = if namespace.is_some() { "    " } else { "  " };
        text.extend(namespace.iter().map(|namespace| format!("  {namespace}: {{\n")));
        for tool in tools {
            // A comment can be an instruction to the compiler.
            let comment = |line: String| format!("{indent}// {}\n", line.replace("@ts-", "@ ts-"));
            text.extend(documentation(tool).map(comment));
            let is_optional = |form: &Record<'_>| form.fields.iter().all(|field| !field.required);
            let optional = if tool.forms.iter().any(is_optional) { "?" } else { "" };
            // As a property, since a method named `new` would declare a constructor.
            text += &format!(
                "{indent}{}: (args{optional}: {}) => Promise<{}>;\n",
                tool.name,
                writer.arguments(tool),
                writer.shape(&tool.result)
            );
        }
        text.extend(namespace.iter().map(|_| "  };\n"));
    }
    text + "};\n"
}

pub(super) fn commands(declarations: &Declarations<'_>) -> String {
    let writer = Writer { types: &declarations.types, prefix: "" };
    let mut text: String = writer.definitions().map(|line| format!("# {line}\n")).collect();
    for (namespace, tools) in &declarations.namespaces {
        let namespace = namespace.as_ref().map_or(String::new(), |name| format!("{name}."));
        for tool in tools {
            text.extend(documentation(tool).map(|line| format!("# {line}\n")));
            text += &format!("# arguments: {}\n", writer.arguments(tool));
            if tool.result != Shape::Any {
                text += &format!("# prints: {}\n", writer.shape(&tool.result));
            }
            text += &format!("tools {namespace}{} '{{...}}'\n", tool.name);
        }
    }
    text
}

/// The lines about a tool and its arguments.
fn documentation(tool: &Signature<'_>) -> impl Iterator<Item = String> {
    let remarks = tool.forms.iter().flat_map(|form| &form.fields).filter_map(|field| {
        let remarks = field.remarks(true);
        (!remarks.is_empty()).then(|| format!("  {}: {remarks}", property(field.name)))
    });
    lines(tool.description).map(String::from).chain(indexmap::IndexSet::<_>::from_iter(remarks))
}

struct Writer<'d> {
    types: &'d Types<'d>,
    /// What goes before the name of a type.
    prefix: &'static str,
}

impl Writer<'_> {
    /// Those that need a name. The others are written where they are used.
    fn definitions(&self) -> impl Iterator<Item = String> {
        let named = self.types.definitions.iter().filter(|definition| definition.is_referenced);
        named.map(|definition| {
            format!("type {} = {};", definition.name, self.body(&definition.body))
        })
    }

    fn arguments(&self, tool: &Signature<'_>) -> String {
        let forms = tool.forms.iter().map(|form| self.record(form, false));
        forms.collect::<Vec<_>>().join(" | ")
    }

    fn body(&self, body: &Body<'_>) -> String {
        match body {
            Body::Record(record) => self.record(record, true),
            Body::Alias(shape) => self.shape(shape),
        }
    }

    fn record(&self, record: &Record<'_>, with_remarks: bool) -> String {
        if record.fields.is_empty() {
            return self.shape(&Shape::Map(Box::new(record.others.clone().unwrap_or(Shape::Any))));
        }
        let member = |field: &Field<'_>| {
            let optional = if field.required { "" } else { "?" };
            let text = format!("{}{optional}: {}", property(field.name), self.shape(&field.shape));
            match field.remarks(true).replace("*/", "* /").replace("@ts-", "@ ts-") {
                remarks if with_remarks && !remarks.is_empty() => format!("{text} /* {remarks} */"),
                _ => text,
            }
        };
        // An index signature must allow the named fields too.
        let others = record.others.iter().map(|_| "[key: string]: any".into());
        let members: Vec<_> = record.fields.iter().map(member).chain(others).collect();
        format!("{{ {} }}", members.join("; "))
    }

    fn shape(&self, shape: &Shape<'_>) -> String {
        let each = |shapes: &[Shape<'_>], between| {
            shapes.iter().map(|shape| self.shape(shape)).collect::<Vec<_>>().join(between)
        };
        match shape {
            Shape::Any => "any".into(),
            Shape::Scalar("integer") => "number".into(),
            Shape::Scalar(name) => (*name).into(),
            Shape::Literal(value) => quoted(value),
            Shape::List(item) => format!("Array<{}>", self.shape(item)),
            Shape::Tuple(items) => format!("[{}]", each(items, ", ")),
            // `Record` could not hold the type that it is in.
            Shape::Map(item) => format!("{{ [key: string]: {} }}", self.shape(item)),
            Shape::Union(choices) => each(choices, " | "),
            Shape::Named(index) => match &self.types.definitions[*index] {
                named if named.is_referenced => format!("{}{}", self.prefix, named.name),
                inline => self.body(&inline.body),
            },
        }
    }
}
