//! `diff`. The original overlooks line endings, compares no folders, and calls long files wholly
//! different.

use std::collections::BTreeSet;
use std::io::Write;

use bashkit::clap::{self, Parser};
use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};
use similar::{Algorithm, DiffOp, DiffTag};

use super::stand_in::parse;

#[derive(Parser)]
#[command(args_override_self = true)]
struct Options {
    #[arg(short = 'a', long = "text")]
    as_text: bool,
    #[arg(short = 'q', long)]
    brief: bool,
    #[arg(long, num_args = 0..=1, require_equals = true)]
    color: Option<Option<String>>,
    #[arg(short = 'w', long)]
    ignore_all_space: bool,
    #[arg(short, long)]
    ignore_case: bool,
    #[arg(short = 'b', long)]
    ignore_space_change: bool,
    #[arg(short = 'N', long)]
    new_file: bool,
    #[arg(short, long)]
    recursive: bool,
    #[arg(short = 's', long)]
    report_identical_files: bool,
    #[arg(long)]
    strip_trailing_cr: bool,
    #[arg(short)]
    u: bool,
    #[arg(short = 'U')]
    context: Option<usize>,
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "3")]
    unified: Option<usize>,
    old: String,
    new: String,
}

pub(super) struct Diff;

#[async_trait]
impl Builtin for Diff {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let options = match parse::<Options>("diff", ctx.args) {
            Ok(options) => options,
            Err(result) => return Ok(*result),
        };
        let names = [options.old.clone(), options.new.clone()];
        let mut run =
            Run { ctx: &ctx, options, out: Vec::new(), errors: String::new(), differ: false };
        run.entries(names, false).await?;
        let exit_code = if run.errors.is_empty() { run.differ.into() } else { 2 };
        Ok(ExecResult {
            stdout: run.out.into(),
            stderr: run.errors.into(),
            exit_code,
            ..Default::default()
        })
    }
}

struct Run<'a> {
    ctx: &'a BuiltinContext<'a>,
    options: Options,
    out: Vec<u8>,
    errors: String,
    differ: bool,
}

impl Run<'_> {
    /// `None` if nothing is there.
    async fn is_folder(&self, name: &str) -> Option<bool> {
        self.ctx.fs.stat(&self.ctx.cwd.join(name)).await.ok().map(|found| found.file_type.is_dir())
    }

    async fn entries(&mut self, mut names: [String; 2], nested: bool) -> Result<()> {
        let kinds = [self.is_folder(&names[0]).await, self.is_folder(&names[1]).await];
        let join = |folder: &str, name: &str| format!("{}/{name}", folder.trim_end_matches('/'));
        let [old, new] = &names;
        match kinds {
            [None, Some(_)] | [Some(_), None] if nested && !self.options.new_file => {
                let there = &names[usize::from(kinds[0].is_none())];
                let (folder, name) = there.rsplit_once('/').unwrap_or_default();
                return self.say_differ(format!("Only in {folder}: {name}"));
            }
            [Some(a), Some(b)] if a != b && nested => {
                return self.say_differ(format!("Only one of {old} and {new} is a directory"));
            }
            [Some(a), Some(b)] if a != b => {
                let (folder, file) = if a { (0, 1) } else { (1, 0) };
                names[folder] =
                    join(&names[folder], names[file].rsplit('/').next().unwrap_or_default());
            }
            [Some(true), Some(true)] if nested && !self.options.recursive => {
                return Ok(writeln!(self.out, "Common subdirectories: {old} and {new}")?);
            }
            _ if kinds.contains(&Some(true))
                && (self.options.new_file || !kinds.contains(&None)) =>
            {
                let mut below = BTreeSet::new();
                for (name, _) in names.iter().zip(kinds).filter(|(_, kind)| kind.is_some()) {
                    let entries = self.ctx.fs.read_dir(&self.ctx.cwd.join(name)).await?;
                    below.extend(entries.into_iter().map(|entry| entry.name));
                }
                for name in below {
                    Box::pin(self.entries([join(old, &name), join(new, &name)], true)).await?;
                }
                return Ok(());
            }
            _ => {}
        }
        let mut contents = [Vec::new(), Vec::new()];
        for ((name, kind), content) in names.iter().zip(kinds).zip(&mut contents) {
            match &**name {
                "-" | "/dev/stdin" => *content = self.ctx.stdin_bytes().unwrap_or_default().into(),
                _ if kind.is_none() && self.options.new_file && kinds != [None, None] => {}
                _ => match self.ctx.fs.read_file(&self.ctx.cwd.join(name)).await {
                    Ok(read) => *content = read,
                    Err(error) => {
                        self.errors += &format!("diff: {name}: {error}\n");
                        return Ok(());
                    }
                },
            }
        }
        self.files(&names, &contents, nested)
    }

    fn say_differ(&mut self, line: String) -> Result<()> {
        self.differ = true;
        Ok(writeln!(self.out, "{line}")?)
    }

    fn files(
        &mut self,
        [old, new]: &[String; 2],
        contents: &[Vec<u8>; 2],
        nested: bool,
    ) -> Result<()> {
        let lines = contents
            .each_ref()
            .map(|content| content.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        let keys = lines
            .each_ref()
            .map(|lines| lines.iter().map(|line| self.options.key(line)).collect::<Vec<_>>());
        if keys[0] == keys[1] {
            if self.options.report_identical_files {
                writeln!(self.out, "Files {old} and {new} are identical")?;
            }
            return Ok(());
        } else if self.options.brief {
            return self.say_differ(format!("Files {old} and {new} differ"));
        } else if !self.options.as_text && contents.iter().any(|content| content.contains(&0)) {
            return self.say_differ(format!("Binary files {old} and {new} differ"));
        }
        self.differ = true;
        if nested {
            let flags = self
                .ctx
                .args
                .iter()
                .filter(|arg| ![&self.options.old, &self.options.new].contains(arg));
            writeln!(
                self.out,
                "diff {}{old} {new}",
                flags.map(|flag| format!("{flag} ")).collect::<String>()
            )?;
        }
        let steps = similar::capture_diff_slices(Algorithm::Myers, &keys[0], &keys[1]);
        match self.options.context.or(self.options.unified).or(self.options.u.then_some(3)) {
            Some(context) => {
                writeln!(self.out, "--- {old}\n+++ {new}")?;
                unified(&mut self.out, &lines, similar::group_diff_ops(numbered(steps), context))
            }
            None => normal(&mut self.out, &lines, numbered(steps)),
        }
    }
}

impl Options {
    /// What is compared of a line.
    fn key(&self, line: &[u8]) -> Vec<u8> {
        let mut key = line.to_vec();
        if self.strip_trailing_cr && key.ends_with(b"\r\n") {
            key.remove(key.len() - 2);
        }
        if self.ignore_case {
            key.make_ascii_lowercase();
        }
        if self.ignore_all_space {
            key.retain(|byte| !byte.is_ascii_whitespace());
        } else if self.ignore_space_change {
            let spaced = key.trim_ascii_end().iter();
            key =
                spaced.map(|&byte| if byte.is_ascii_whitespace() { b' ' } else { byte }).collect();
            key.dedup_by(|a, b| [*a, *b] == *b"  ");
        }
        key
    }
}

/// `similar` does not keep the position of an insertion or a deletion in the other file exact.
fn numbered(steps: Vec<DiffOp>) -> Vec<DiffOp> {
    let (mut old_index, mut new_index) = (0, 0);
    let number = |step: DiffOp| {
        let (old_len, new_len) = (step.old_range().len(), step.new_range().len());
        let step = match step.tag() {
            DiffTag::Equal => DiffOp::Equal { old_index, new_index, len: old_len },
            _ => DiffOp::Replace { old_index, old_len, new_index, new_len },
        };
        (old_index, new_index) = (old_index + old_len, new_index + new_len);
        step
    };
    steps.into_iter().map(number).collect()
}

type Lines<'a> = [Vec<&'a [u8]>; 2];

fn show(out: &mut Vec<u8>, mark: &str, lines: &[&[u8]]) {
    for line in lines {
        let end = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
        out.extend([mark.as_bytes(), line, end.as_bytes()].concat());
    }
}

fn normal(out: &mut Vec<u8>, [old, new]: &Lines<'_>, steps: Vec<DiffOp>) -> Result<()> {
    for step in steps.iter().filter(|step| step.tag() != DiffTag::Equal) {
        let (gone, come) = (step.old_range(), step.new_range());
        let [from, to] = [&gone, &come].map(|range| match range.len() {
            0 | 1 => range.end.to_string(),
            _ => format!("{},{}", range.start + 1, range.end),
        });
        let letter = if gone.is_empty() {
            'a'
        } else if come.is_empty() {
            'd'
        } else {
            'c'
        };
        writeln!(out, "{from}{letter}{to}")?;
        show(out, "< ", &old[gone]);
        out.extend(if letter == 'c' { "---\n" } else { "" }.bytes());
        show(out, "> ", &new[come]);
    }
    Ok(())
}

fn unified(out: &mut Vec<u8>, [old, new]: &Lines<'_>, hunks: Vec<Vec<DiffOp>>) -> Result<()> {
    for hunk in hunks {
        writeln!(out, "{}", similar::udiff::UnifiedHunkHeader::new(&hunk))?;
        for step in hunk {
            if step.tag() == DiffTag::Equal {
                show(out, " ", &old[step.old_range()]);
            } else {
                show(out, "-", &old[step.old_range()]);
                show(out, "+", &new[step.new_range()]);
            }
        }
    }
    Ok(())
}
