//! The rewriting of modules, evaluated code and a session's declarations.

use std::collections::HashMap;

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, Scoping, SymbolId};
use oxc::span::GetSpan;

use super::Goal;
use super::edits::{Edits, literal};
use super::modules::{DEFAULT, Interface, Request, own_name};
use super::parse::Parsed;

pub(super) struct Lowered {
    pub(super) code: String,
    /// Whether a line of ours comes first.
    pub(super) has_header: bool,
    /// Whether it has a top-level `await`.
    pub(super) waits: bool,
    pub(super) requests: Vec<Request>,
}

/// CommonJS stays the body that it is. Anything else returns a function of the namespaces that it
/// imports.
pub(super) fn lower(parsed: &Parsed<'_>, goal: Goal, constants: &[&str], checked: bool) -> Lowered {
    let Parsed { program, scoping, is_module } = parsed;
    let interface = Interface::of(program, checked);
    let mut lowering = Lowering {
        scoping,
        constants,
        session: goal == Goal::Session,
        moved: interface.imports.iter().cloned().collect(),
        edits: Edits::default(),
        depth: 0,
        statement_start: None,
        waits: false,
    };
    let mut prologue = String::new();
    if lowering.session {
        prologue = lowering.publish_declarations();
    }
    lowering.program(program, goal.evaluates());
    let Lowering { edits, waits, .. } = lowering;

    let has_header = *is_module || goal.evaluates();
    let mut code = String::with_capacity(program.source_text.len() + 128);
    let parameters = interface.parameters();
    if goal.evaluates() {
        let kind = if waits { "async " } else { "" };
        let strict = if program.has_use_strict_directive() { "'use strict';" } else { "" };
        code += &format!("return {kind}function({parameters}){{{strict}{prologue}\n");
    } else if has_header {
        let (kind, pause) =
            if waits { ("async function", "await $runpen.gate") } else { ("function*", "yield") };
        let getter = |(name, read): &(String, String)| format!("[{},()=>{read}],", literal(name));
        let getters: String = interface.exports.iter().map(getter).collect();
        code += &format!(
            "return {kind}({parameters}){{'use strict';$runpen.exports([{getters}]);{pause};\n"
        );
    }
    edits.apply(program.source_text, &mut code);
    if has_header {
        code += "\n}";
    }
    Lowered { code, has_header, waits, requests: interface.requests }
}

struct Lowering<'s> {
    scoping: &'s Scoping,
    constants: &'s [&'s str],
    session: bool,
    /// Names that live elsewhere, with the expression that reaches each.
    moved: HashMap<SymbolId, String>,
    edits: Edits,
    /// How many functions enclose the node.
    depth: usize,
    /// Where the latest expression statement starts.
    statement_start: Option<u32>,
    waits: bool,
}

impl Lowering<'_> {
    /// The statements that make a session's top-level names globals. A function is hoisted, so it
    /// stays declared; its uses go to the global, so that they follow a later redefinition.
    fn publish_declarations(&mut self) -> String {
        let mut prologue = String::new();
        let mut symbols: Vec<_> =
            self.scoping.iter_bindings_in(self.scoping.root_scope_id()).collect();
        symbols.sort();
        for symbol in symbols {
            let name = self.scoping.symbol_name(symbol);
            let flags = self.scoping.symbol_flags(symbol);
            let quoted = literal(name);
            prologue += &if let Some(read) = self.moved.get(&symbol) {
                format!("$runpen.bindImport({quoted},()=>{read});")
            } else if flags.is_function() {
                self.moved.insert(symbol, format!("$runpen.global.{name}"));
                format!("$runpen.bind({quoted},{name});")
            } else {
                format!("$runpen.declare({quoted},{});", flags.is_const_variable())
            };
        }
        prologue
    }

    fn program(&mut self, program: &Program<'_>, for_value: bool) {
        if let Some(hashbang) = &program.hashbang {
            self.edits.replace(hashbang.span.start, hashbang.span.end, "");
        }
        // TypeScript's output may end in `export {}`.
        let last = program.body.iter().rposition(|statement| match statement {
            Statement::ExportNamedDeclaration(it) => !it.specifiers.is_empty(),
            other => !matches!(other, Statement::EmptyStatement(_)),
        });
        if let (true, None, Some(text)) = (for_value, last, program.directives.last()) {
            self.edits.insert(text.span.start, ";return ");
        }
        for (index, statement) in program.body.iter().enumerate() {
            match statement {
                Statement::ExpressionStatement(it)
                    if for_value && last == Some(index) && !is_assignment(&it.expression) =>
                {
                    self.edits.insert(it.span.start, "return ");
                    self.visit_expression(&it.expression);
                }
                _ => self.top_level(statement),
            }
        }
    }

    fn top_level(&mut self, statement: &Statement<'_>) {
        let Span { start, end, .. } = statement.span();
        match statement {
            Statement::ExportDeclaration(it) => {
                self.edits.replace(start, it.declaration.span().start, ";");
                self.declaration(&it.declaration);
            }
            Statement::ExportDefaultDeclaration(it) => {
                let inner = it.declaration.span();
                let (open, close) = match own_name(&it.declaration) {
                    Some(_) => (";".into(), ""),
                    // As a property's value, a function or a class gets the name `default`.
                    None => (format!("const{{default:{DEFAULT}}}={{default:"), "};"),
                };
                self.edits.replace(start, inner.start, open);
                self.visit_export_default_declaration_kind(&it.declaration);
                self.edits.replace(inner.end, end, close);
            }
            _ if statement.is_module_declaration() => self.edits.replace(start, end, ";"),
            _ => match statement.as_declaration() {
                Some(declaration) => self.declaration(declaration),
                None => self.visit_statement(statement),
            },
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'_>) {
        match declaration {
            Declaration::VariableDeclaration(it) if self.session && !it.kind.is_using() => {
                self.assign_instead(it, true);
            }
            Declaration::ClassDeclaration(it) if self.session => {
                let name = it.id.as_ref().map_or("", |id| id.name.as_str());
                self.edits.insert(it.span.start, format!("{name}="));
                self.visit_class(it);
                self.edits.insert(it.span.end, ";");
            }
            _ => self.visit_declaration(declaration),
        }
    }

    /// Turns `let a = 1, b` into `void(a = 1, b=void 0)`.
    fn assign_instead(&mut self, declaration: &VariableDeclaration<'_>, is_statement: bool) {
        let mut end = declaration.span.start;
        for (index, declarator) in declaration.declarations.iter().enumerate() {
            if index == 0 {
                self.edits.replace(end, declarator.span.start, "void(");
            }
            self.visit_variable_declarator(declarator);
            end = declarator.span.end;
            if declarator.init.is_none() && !declaration.kind.is_var() {
                self.edits.insert(end, "=void 0");
            }
        }
        self.edits.replace(end, declaration.span.end, if is_statement { ");" } else { ")" });
    }

    fn is_session_var(&self, declaration: &VariableDeclaration<'_>) -> bool {
        self.session && self.depth == 0 && declaration.kind.is_var()
    }

    /// What to write in place of a name.
    fn replacement(&self, name: &IdentifierReference<'_>) -> Option<String> {
        let reference = self.scoping.get_reference(name.reference_id.get()?);
        if let Some(read) = reference.symbol_id().and_then(|symbol| self.moved.get(&symbol)) {
            return Some(read.clone());
        }
        let constant = || match reference.symbol_id() {
            Some(symbol) => {
                self.scoping.symbol_scope_id(symbol) == self.scoping.root_scope_id()
                    && self.scoping.symbol_flags(symbol).is_const_variable()
            }
            None => self.constants.contains(&name.name.as_str()),
        };
        (self.session && reference.is_write() && constant())
            .then(|| format!("$runpen.constants.{}", name.name))
    }

    /// A function that has become a property must still be called with no `this`.
    fn callee(&mut self, callee: &Expression<'_>) {
        let name = callee.without_parentheses().get_identifier_reference();
        let Some((span, read)) = name.and_then(|it| Some((it.span, self.replacement(it)?))) else {
            return self.visit_expression(callee);
        };
        // A bracket at the start of a statement would continue the one before.
        let guard = if self.statement_start == Some(span.start) { "0," } else { "" };
        self.edits.replace(span.start, span.end, format!("{guard}(0,{read})"));
    }

    /// Spells out the key of `{ name }` if the name is replaced.
    fn shorthand(&mut self, name: &IdentifierReference<'_>) {
        if self.replacement(name).is_some() {
            self.edits.insert(name.span.start, format!("{}:", name.name));
        }
    }

    fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        self.depth += 1;
        visit(self);
        self.depth -= 1;
    }
}

/// Code that ends in a plain assignment has no value, as in the other languages.
fn is_assignment(expression: &Expression<'_>) -> bool {
    matches!(expression, Expression::AssignmentExpression(it) if it.operator.is_assign())
}

impl<'a> Visit<'a> for Lowering<'_> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        if let Some(read) = self.replacement(it) {
            self.edits.replace(it.span.start, it.span.end, read);
        }
    }

    fn visit_expression_statement(&mut self, it: &ExpressionStatement<'a>) {
        self.statement_start = Some(it.span.start);
        walk::walk_expression_statement(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.callee(&it.callee);
        self.visit_arguments(&it.arguments);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        self.callee(&it.tag);
        self.visit_template_literal(&it.quasi);
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        if let (true, Expression::Identifier(name)) = (it.shorthand, &it.value) {
            self.shorthand(name);
        }
        walk::walk_object_property(self, it);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        it: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        self.shorthand(&it.binding);
        walk::walk_assignment_target_property_identifier(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.edits.insert(it.span.start, "$runpen.");
        walk::walk_import_expression(self, it);
    }

    fn visit_import_meta(&mut self, it: &ImportMeta) {
        self.edits.replace(it.span.start, it.span.end, "$runpen.meta()");
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        self.waits |= self.depth == 0 && it.kind.is_await();
        if self.is_session_var(it) {
            self.assign_instead(it, true);
        } else {
            walk::walk_variable_declaration(self, it);
        }
    }

    fn visit_for_statement_init(&mut self, it: &ForStatementInit<'a>) {
        match it {
            ForStatementInit::VariableDeclaration(it) if self.is_session_var(it) => {
                self.assign_instead(it, false);
            }
            _ => walk::walk_for_statement_init(self, it),
        }
    }

    fn visit_for_statement_left(&mut self, it: &ForStatementLeft<'a>) {
        match it {
            ForStatementLeft::VariableDeclaration(it) if self.is_session_var(it) => {
                self.edits.replace(it.span.start, it.span.start + "var".len() as u32, "");
                self.visit_variable_declarators(&it.declarations);
            }
            _ => walk::walk_for_statement_left(self, it),
        }
    }

    fn visit_await_expression(&mut self, it: &AwaitExpression<'a>) {
        self.waits |= self.depth == 0;
        walk::walk_await_expression(self, it);
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        self.waits |= self.depth == 0 && it.r#await;
        walk::walk_for_of_statement(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.nested(|this| walk::walk_function(this, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.nested(|this| walk::walk_arrow_function_expression(this, it));
    }

    fn visit_static_block(&mut self, it: &StaticBlock<'a>) {
        self.nested(|this| walk::walk_static_block(this, it));
    }
}
