//! Rewrites of the source that Boa compiles wrongly. They leave every line where it was.
//!
//! - It keeps a function's `this` only for the arrows directly inside it, so deeper ones see the
//!   wrong object. Such a function is given an arrow of its own that mentions `this`.
//! - It reads a variable on the left of an operator after the right side has changed it, as in
//!   `n * n--`. Such a variable is copied first.
//! - It raises to a whole power by multiplying, which gets the last digits wrong. `**` becomes a
//!   call of a method that `repairs.js` hides on strings.

use lang_js::Edits;
use oxc::allocator::Allocator;
use oxc::ast::ast::{
    ArrowFunctionExpression, AssignmentTargetPropertyIdentifier, BinaryExpression, BinaryOperator,
    ExpressionStatement, Function, SimpleAssignmentTarget, ThisExpression,
};
use oxc::ast_visit::{Visit, walk};
use oxc::parser::Parser;
use oxc::semantic::ScopeFlags;
use oxc::span::{GetSpan, SourceType};

/// What does not parse is left for Boa to refuse.
pub(crate) fn repair(script: &str) -> String {
    let allocator = Allocator::default();
    let mut finder = Finder::default();
    finder.visit_program(&Parser::new(&allocator, script, SourceType::script()).parse().program);
    let mut repaired = String::with_capacity(script.len());
    finder.edits.apply(script, &mut repaired);
    repaired
}

#[derive(Default)]
struct Finder<'a> {
    /// How many arrows lie between the node and its function.
    arrows: usize,
    /// Whether that function has a `this` inside two of them.
    deep_this: bool,
    /// The variables that have been assigned so far, in order.
    assigned: Vec<&'a str>,
    statement_start: Option<u32>,
    edits: Edits,
}

impl<'a> Visit<'a> for Finder<'a> {
    fn visit_this_expression(&mut self, _: &ThisExpression) {
        self.deep_this |= self.arrows > 1;
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.arrows += 1;
        walk::walk_arrow_function_expression(self, it);
        self.arrows -= 1;
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        let outer = (std::mem::take(&mut self.arrows), std::mem::take(&mut self.deep_this));
        walk::walk_function(self, it, flags);
        if let (true, Some(body)) = (self.deep_this, &it.body) {
            let place = body.directives.last().map_or(body.span.start + 1, |last| last.span.end);
            self.edits.insert(place, ";()=>this;");
        }
        (self.arrows, self.deep_this) = outer;
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(name) = it {
            self.assigned.push(name.name.as_str());
        }
        walk::walk_simple_assignment_target(self, it);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        it: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        self.assigned.push(it.binding.name.as_str());
        walk::walk_assignment_target_property_identifier(self, it);
    }

    fn visit_expression_statement(&mut self, it: &ExpressionStatement<'a>) {
        self.statement_start = Some(it.span.start);
        walk::walk_expression_statement(self, it);
    }

    fn visit_binary_expression(&mut self, it: &BinaryExpression<'a>) {
        let is_square = it.right.is_number_value(2.0);
        if it.operator == BinaryOperator::Exponential && !is_square {
            self.edits.insert(it.span.start, "''.$power(");
            self.visit_expression(&it.left);
            self.edits.replace(it.left.span().end, it.right.span().start, ",");
            self.visit_expression(&it.right);
            return self.edits.insert(it.span.end, ")");
        }
        let before = self.assigned.len();
        let starts_statement =
            self.statement_start == Some(it.left.without_parentheses().span().start);
        walk::walk_binary_expression(self, it);
        if let Some(left) = it.left.without_parentheses().get_identifier_reference()
            && self.assigned[before..].contains(&left.name.as_str())
        {
            // A bracket at the start of a statement would continue the one before.
            let open = if starts_statement { "0,(0," } else { "(0," };
            self.edits.replace(left.span.start, left.span.end, format!("{open}{})", left.name));
        }
    }
}
