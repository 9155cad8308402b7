//! Namespaces of tools, as each engine's guests meet them.

use std::time::Duration;

use runpen::{Config, EvalArgs, Language, Tool, ToolGroup, Value, Workspace};
use serde_json::json;

fn tool(name: &str, answer: &'static str) -> Tool {
    let schema =
        json!({"properties": {"query": {"type": "string", "description": "Invoice words."}}});
    Tool::new(name, "Finds things.", schema, move |_| async move { Ok(answer.into()) })
}

fn group(namespace: &str, tools: impl IntoIterator<Item = Tool>) -> ToolGroup {
    let group = ToolGroup::new(namespace);
    group.set(tools);
    group
}

/// All that a session's step says.
async fn said(workspace: &Workspace, language: Language, code: &str) -> String {
    let result = workspace.eval(language, EvalArgs::new(code).session("s")).await.unwrap();
    format!("{}{}", result.stdout_text(), result.stderr_text())
}

fn print_call(language: Language, path: &str) -> String {
    match language {
        Language::Python => format!("print(tools.{path}(query='invoices'))"),
        Language::JavaScript => format!("console.log(await tools.{path}({{query: 'invoices'}}))"),
        Language::Shell => format!("tools {path} '{{\"query\": \"invoices\"}}'"),
    }
}

#[tokio::test]
async fn every_engine_calls_searches_and_corrects_names() {
    for (mut config, language) in crate::each_engine() {
        let crm = group("crm", [tool("search", "from crm"), tool("get-customer", "ada")]);
        config.tool_groups = vec![crm.clone(), group("my-docs", [tool("search", "from docs")])];
        let workspace = config.workspace().unwrap();
        let check = async |code: &str, wanted: &str| {
            let said = said(&workspace, language, code).await;
            assert!(said.contains(wanted), "{:?} {code}: {said}", config.engines);
        };
        check(&print_call(language, "crm.search"), "from crm").await;
        check(&print_call(language, "my_docs.search"), "from docs").await;
        check(&print_call(language, "search"), "did you mean crm.search or my_docs.search?").await;
        check(&print_call(language, "crm.get_custmer"), "did you mean crm.get_customer?").await;
        check(&print_call(language, "search_tools"), "get_customer").await;
        if config.engines == ["monty"] {
            check(
                "try:\n    tools.crm.search(query=1)\nexcept ToolError:\n    print('caught')",
                "caught",
            )
            .await;
            continue;
        }
        let help = match language {
            Language::Shell => "tools crm.search --help",
            _ => "help(tools.crm.search)",
        };
        check(help, "query: Invoice words.").await;
        crm.set([tool("added", "it is new")]);
        check(&print_call(language, "crm.added"), "it is new").await;
        if language == Language::Python {
            check("from tools.my_docs import search as s; print(s())", "from docs").await;
            check("print(await tools.aio.my_docs.search())", "from docs").await;
            check("try: tools.crm.added(query=1)\nexcept ToolError: print('caught')", "caught")
                .await;
        }
        workspace.close().await;
    }
}

#[tokio::test]
async fn a_guest_waits_only_for_the_group_that_it_uses() {
    let [late, never, broken] = ["late", "never", "broken"].map(ToolGroup::new);
    broken.fail("no luck");
    let mut config = Config::default();
    config.tools.push(tool("own", "mine"));
    config.tool_groups = vec![late.clone(), never, broken];
    let workspace = config.workspace().unwrap();
    let arrive = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        late.set([tool("a", "came")]);
    };
    let code = "import tools; print(tools.own(), tools.late.a()); tools.broken.a()";
    let (said, ()) = tokio::join!(said(&workspace, Language::Python, code), arrive);
    assert!(
        said.starts_with("mine came\n") && said.contains("broken has no tools: no luck"),
        "{said}"
    );
}

#[test]
fn names_that_would_clash_all_stay_callable() {
    let inline = |name, tools: Vec<_>| {
        let group = ToolGroup::new(name).inline();
        group.set(tools);
        group
    };
    let first =
        inline("a", ["get-user", "get_user", "search", "__proto__"].map(|it| tool(it, "")).into());
    let second = inline("b", vec![tool("search", ""), tool("own", "")]);
    let builder = Workspace::builder().tool(tool("own", "")).tool_group(first).tool_group(second);
    assert_eq!(
        builder.build().unwrap().tool_catalog().paths(Language::Python),
        ["own", "get_user", "get_user_2", "a.search", "tool__proto__", "b.search", "b.own"]
    );
}

#[test]
fn search_puts_the_tool_that_was_meant_first() {
    let verbs = ["create", "list", "delete", "update", "get"];
    let nouns = ["invoice", "customer", "pullRequest", "repository", "category"];
    let tools = verbs.iter().flat_map(|verb| nouns.map(|noun| format!("{verb}_{noun}")));
    let builder = tools.fold(Workspace::builder(), |builder, name| {
        let schema = json!({"properties": {format!("{}_zipcode", &name[..2]): {}}});
        builder.tool(Tool::new(&name, format!("Does {name}."), schema, async |_| Ok(Value::Null)))
    });
    let catalog = builder.build().unwrap().tool_catalog();
    for (query, first) in [
        ("delete_invoice", "def delete_invoice("),
        ("listing repositories", "def list_repository("),
        ("Update a pull request", "def update_pullRequest("),
        ("categories de_zipcode", "def delete_category("),
        ("zzz", "No tool matches"),
        ("", "There are 25 tools"),
    ] {
        let found = catalog.search(query, Language::Python, 4000);
        assert!(found.starts_with(first), "{query}: {found}");
    }
}
