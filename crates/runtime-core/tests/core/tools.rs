//! Registering tools.

use runtime_core::{Language, Tool, Value, Workspace};
use serde_json::json;

fn tool(name: &str, schema: serde_json::Value) -> Tool {
    Tool::new(name, "Finds a user.", schema, async |_| Ok(Value::Null))
}

#[test]
fn names_that_a_guest_would_spell_alike_clash() {
    for names in [["get-user", "get_user"], ["class", "class_"], ["then", "then_"], ["a", "a"]] {
        let builder = names
            .iter()
            .fold(Workspace::builder(), |builder, name| builder.tool(tool(name, json!({}))));
        let error = builder.build().err().unwrap().to_string();
        assert!(error.contains("clash") && error.contains(names[0]), "{error}");
    }
}

#[test]
fn stubs_follow_the_schema() {
    let schema = json!({
        "properties": {"id": {"type": "integer"}, "tags": {"type": "array", "items": {"$ref": "#/$defs/tag"}}},
        "required": ["id"],
        "$defs": {"tag": {"enum": ["a", null]}},
    });
    let workspace = Workspace::builder().tool(tool("get-user", schema)).build().unwrap();
    for (language, wanted) in [
        (
            Language::Python,
            "Tag: TypeAlias = Literal[\"a\"] | None\n\
             def get_user(*, id: int, tags: list[Tag] = ...) -> Any:\n    \"\"\"Finds a user.\"\"\"\n",
        ),
        (
            Language::JavaScript,
            "  get_user: (args: { id: number; tags?: Array<tools.Tag> }) => Promise<any>;\n",
        ),
    ] {
        assert!(
            workspace.tool_stubs(language).contains(wanted),
            "{}",
            workspace.tool_stubs(language)
        );
    }
}

#[test]
fn a_schema_that_refers_to_itself_gives_a_small_stub() {
    let properties: serde_json::Map<_, _> =
        (0..50).map(|n| (format!("p{n}"), json!({"$ref": "#"}))).collect();
    let workspace =
        Workspace::builder().tool(tool("t", json!({"properties": properties}))).build().unwrap();
    assert!(workspace.tool_stubs(Language::JavaScript).len() < 100_000);
}

#[test]
fn stubs_type_references_unions_defaults_and_results() {
    let tree = json!({"title": "Node", "type": "object", "required": ["next"], "properties": {
        "next": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]},
    }});
    let form = |kind, name: &str| json!({"properties": {"kind": {"const": kind}, name: {"type": "number"}}, "required": ["kind", name]});
    let schema = json!({
        "properties": {"limit": {"type": "integer", "default": 3}, "from": {"$ref": "#/$defs/Loop"}},
        "oneOf": [form("circle", "radius"), form("square", "side")],
        "$defs": {"Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}, {"type": "string"}]}},
    });
    let result =
        json!({"type": "array", "items": {"$ref": "#/$defs/Node"}, "$defs": {"Node": tree}});
    let tools =
        ["list", "other"].map(|name| tool(name, schema.clone()).with_output_schema(result.clone()));
    let workspace =
        tools.into_iter().fold(Workspace::builder(), |it, tool| it.tool(tool)).build().unwrap();
    let python = workspace.tool_stubs(Language::Python);
    for (wanted, count) in [
        ("class Node(TypedDict):\n    next: Node | None\n", 1),
        ("Loop: TypeAlias = Any\n", 1),
        (
            "(*, limit: int = 3, kind: Literal[\"circle\", \"square\"], radius: float = ..., side: float = ..., **other: Any) -> builtins.list[Node]:",
            2,
        ),
        ("kind=\"square\", side)", 2),
    ] {
        assert_eq!(python.matches(wanted).count(), count, "{wanted}\n{python}");
    }
    let typescript = workspace.tool_stubs(Language::JavaScript);
    for wanted in
        ["type Node = { next: tools.Node | null };", "kind: \"circle\"; radius: number } | {"]
    {
        assert!(typescript.contains(wanted), "{wanted}\n{typescript}");
    }
}
