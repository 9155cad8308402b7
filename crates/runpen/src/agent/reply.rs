//! A call's result, made for a model to act on.

use std::borrow::Cow;
use std::time::Duration;

use runtime_core::detect::Syntax;
use runtime_core::{EvalResult, EvalStatus, Language, RunResult};
use serde_json::{Value as Json, json};

use super::changes::Pending;
use super::cut::{head_and_tail, shares, shorten, size};
use super::images::{Gallery, Image};
use super::shown::{Shown, WITHOUT_ADVICE};
use super::{AgentOptions, for_model};
use crate::front_end::{Deadline, Report};

const MAX_ERROR_CHARS: usize = 600;
/// Room for the labels of the text, the other keys of the structured form, and a message's own.
const FRAME_CHARS: usize = 600;
/// The list of changes takes what the output leaves, within these bounds.
const MIN_CHANGES_CHARS: usize = 1000;
const MAX_CHANGES_CHARS: usize = 8000;

/// The answer to a call of the model's.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The outcome, the error and the value, then the output.
    pub text: String,
    /// Whether the call failed.
    pub is_error: bool,
    /// The images to show after the text.
    pub images: Vec<Image>,
    /// The same as an object, from an agent that is [structured](super::Agent::structured).
    pub structured: Option<Json>,
    /// For you and not the model: [why](RunResult::save_error) the overlays' changes are not saved.
    pub save_error: Option<String>,
}

impl Reply {
    /// What a model would be shown of an evaluation that you made yourself. Give that the mode
    /// [`Notebook`](crate::EvalMode::Notebook), and have it collect [`IMAGES`](super::IMAGES). What is
    /// cut is not kept. A large value takes up to a second, so call this where that may block.
    pub fn of(result: &EvalResult, syntax: Syntax) -> Self {
        let deadline = Deadline::after(Duration::from_secs(1));
        let mut gallery = Gallery::default();
        let value = result.value.as_ref().map(|value| {
            let shown = Shown::of(value, result.is_printed, deadline, &mut gallery);
            shown.unwrap_or_else(|_| Shown::printed("<too large to show>"))
        });
        let draft = Draft::new(result, syntax, value, gallery);
        let shares = draft.shares(&AgentOptions::default(), false);
        draft.finish(shares, Default::default(), false)
    }

    pub(super) fn plain(text: String) -> Self {
        Self { text, is_error: false, images: Vec::new(), structured: None, save_error: None }
    }

    /// For a request that could not be run. Its structured form has the keys of any other.
    pub(super) fn refusal(reason: &str, is_structured: bool) -> Self {
        let notice = shorten(&for_model(&format!("runpen: {reason}\n")), 2000).into_owned();
        let text = notice.trim_start_matches("runpen: ").trim_end().to_owned();
        let nothing = RunResult::default();
        let report = Report {
            exit_code: 2,
            stderr: notice.into(),
            ..Report::without_output(&nothing, None)
        };
        Self {
            is_error: true,
            structured: is_structured.then(|| json!(report)),
            ..Self::plain(text)
        }
    }
}

/// A reply whose output and value have not been cut to fit.
pub(super) struct Draft<'r> {
    result: &'r EvalResult,
    syntax: Syntax,
    error: Option<String>,
    value: Option<Shown>,
    stdout: Cow<'r, str>,
    stderr: String,
    images: Vec<Image>,
    pub(super) notes: Vec<String>,
    pub(super) pending: Option<Pending>,
}

/// The room of the value, standard output and standard error, and what they leave.
#[derive(Clone, Copy)]
pub(super) struct Shares {
    parts: [usize; 3],
    spare: usize,
}

impl<'r> Draft<'r> {
    pub(super) fn new(
        result: &'r EvalResult,
        syntax: Syntax,
        value: Option<Shown>,
        mut gallery: Gallery,
    ) -> Self {
        gallery.add_files(&result.collected);
        let error = result.error.as_ref().filter(|_| !result.exit_requested).map(|error| {
            let lead = match result.status {
                // A console would ask for more lines, but here no more are coming.
                EvalStatus::Incomplete => "the code is incomplete, so none of it ran: ",
                EvalStatus::Complete => "",
            };
            let error = for_model(&format!("runpen: {lead}{error}")).into_owned();
            shorten(error.trim_start_matches("runpen: ").trim_end(), MAX_ERROR_CHARS).into()
        });
        let mut stdout = result.stdout_text();
        if result.truncated.stdout > 0 {
            stdout = WITHOUT_ADVICE.apply(stdout.into()).into();
        }
        let stderr = for_model(&result.stderr_text()).into_owned();
        let Gallery { images, notes } = gallery;
        Self { result, syntax, error, value, stdout, stderr, images, notes, pending: None }
    }

    pub(super) fn shares(&self, options: &AgentOptions, is_structured: bool) -> Shares {
        let labels = self.images.iter().enumerate().map(|(at, image)| image.label(at));
        let labels: usize = labels.map(|label| size(&label, usize::MAX) + 100).sum();
        let lines = self.notes.iter().chain(&self.error);
        let lines: usize = lines.map(|line| size(line, usize::MAX) + 10).sum();
        let each_form = options.reply_chars / if is_structured { 2 } else { 1 };
        let for_changes = if self.pending.is_some() { MIN_CHANGES_CHARS } else { 0 };
        let left = each_form.saturating_sub(FRAME_CHARS + labels + lines + for_changes);
        let room = options.output_chars.unwrap_or(left);
        let mut sizes = self.parts().map(|text| size(text, room));
        if let Some(value) = &self.value {
            sizes[0] += usize::from(value.is_quoted()) * escapes(&value.text, room);
            sizes[0] = sizes[0].max(value.json_size);
        }
        let parts = shares(sizes, room);
        Shares { parts, spare: for_changes + left.saturating_sub(parts.iter().sum()) }
    }

    /// The ending of a file's name and the whole content, for each part that will be cut.
    pub(super) fn overflow(&self, shares: Shares) -> [Option<(&'static str, &[u8])>; 3] {
        let is_json = self.value.as_ref().is_some_and(|value| !value.is_text);
        let parts = self.parts();
        let files = [
            (if is_json { "value.json" } else { "value.txt" }, parts[0].as_bytes()),
            ("stdout.txt", &self.result.stdout),
            ("stderr.txt", parts[2].as_bytes()),
        ];
        std::array::from_fn(|at| self.is_cut(at, shares).then_some(files[at]))
    }

    fn parts(&self) -> [&str; 3] {
        [self.value.as_ref().map_or("", |value| &value.text), &self.stdout, &self.stderr]
    }

    fn is_cut(&self, part: usize, shares: Shares) -> bool {
        size(self.parts()[part], shares.parts[part]) > shares.parts[part]
    }

    /// `kept` has the paths of the files that hold the parts whole.
    pub(super) fn finish(
        self,
        shares: Shares,
        kept: [Option<String>; 3],
        is_structured: bool,
    ) -> Reply {
        let parts: [Cow<'_, str>; 3] = std::array::from_fn(|at| {
            let remark = kept[at].as_ref().map_or(String::new(), |path| format!("; see {path}"));
            head_and_tail(self.parts()[at], shares.parts[at], &remark)
        });
        let mut notes = self.notes.clone();
        let are_whole = [
            self.value.as_ref().is_none_or(|value| value.is_whole),
            self.result.truncated.stdout == 0,
            self.result.truncated.stderr == 0,
        ];
        for ((name, path), is_whole) in
            ["value", "stdout", "stderr"].iter().zip(&kept).zip(are_whole)
        {
            let what = if is_whole { "all of it is" } else { "more of its head and tail are" };
            notes.extend(path.iter().map(|path| format!("the {name} is cut; {what} in {path}")));
        }
        let text = self.text(&parts, &notes, shares);
        let structured = is_structured.then(|| self.object(parts, notes, shares));
        let save_error = self.result.save_error.clone();
        Reply {
            text,
            is_error: !self.result.success(),
            images: self.images,
            structured,
            save_error,
        }
    }

    fn text(
        &self,
        [value, stdout, stderr]: &[Cow<'_, str>; 3],
        notes: &[String],
        shares: Shares,
    ) -> String {
        let result = self.result;
        let is_silent = stdout.is_empty() && stderr.is_empty() && self.images.is_empty();
        let mut head = Vec::new();
        if !result.success() {
            head.push(format!("exit code: {} ({})", result.exit_code, result.outcome.name()));
        } else if let Some(lack) = self.lack_of_value().filter(|_| is_silent) {
            head.push(format!("exit code: 0, with {lack}"));
        }
        head.extend(self.error.iter().map(|error| format!("error: {error}")));
        head.extend(notes.iter().map(|note| format!("note: {note}")));
        head.extend(self.pending.iter().filter_map(Pending::line));
        match &self.value {
            Some(shown) if shown.json == Some(Json::Null) && !is_silent => {}
            Some(shown) if shown.is_quoted() && self.fits_quoted(shown, shares) => {
                head.push(format!("value: {}", json!(value)));
            }
            Some(_) if value.contains('\n') => head.push(format!("value:\n{value}")),
            Some(_) => head.push(format!("value: {value}")),
            None => {}
        }
        let mut streams = [("stdout", stdout), ("stderr", stderr)];
        if !result.success() {
            streams.reverse();
        }
        let mut text = head.join("\n");
        for (name, output) in streams.into_iter().filter(|(_, output)| !output.is_empty()) {
            let gap = if text.is_empty() { "" } else { "\n\n" };
            text.extend([gap, name, ":\n", output.strip_suffix('\n').unwrap_or(output)]);
        }
        if text.is_empty() { "exit code: 0".into() } else { text }
    }

    fn fits_quoted(&self, Shown { text, .. }: &Shown, shares: Shares) -> bool {
        let room = shares.parts[0];
        size(text, room) + escapes(text, room) <= room
    }

    fn lack_of_value(&self) -> Option<&'static str> {
        self.value.is_none().then_some(match self.syntax.0 {
            Language::Shell => "no output",
            _ => "no output and no value: print what you need, or end with an expression",
        })
    }

    fn object(
        &self,
        [value, stdout, stderr]: [Cow<'_, str>; 3],
        mut notes: Vec<String>,
        shares: Shares,
    ) -> Json {
        let result = self.result;
        if stdout.is_empty() && stderr.is_empty() && self.images.is_empty() && result.success() {
            notes.extend(self.lack_of_value().map(String::from));
        }
        let mut report =
            Report { stdout, stderr, ..Report::without_output(result, Some(self.syntax)) };
        report.truncated |= (0..3).any(|part| self.is_cut(part, shares));
        // It names a path of the host.
        report.save_error = report.save_error.map(|_| "the changes are only in memory");
        let mut spare = shares.spare;
        let exact_size = result.stdout.len() * 2;
        if exact_size <= spare / 2 && str::from_utf8(&result.stdout).is_err() {
            report.stdout_bytes = Some(result.stdout[..].into());
            spare -= exact_size;
        }
        let mut ignored = 0;
        if let Some(pending) = &self.pending {
            let listed = pending.first(spare.min(MAX_CHANGES_CHARS));
            report.truncated |= listed.len() < pending.shown_count();
            report.changes = Some(listed);
            ignored = pending.ignored_count();
        }

        let mut object = serde_json::Map::with_capacity(16);
        let mut put =
            |key: &str, value: Option<Json>| object.extend(value.map(|it| (key.into(), it)));
        put("outcome", Some(report.outcome.into()));
        put("exit_code", Some(report.exit_code.into()));
        put("error", self.error.as_deref().map(Json::from));
        put("notes", (!notes.is_empty()).then(|| notes.into()));
        if let Some(shown) = &self.value {
            let whole = shown
                .json
                .clone()
                .filter(|_| shown.json_size <= shares.parts[0] && !self.is_cut(0, shares));
            put("value", Some(whole.unwrap_or_else(|| value.into())));
            put("value_is_printed", shown.is_printed.then_some(true.into()));
        }
        put("session_reset", Some(result.session_reset.into()));
        put("ignored_changes", (ignored > 0).then(|| ignored.into()));
        if let Json::Object(rest) = json!(report) {
            object.extend(rest);
        }
        object.into()
    }
}

/// What quoting `text` adds to its size, since its escapes are then escaped again.
fn escapes(text: &str, max: usize) -> usize {
    let escaped =
        text.chars().take(max.saturating_add(1)).filter(|c| matches!(c, '"' | '\\' | '\0'..' '));
    4 + 2 * escaped.count()
}
