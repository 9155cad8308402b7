//! What a model is told about a workspace.

use bytesize::ByteSize;
use runtime_core::fs::Mode;
use runtime_core::{
    EvalArgs, Evaluator, GroupStatus, Language, Reach, ToolCatalog, Value, Workspace,
};

use super::cut::shorten;
use super::{Shared, language};
use crate::ENGINES;

/// Clients cut a description here, and older ones at half of it. The part about the workspace is
/// kept within that half by the bounds below.
const MAX_BYTES: usize = 4096;
const MAX_MOUNTS_BYTES: usize = 520;
const MAX_PACKAGES_BYTES: usize = 260;
const MAX_PATH_CHARS: usize = 100;
const MAX_UNREADY_BYTES: usize = 400;

/// Named first, if a host interpreter has them.
const POPULAR: &[&str] = &[
    "numpy",
    "pandas",
    "matplotlib",
    "scipy",
    "sympy",
    "scikit-learn",
    "polars",
    "pillow",
    "seaborn",
    "statsmodels",
    "pyarrow",
    "duckdb",
    "openpyxl",
    "pyyaml",
    "lxml",
    "beautifulsoup4",
    "pydantic",
    "networkx",
    "pytest",
    "torch",
];

pub(super) struct Description {
    pub(super) text: String,
    /// Whether it lacks the stub of some tool.
    pub(super) needs_search: bool,
}

pub(super) fn instructions(workspace: &Workspace) -> String {
    let languages: Vec<_> =
        language::present(workspace).map(|language| language::names_of(language)[0]).collect();
    let mut text = format!(
        "run_code runs code ({}) in a sandbox with no network. Use it to calculate, to transform \
         data and to work on files. Calls that give the same `session` build on each other.\n{}",
        languages.join(", "),
        files(workspace),
    );
    let catalog = workspace.tool_catalog();
    if catalog.tools().len() > 0 || !catalog.unready().is_empty() {
        let starting = catalog.unready().iter().filter(|(_, it)| *it == GroupStatus::Starting);
        let starting = starting.map(|(name, _)| format!("- tools.{name}\n"));
        text += &format!(
            "\nThe code can call these tools, so a job of many tool calls takes one run_code. Their \
             stubs are in its description, or else search_tools finds them.\n{}{}",
            catalog.outline(language::of_stubs(workspace, None), 600),
            within(starting, "\n", MAX_UNREADY_BYTES),
        );
    }
    text
}

pub(super) async fn run_code(agent: &Shared, catalog: &ToolCatalog) -> Description {
    let Shared { workspace, options, .. } = agent;
    let limits = workspace.limits();
    let mut text = String::from(
        "Runs code in a sandbox, and returns its output and the value of its last expression. \
         There is no network, and nothing can be installed.\n\nLanguages:\n",
    );
    for evaluator in language::present(workspace).filter_map(|it| workspace.evaluator_of(it)) {
        let names = language::names_of(evaluator.language()).join(", ");
        let memory = ByteSize(limits.memory_for(evaluator.reach()));
        text += &format!("- {names} ({memory} of memory): {}\n", about(agent, evaluator).await);
    }
    text += &format!(
        "\n{}\n\nA call may take {}. Long output is cut, and kept in a file that the result names. \
         Without `session` each call starts fresh; a session lasts until it is idle for {}. \
         PNG and JPEG files that the code writes are shown to you, as is an image in its value.\n",
        files(workspace),
        humantime::format_duration(limits.timeout),
        humantime::format_duration(options.session_idle),
    );
    if catalog.tools().len() == 0 && catalog.unready().is_empty() {
        return Description { text, needs_search: false };
    }

    let shown = language::of_stubs(workspace, options.language);
    text += "\nTools for the code. A failure raises ToolError. A result is a plain value; an untyped one may be a list of parts, its only part, or null.\n";
    text.extend(language::present(workspace).map(|it| format!("{}\n", how_to_call(it))));
    let unready = catalog.unready().iter().map(|(namespace, status)| match status {
        GroupStatus::Failed(reason) => format!("tools.{namespace} is unavailable: {reason}.\n"),
        _ => format!("tools.{namespace} is still starting: find its tools with search_tools.\n"),
    });
    text += &within(unready, "\n", MAX_UNREADY_BYTES);
    let is_starting = catalog.unready().iter().any(|(_, status)| *status == GroupStatus::Starting);

    let remarks = catalog.remarks();
    if let Some(stubs) = stubs(catalog, shown, MAX_BYTES.saturating_sub(text.len() + remarks.len()))
    {
        return Description { text: text + &remarks + &stubs, needs_search: is_starting };
    }
    text += &format!(
        "The stubs of these {} tools do not fit here. Before you call one, read its stub with \
         search_tools, which code can call too: `tools.search_tools(query=\"...\")`.\n",
        catalog.tools().len()
    );
    text += &catalog.outline(shown, MAX_BYTES.saturating_sub(text.len()));
    Description { text, needs_search: true }
}

pub(super) fn how_to_call(language: Language) -> &'static str {
    match language {
        Language::Python => {
            "Python: `import tools`, then `tools.NAME(arg=1)` or `tools.NAMESPACE.NAME(arg=1)`. \
             `await tools.aio.NAME(...)` runs concurrently."
        }
        Language::JavaScript => {
            "JavaScript: `await tools.NAME({arg: 1})`, or `tools.NAMESPACE.NAME`. An integer beyond 2**53 must be, and arrives as, a BigInt."
        }
        Language::Shell => {
            "Shell: `tools NAME '{\"arg\": 1}'`, or `tools NAMESPACE.NAME`, prints JSON."
        }
    }
}

/// All the stubs in a fence, if they fit.
fn stubs(catalog: &ToolCatalog, language: Language, room: usize) -> Option<String> {
    /// No stub is shorter.
    const MIN_STUB_BYTES: usize = 16;
    match catalog.tools().len() {
        0 => return Some(String::new()),
        count if count * MIN_STUB_BYTES > room => return None,
        _ => {}
    }
    let stubs = catalog.stubs(language);
    let mut fence = String::from("```");
    while stubs.contains(&fence) && fence.len() < room {
        fence.push('`');
    }
    let name = match language {
        Language::JavaScript => "typescript",
        _ => language::names_of(language)[0],
    };
    Some(format!("{fence}{name}\n{stubs}{fence}")).filter(|fenced| fenced.len() <= room)
}

fn files(workspace: &Workspace) -> String {
    let path =
        |path: &std::path::Path| shorten(&path.to_string_lossy(), MAX_PATH_CHARS).into_owned();
    let mounts = workspace.mounts().iter().map(|point| {
        let mode = match point.mode {
            Mode::ReadWrite => "read-write",
            Mode::Overlay => "overlay: writable, and the changes wait for the user to apply them",
            _ => "read-only",
        };
        format!("- {}: {mode}\n", path(&point.path))
    });
    format!(
        "Files (the working directory is {}):\n{}- /tmp: scratch, shared by a session's languages",
        path(workspace.cwd()),
        within(mounts, "\n", MAX_MOUNTS_BYTES)
    )
}

async fn about(agent: &Shared, evaluator: &dyn Evaluator) -> String {
    let key = (evaluator.name(), evaluator.language());
    let engine = ENGINES.iter().find(|engine| (engine.name, engine.language) == key);
    let about = engine.map_or(evaluator.name(), |engine| engine.for_model);
    if (evaluator.language(), evaluator.reach()) != (Language::Python, Reach::Host) {
        return about.into();
    }
    match &agent.packages.get_or_init(|| installed_packages(evaluator)).await[..] {
        [] => about.into(),
        names => {
            let names = names.iter().map(|name| format!("{name}, "));
            format!(
                "{about} Packages: {}",
                within(names, "", MAX_PACKAGES_BYTES).trim_end_matches(", ")
            )
        }
    }
}

async fn installed_packages(python: &dyn Evaluator) -> Vec<String> {
    let listed = python.eval(EvalArgs::new(include_str!("packages.py"))).await;
    let listed = listed.ok().and_then(|result| result.value).unwrap_or_default();
    let names = listed.as_list().unwrap_or_default().iter().filter_map(Value::as_str);
    let mut names: Vec<_> = names.map(String::from).collect();
    names.sort_by_key(|name| POPULAR.iter().position(|known| known == name).unwrap_or(usize::MAX));
    names
}

/// As many of `items` as fit, then a count of the others and `end`.
fn within(mut items: impl Iterator<Item = String>, end: &str, max_bytes: usize) -> String {
    let mut text = String::new();
    while let Some(item) = items.next() {
        if text.len() + item.len() > max_bytes {
            return format!("{text}and {} more{end}", items.count() + 1);
        }
        text += &item;
    }
    text
}
