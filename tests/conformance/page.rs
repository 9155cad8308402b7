//! `docs/engines.md`, made from the results of a whole run.

use runpen::{ENGINES, EngineInfo, Language};
use runtime_conformance::Report;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/engines.md");

/// Rewrites the page if asked to, and says whether it is now what `report` gives.
pub(crate) fn keep_current(report: &Report) -> bool {
    let page = render(report);
    if std::env::var_os("RUNPEN_WRITE_PAGE").is_some() {
        std::fs::write(PATH, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(PATH).is_ok_and(|kept| kept == page);
    if !is_current {
        println!("FAILED: docs/engines.md is stale: run `cargo xtask test-engines --write-page`");
    }
    is_current
}

fn render(report: &Report) -> String {
    let gaps = |language| format!("### {language:?}\n\n{}", report.gaps(language));
    format!(
        include_str!("page.md"),
        capabilities = ENGINES.iter().map(capabilities).collect::<String>(),
        areas = report.table(),
        gaps = Language::ALL.map(gaps).join("\n").trim_end(),
    )
}

fn capabilities(engine: &EngineInfo) -> String {
    let can = engine.runtime().unwrap().capabilities();
    let cells = [can.modules, can.switches, can.threads, can.processes];
    let cells = cells.map(|has| if has { "yes" } else { "no" }).join(" | ");
    format!("| `{}` | {} | {} | {cells} |\n", engine.name, engine.language, engine.reach.name())
}
