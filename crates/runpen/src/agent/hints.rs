//! runpen's own messages tell a person which setting to change. A model can change none.

use std::borrow::Cow;

const RAISE: &str = "raise it with ";
/// What follows [`RAISE`] in our errors, and not in a guest's own. A notice is ours in any wording.
const SETTINGS: &[&str] = &["Limits::", "PoolLimits::", "ulimit "];
/// What a model can do when these limits are reached.
const INSTEAD: &[(&str, &str)] = &[
    ("timeout", "split the work over several calls of one session"),
    ("memory", "work on the data in pieces"),
];
/// A clause of a notice that has one of these is for a person.
const FOR_A_PERSON: &[&str] = &[
    "subprocess engine runs",
    "subprocess engine for",
    "Settings::",
    "WorkspaceBuilder::",
    "the feature `",
    "`runpen ",
];

/// `text`, which is a call's standard error or a part of it, without the advice that only whoever
/// runs the workspace can follow.
///
/// ```
/// let notice = "runpen: the limit on tool calls is 5 (raise it with Limits::tool_calls)\n";
/// assert_eq!(runpen::agent::for_model(notice), "runpen: the limit on tool calls is 5\n");
/// ```
pub fn for_model(text: &str) -> Cow<'_, str> {
    if !text.contains(RAISE) && !text.contains("runpen: ") {
        return text.into();
    }
    let lines = text.split_inclusive('\n').map(|line| match line.strip_prefix("runpen: ") {
        Some(notice) => without_clauses(&without_settings(notice, true)).into(),
        None => without_settings(line, false),
    });
    lines.collect::<String>().into()
}

fn without_settings(line: &str, is_notice: bool) -> Cow<'_, str> {
    let Some((before, rest)) = line.split_once(RAISE) else { return line.into() };
    let is_ours = is_notice || SETTINGS.iter().any(|it| rest.starts_with(it));
    let end = rest.find([')', ',']).filter(|_| is_ours);
    let Some((setting, after)) = end.map(|end| rest.split_at(end)) else { return line.into() };
    if let Some((_, instead)) = INSTEAD.iter().find(|(known, _)| setting.contains(known)) {
        return format!("{before}{instead}{after}").into();
    }
    match (before.strip_suffix(" ("), after.strip_prefix(')')) {
        (Some(before), Some(after)) => format!("{before}{after}").into(),
        _ => format!("{}{}", before.trim_end_matches(", or "), after.trim_start_matches(", or "))
            .into(),
    }
}

fn without_clauses(notice: &str) -> String {
    let clauses = notice.split_inclusive("; ").flat_map(|clause| clause.split_inclusive(". "));
    let is_for_a_model = |clause: &&str| !FOR_A_PERSON.iter().any(|sign| clause.contains(sign));
    match clauses.clone().filter(is_for_a_model).collect::<String>() {
        kept if kept == notice => format!("runpen: {notice}"),
        // A notice of one clause says what failed, unless it only names another engine.
        kept if kept.is_empty() && !notice.contains("engine runs") => {
            let cause = notice.split_once(": ").map_or(notice, |(cause, _)| cause);
            format!("runpen: {}\n", cause.trim_end())
        }
        kept if kept.is_empty() => kept,
        kept => format!("runpen: {}\n", kept.trim_end_matches([';', '.', ' ', '\n'])),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use runtime_core::{Limit, OutputLimit};

    use super::*;

    #[test]
    fn no_limit_names_its_setting() {
        use Limit::*;
        let sized = [Memory, HeldBytes, DiskGrowth, FilesCreated, OpenFiles, Descriptors];
        let more = [SourceBytes, ValueBytes, ToolCalls, WaitingResults];
        let others = [
            Timeout(Duration::from_secs(7)),
            Output(OutputLimit::Chars(7)),
            ValueDepth(7),
            Sessions(7),
        ];
        for limit in sized.iter().chain(&more).map(|limit| limit(7)).chain(others) {
            for lead in ["runpen: ", "tools.ToolError: "] {
                let message = format!("{lead}{limit}\n");
                let told = for_model(&message);
                assert!(
                    told.contains('7') && !told.contains("raise") && !told.contains("::"),
                    "{told}"
                );
                assert_eq!(told.matches('(').count(), told.matches(')').count(), "{told}");
            }
        }
    }

    #[test]
    fn a_guests_own_words_stay() {
        let text = "cannot raise it with a crane, sorry\nuse Settings::x; now\n";
        assert_eq!(for_model(text), text);
    }
}
