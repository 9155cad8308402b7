//! The results, as tables.

use std::collections::BTreeSet;
use std::fmt;

use runtime_core::{Language, LanguageRuntime};

#[derive(Debug)]
pub(crate) enum Verdict {
    Passed,
    Gap(String),
    Failed(String),
}

/// The results of a run. It displays as the gaps, the failures and a Markdown table.
#[derive(Debug, Default)]
pub struct Report {
    rows: Vec<Row>,
}

#[derive(Debug)]
struct Row {
    engine: String,
    language: Language,
    case: String,
    verdict: Verdict,
}

impl Row {
    fn label(&self) -> String {
        format!("{} ({})", self.engine, self.language)
    }

    fn area(&self) -> &str {
        self.case.split('/').next().unwrap_or_default()
    }
}

impl Report {
    pub(crate) fn add(&mut self, runtime: &dyn LanguageRuntime, case: &str, verdict: Verdict) {
        let engine = runtime.name().into();
        let language = runtime.language();
        self.rows.push(Row { engine, language, case: case.into(), verdict });
    }

    /// Whether some case ran, and every one passed or is a listed gap.
    pub fn passed(&self) -> bool {
        !self.rows.is_empty() && self.count(|verdict| matches!(verdict, Verdict::Failed(_))) == 0
    }

    /// Cases passed out of cases run, for each engine and area, as a Markdown table.
    pub fn table(&self) -> String {
        let areas: BTreeSet<_> = self.rows.iter().map(Row::area).collect();
        let line = |rows: &[Row]| {
            let cell = |area: &&str| {
                let run = || rows.iter().filter(|row| row.area() == *area);
                let passed = run().filter(|row| matches!(row.verdict, Verdict::Passed)).count();
                match run().count() {
                    0 => "-".into(),
                    count => format!("{passed}/{count}"),
                }
            };
            [rows[0].label()].into_iter().chain(areas.iter().map(cell)).collect()
        };
        let head = ["engine"].iter().chain(&areas).map(ToString::to_string).collect();
        markdown(head, self.engines().map(line).collect(), true)
    }

    /// Each case of `language` that some engine has a gap in, by engine, as a Markdown table.
    pub fn gaps(&self, language: Language) -> String {
        let engines: Vec<_> = self.engines().filter(|rows| rows[0].language == language).collect();
        let all = engines.iter().copied().flatten();
        let gaps = all.filter(|row| matches!(row.verdict, Verdict::Gap(_)));
        let cases: BTreeSet<_> = gaps.map(|row| &row.case).collect();
        let line = |case: &String| {
            let cell = |rows: &&[Row]| match rows.iter().find(|row| row.case == *case) {
                None => "-".into(),
                Some(Row { verdict: Verdict::Passed, .. }) => "yes".into(),
                Some(Row { verdict: Verdict::Gap(reason), .. }) => reason.replace('_', "\\_"),
                Some(Row { verdict: Verdict::Failed(_), .. }) => "FAILED".into(),
            };
            [format!("`{case}`")].into_iter().chain(engines.iter().map(cell)).collect()
        };
        let names = engines.iter().map(|rows| format!("`{}`", rows[0].engine));
        let head = ["case".into()].into_iter().chain(names).collect();
        markdown(head, cases.into_iter().map(line).collect(), false)
    }

    fn engines(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| (&a.engine, a.language) == (&b.engine, b.language))
    }

    fn count(&self, wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.rows.iter().filter(|row| wanted(&row.verdict)).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return writeln!(f, "FAILED: no engine was tested");
        }
        for row @ Row { case, verdict, .. } in &self.rows {
            let engine = row.label();
            match verdict {
                Verdict::Passed => {}
                Verdict::Gap(reason) => writeln!(f, "known gap of {engine}: {case}: {reason}")?,
                Verdict::Failed(failure) => {
                    writeln!(f, "\nFAILED on {engine}: {case}: {failure}\n")?
                }
            }
        }
        let passed = self.count(|verdict| matches!(verdict, Verdict::Passed));
        let failed = self.count(|verdict| matches!(verdict, Verdict::Failed(_)));
        writeln!(f, "\n{}\nconformance: {passed} passed, {failed} failed", self.table())
    }
}

/// With `aligned` it also reads well in a terminal.
fn markdown(head: Vec<String>, body: Vec<Vec<String>>, aligned: bool) -> String {
    let rule = vec!["---".into(); head.len()];
    let lines: Vec<_> = [head, rule].into_iter().chain(body).collect();
    let width = |at: usize| lines.iter().map(|line| line[at].len()).max().filter(|_| aligned);
    let cell = |(at, text): (usize, &String)| format!("| {text:<0$} ", width(at).unwrap_or(0));
    lines.iter().map(|line| line.iter().enumerate().map(cell).collect::<String>() + "|\n").collect()
}
