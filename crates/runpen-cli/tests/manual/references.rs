//! What the manual points at exists.

use std::collections::HashMap;
use std::path::Path;

use crate::{files, pages, root, text_of};

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let mut links = 0;
    for (page, text) in pages() {
        let prose: String = text.split("\n```").step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let own = root().join(&page);
            let path = if file.is_empty() { own } else { own.with_file_name(file) };
            let there =
                std::fs::read_to_string(path).unwrap_or_else(|_| panic!("{page}: {target}"));
            let mut anchors = there.lines().filter(|line| line.starts_with('#')).map(anchor_of);
            assert!(anchor.is_empty() || anchors.any(|it| it == anchor), "{page}: {target}");
            links += 1;
        }
    }
    assert!(links > 0);
}

fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

/// In a table whose last column is `Test`, each row names functions or conformance cases.
#[test]
fn every_promise_names_a_test_that_exists() {
    let (code, cases) = (text_of(&["crates", "tests"]), files("tests/cases".as_ref()));
    let exists = |name: &str| match name.strip_suffix("/*") {
        Some(area) => root().join("tests/cases").join(area).is_dir(),
        None if name.contains('/') => {
            cases.iter().any(|it| it.with_extension("").ends_with(Path::new(name)))
        }
        None => code.contains(&format!("fn {name}(")),
    };
    let mut promises: HashMap<String, usize> = HashMap::new();
    for (page, text) in pages() {
        for table in text.split("| Test |\n").skip(1) {
            for row in table.lines().skip(1).take_while(|line| line.starts_with('|')) {
                let names: Vec<_> =
                    row.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect();
                assert!(
                    !names.is_empty() && names.iter().all(|name| exists(name)),
                    "{page}: {row}"
                );
                *promises.entry(page.clone()).or_default() += 1;
            }
        }
    }
    assert!(promises.contains_key("docs/security.md"));
}
