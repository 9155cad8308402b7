//! The results, as a table of engines by area.

use std::collections::BTreeSet;
use std::fmt;

#[derive(Debug)]
pub(crate) enum Verdict {
    Passed,
    Gap(String),
    Failed(String),
}

/// The results of a run. It displays as the gaps, the failures and a Markdown table.
#[derive(Debug, Default)]
pub struct Report {
    /// Engine, case and verdict.
    rows: Vec<(String, String, Verdict)>,
}

impl Report {
    pub(crate) fn add(&mut self, engine: &str, case: &str, verdict: Verdict) {
        self.rows.push((engine.into(), case.into(), verdict));
    }

    /// Whether some case ran, and every one passed or is a listed gap.
    pub fn passed(&self) -> bool {
        !self.rows.is_empty() && self.count(|verdict| matches!(verdict, Verdict::Failed(_))) == 0
    }

    /// Cases passed out of cases run, for each engine and area.
    pub fn table(&self) -> String {
        let area = |case: &'_ str| case.split('/').next().unwrap_or_default().to_owned();
        let areas: BTreeSet<_> = self.rows.iter().map(|(_, case, _)| area(case)).collect();
        let line = |first: &str, cells: Vec<String>| {
            cells
                .iter()
                .fold(format!("| {first:<23} |"), |line, cell| format!("{line} {cell:<9} |"))
                + "\n"
        };
        let mut table = line("engine", areas.iter().cloned().collect())
            + &line("---", vec!["---".into(); areas.len()]);
        for rows in self.rows.chunk_by(|a, b| a.0 == b.0) {
            let cell = |name: &String| {
                let run = || rows.iter().filter(|(_, case, _)| area(case) == *name);
                match run().count() {
                    0 => "-".into(),
                    count => format!(
                        "{}/{count}",
                        run().filter(|row| matches!(row.2, Verdict::Passed)).count()
                    ),
                }
            };
            table += &line(&rows[0].0, areas.iter().map(cell).collect());
        }
        table
    }

    fn count(&self, wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.rows.iter().filter(|(.., verdict)| wanted(verdict)).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return writeln!(f, "FAILED: no engine was tested");
        }
        for (engine, case, verdict) in &self.rows {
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
