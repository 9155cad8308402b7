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
            "# Finds a user.\ndef get_user(*, id: int, tags: list[Literal[\"a\"] | None] = ...) -> Any: ...\n",
        ),
        (
            Language::JavaScript,
            "  get_user: (args: { id: number; tags?: Array<\"a\" | null> }) => Promise<any>;\n",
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
