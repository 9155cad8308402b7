//! The line's standard input. bashkit takes it whole before it starts, and it may never end, so it
//! is read only for a script with a built-in command that would read it.

use std::collections::HashMap;

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, Parser, Redirect, RedirectKind, SimpleCommand, Word,
    WordPart,
};
use runtime_core::fs::Handle;

use super::filters::{self, Reads};
use super::{ask, intact};

/// Stands for the input where only stages read it. A stage that finds this reads the real one.
pub(super) const INHERITED: &[u8] = b"\0runpen: the line's own input\0";

#[derive(Default)]
struct Readers<'a> {
    captures: &'a [String],
    /// Those that have not been seen called yet.
    functions: HashMap<&'a String, &'a Command>,
    stage: bool,
    built_in: bool,
}

pub(super) fn for_script(source: &str, captures: &[String]) -> Option<Vec<u8>> {
    let script = Parser::with_fuel(source, usize::MAX).parse_recovering().0;
    let mut readers = Readers { captures, ..Readers::default() };
    readers.commands(&script.commands);
    if !readers.built_in {
        return readers.stage.then(|| INHERITED.into());
    }
    let mut input = Vec::new();
    while let Ok(piece) = ask(|host| host.read(Handle::STDIN, 1 << 20, None))
        && !piece.is_empty()
    {
        input.extend(piece);
    }
    intact::note_input(&input);
    Some(input)
}

fn redirects_input(redirects: &[Redirect]) -> bool {
    use RedirectKind::{DupInput, HereDoc, HereDocStrip, HereString, Input};
    redirects.iter().any(|one| {
        one.fd.unwrap_or(0) == 0
            && matches!(one.kind, Input | HereDoc | HereDocStrip | HereString | DupInput)
            && one.target.to_string() != "/dev/stdin"
    })
}

fn literal(word: &Word) -> Option<String> {
    word.parts
        .iter()
        .map(|part| if let WordPart::Literal(text) = part { Some(&**text) } else { None })
        .collect()
}

impl<'a> Readers<'a> {
    fn commands(&mut self, commands: impl IntoIterator<Item = &'a Command>) {
        commands.into_iter().for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &'a Command) {
        use CompoundCommand as C;
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Pipeline(pipeline) => self.commands(pipeline.commands.first()),
            Command::List(list) => self
                .commands([&*list.first].into_iter().chain(list.rest.iter().map(|(_, next)| next))),
            Command::Function(function) => {
                self.functions.extend([(&function.name, &*function.body)])
            }
            Command::Compound(_, redirects) if redirects_input(redirects) => {}
            Command::Compound(compound, _) => match compound {
                C::If(it) => {
                    let branches = it
                        .elif_branches
                        .iter()
                        .flat_map(|(condition, body)| condition.iter().chain(body));
                    self.commands(
                        it.condition
                            .iter()
                            .chain(&it.then_branch)
                            .chain(branches)
                            .chain(it.else_branch.iter().flatten()),
                    );
                }
                C::For(it) => {
                    self.words(it.words.iter().flatten());
                    self.commands(&it.body);
                }
                C::ArithmeticFor(it) => self.commands(&it.body),
                C::While(it) => self.commands(it.condition.iter().chain(&it.body)),
                C::Until(it) => self.commands(it.condition.iter().chain(&it.body)),
                C::Case(it) => self.commands(it.cases.iter().flat_map(|case| &case.commands)),
                C::Subshell(body) | C::BraceGroup(body) => self.commands(body),
                C::Time(it) => self.commands(it.command.as_deref()),
                C::Conditional(words) => self.words(words),
                C::Select(_) => self.built_in = true,
                C::Arithmetic(_) | C::Coproc(_) => {}
            },
        }
    }

    fn words(&mut self, words: impl IntoIterator<Item = &'a Word>) {
        for part in words.into_iter().flat_map(|word| &word.parts) {
            if let WordPart::CommandSubstitution(commands)
            | WordPart::ProcessSubstitution { commands, is_input: true } = part
            {
                self.commands(commands);
            }
        }
    }

    fn simple(&mut self, command: &'a SimpleCommand) {
        let assigned = command.assignments.iter().flat_map(|assignment| match &assignment.value {
            AssignmentValue::Scalar(word) => std::slice::from_ref(word),
            AssignmentValue::Array(words) => words,
        });
        self.words(
            command
                .args
                .iter()
                .chain(assigned)
                .chain(command.redirects.iter().map(|one| &one.target)),
        );
        if redirects_input(&command.redirects) {
            return;
        }
        let words: Vec<_> = [&command.name].into_iter().chain(&command.args).map(literal).collect();
        let is = |word: &Option<String>, names: &[&str]| {
            word.as_deref().is_some_and(|word| names.contains(&word))
        };
        if is(&words[0], &["env", "timeout", "command", "exec"]) {
            self.stage |= words.iter().flatten().any(|word| self.captures.contains(word));
        }
        let Some(name) = &words[0] else { return };
        if let Some(body) = self.functions.remove(name) {
            self.command(body);
        } else if self.captures.contains(name) {
            self.stage = true;
        } else {
            let args: Vec<_> = words[1..].iter().map(Option::as_deref).collect();
            self.built_in |= filters::reads(name, &args) != Reads::No;
        }
    }
}
