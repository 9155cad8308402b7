//! A stranger's names and descriptions stay text in the stubs.

use runpen::{EvalArgs, Language, RunArgs, Tool, Value};
use serde_json::json;

const HOSTILE: &str = "x\"\"\"\n'''*/ `${print(1)}` \\\rprint(1)\u{2028}print(1)\0\n}; print(1); #";

#[tokio::test]
async fn hostile_text_adds_nothing_to_a_stub() {
    let schema = json!({"properties": {HOSTILE: {"enum": [HOSTILE], "description": HOSTILE}, "from": {}, "other": {"const": HOSTILE}}});
    let workspace = runpen::builder()
        .tool(Tool::new(HOSTILE, HOSTILE, schema, async |_| Ok(Value::Null)))
        .build()
        .unwrap();

    let kinds = "import ast\ncompile(stub, 'tools.pyi', 'exec')\n' '.join(type(node).__name__ for node in ast.parse(stub).body)";
    let parsed = workspace
        .eval(
            Language::Python,
            EvalArgs::new(kinds).input("stub", workspace.tool_stubs(Language::Python)),
        )
        .await;
    assert_eq!(parsed.unwrap().value, Some("ImportFrom ClassDef AnnAssign FunctionDef".into()));

    // Declarations alone compile to nothing, so anything that escaped would run or fail to parse.
    if workspace.runtime_for_language(Language::JavaScript).is_some() {
        let stub = RunArgs::code(workspace.tool_stubs(Language::JavaScript))
            .dialect(runpen::Dialect::TypeScript);
        let result = workspace.run(Language::JavaScript, stub).await.unwrap();
        assert!(result.success() && result.stdout.is_empty(), "{}", result.stderr_text());
    }
}
