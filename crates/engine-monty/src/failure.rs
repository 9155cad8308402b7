//! An uncaught exception, printed as Python would.

use monty_types::{ExcType, MontyException, StackFrame};
use runtime_core::Stream;
use runtime_core::engine::{FailureKind, Reply};
use runtime_worker::host;

/// Where a source came from. Monty knows it only as `<python-input-N>`.
pub(crate) struct Origin {
    pub(crate) file: String,
    /// The guest's own text, if Monty was given another.
    pub(crate) original: Option<String>,
}

/// `unparsed` says that the job's source is known not to parse.
pub(crate) fn report(error: &MontyException, origins: &[Origin], unparsed: bool) -> Reply {
    let print = |text: &str| host::write(Stream::Stderr, format!("{text}\n").as_bytes()).ok();
    let from_compiler = error.traceback().last().is_some_and(|frame| frame.hide_frame_name);
    let over_limit = error.message().is_some_and(|text| text.starts_with("memory limit exceeded"));
    let kind = match error.exc_type() {
        ExcType::SystemExit => {
            // Monty keeps only the text of an exception's argument.
            let argument = error.message().unwrap_or("0");
            let code = argument.parse::<i64>().unwrap_or_else(|_| {
                print(argument);
                1
            });
            return Reply::Exited((code & 0xff) as i32);
        }
        ExcType::SyntaxError if unparsed || from_compiler => FailureKind::Syntax,
        ExcType::MemoryError if over_limit => FailureKind::Memory,
        ExcType::ModuleNotFoundError => FailureKind::Import,
        _ => FailureKind::Raised,
    };
    let frames = error.traceback().iter().map(|frame| restore(frame.clone(), origins)).collect();
    let shown =
        MontyException::with_traceback(error.exc_type(), error.message().map(Into::into), frames);
    // A job that was interrupted has its own notice.
    if !host::is_interrupted() {
        print(&shown.to_string());
    }
    Reply::failed(kind, &error.summary())
}

fn restore(mut frame: StackFrame, origins: &[Origin]) -> StackFrame {
    let number =
        frame.filename.strip_prefix("<python-input-").and_then(|rest| rest.strip_suffix('>'));
    let Some(origin) = number.and_then(|number| origins.get(number.parse::<usize>().ok()?)) else {
        return frame;
    };
    frame.filename.clone_from(&origin.file);
    if let (Some(original), Some(shown)) = (&origin.original, &frame.preview_line)
        && [crate::tools::GLOBAL, crate::microseconds::DIRECTIVE]
            .iter()
            .any(|ours| shown.contains(ours))
    {
        let line = original.lines().nth((frame.start.line as usize).saturating_sub(1));
        (frame.preview_line, frame.hide_caret) = (line.map(Into::into), true);
    }
    frame
}
