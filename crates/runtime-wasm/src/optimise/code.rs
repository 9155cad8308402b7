//! A function's code in a form that is easy to add to: branches name labels, not depths.

use std::convert::Infallible;

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BranchHint, Function};
use wasmparser::{BlockType, FuncType, FunctionBody, Operator, ValType};
use wasmtime::{Result, bail};

/// Unique within a function.
pub(super) type Label = u32;

#[derive(Clone)]
pub(super) enum Op<'a> {
    Block(Label, BlockType),
    Loop(Label, BlockType),
    If(Label, BlockType, Hint),
    Else,
    End,
    Br(Label),
    BrIf(Label, Hint),
    /// The last is the default.
    BrTable(Vec<Label>),
    Plain(Operator<'a>),
}

/// A branch hint: what the condition nearly always is, if that is known.
pub(super) type Hint = Option<bool>;

#[derive(Clone, Default)]
pub(super) struct Code<'a> {
    pub(super) parameters: u32,
    /// The parameters come first.
    pub(super) locals: Vec<ValType>,
    /// One block with the label 0. A `return` is a branch out of it.
    pub(super) ops: Vec<Op<'a>>,
    /// How many labels are in use.
    pub(super) labels: Label,
}

impl<'a> Code<'a> {
    pub(super) fn parse(ty: &FuncType, body: &FunctionBody<'a>) -> Result<Self> {
        let mut locals = ty.params().to_vec();
        for group in body.get_locals_reader()? {
            let (count, ty) = group?;
            locals.extend(std::iter::repeat_n(ty, count as usize));
        }
        let result = match ty.results() {
            [] => BlockType::Empty,
            &[result] => BlockType::Type(result),
            _ => bail!("a function has several results"),
        };
        let parameters = ty.params().len() as u32;
        let mut code = Self { parameters, locals, ops: vec![Op::Block(0, result)], labels: 1 };
        let mut open = vec![0];
        for operator in body.get_operators_reader()? {
            let at = |depth: u32| open[open.len() - 1 - depth as usize];
            let op = match operator? {
                Operator::Block { blockty } => Op::Block(code.new_label(), blockty),
                Operator::Loop { blockty } => Op::Loop(code.new_label(), blockty),
                Operator::If { blockty } => Op::If(code.new_label(), blockty, None),
                Operator::Else => Op::Else,
                Operator::End => Op::End,
                Operator::Return => Op::Br(0),
                Operator::Br { relative_depth } => Op::Br(at(relative_depth)),
                Operator::BrIf { relative_depth } => Op::BrIf(at(relative_depth), None),
                Operator::BrTable { targets } => {
                    let depths = targets.targets().chain([Ok(targets.default())]);
                    Op::BrTable(depths.map(|depth| depth.map(at)).collect::<Result<_, _>>()?)
                }
                other => Op::Plain(other),
            };
            op.track_nesting(&mut open);
            code.ops.push(op);
        }
        Ok(code)
    }

    /// A function of straight-line code that returns an `i32`.
    pub(super) fn straight(parameters: &[ValType], body: Vec<Operator<'a>>) -> Self {
        let mut ops = vec![Op::Block(0, BlockType::Type(ValType::I32))];
        ops.extend(body.into_iter().map(Op::Plain));
        ops.push(Op::End);
        Self { parameters: parameters.len() as u32, locals: parameters.to_vec(), ops, labels: 1 }
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    pub(super) fn new_local(&mut self, ty: ValType) -> u32 {
        self.locals.push(ty);
        self.locals.len() as u32 - 1
    }

    pub(super) fn encode(
        &self,
        encoder: &mut impl Reencode<Error = Infallible>,
    ) -> Result<(Function, Vec<BranchHint>)> {
        let locals = self.locals[self.parameters as usize..].iter().map(|&ty| encoder.val_type(ty));
        let mut function = Function::new_with_locals_types(locals.collect::<Result<Vec<_>, _>>()?);
        let mut open = Vec::new();
        let mut hints = Vec::new();
        let mut levels = vec![0; self.labels as usize];
        for op in &self.ops {
            if let Op::If(.., Some(likely)) | Op::BrIf(_, Some(likely)) = *op {
                let branch_func_offset = function.byte_len() as u32;
                hints.push(BranchHint { branch_func_offset, branch_hint_value: likely.into() });
            }
            let depth = |label: &Label| open.len() as u32 - levels[*label as usize];
            let mut out = function.instructions();
            match op {
                Op::Block(_, ty) => _ = out.block(encoder.block_type(*ty)?),
                Op::Loop(_, ty) => _ = out.loop_(encoder.block_type(*ty)?),
                Op::If(_, ty, _) => _ = out.if_(encoder.block_type(*ty)?),
                Op::Else => _ = out.else_(),
                Op::End => _ = out.end(),
                Op::Br(label) => _ = out.br(depth(label)),
                Op::BrIf(label, _) => _ = out.br_if(depth(label)),
                Op::BrTable(labels) => {
                    let (default, rest) = labels.split_last().expect("it has a default");
                    out.br_table(rest.iter().map(depth), depth(default));
                }
                Op::Plain(plain) => _ = function.instruction(&encoder.instruction(plain.clone())?),
            }
            if let Some(label) = op.track_nesting(&mut open) {
                levels[label as usize] = open.len() as u32;
            }
        }
        function.instructions().end();
        Ok((function, hints))
    }
}

impl Op<'_> {
    /// Updates the stack of open labels for this op, and returns the label that it opens.
    pub(super) fn track_nesting(&self, open: &mut Vec<Label>) -> Option<Label> {
        match *self {
            Self::Block(label, _) | Self::Loop(label, _) | Self::If(label, ..) => {
                open.push(label);
                return Some(label);
            }
            Self::End => _ = open.pop(),
            _ => {}
        }
        None
    }

    pub(super) fn relabel(&mut self, mut new: impl FnMut(Label) -> Label) {
        match self {
            Self::Block(label, _)
            | Self::Loop(label, _)
            | Self::If(label, ..)
            | Self::Br(label)
            | Self::BrIf(label, _) => *label = new(*label),
            Self::BrTable(labels) => labels.iter_mut().for_each(|label| *label = new(*label)),
            Self::Else | Self::End | Self::Plain(_) => {}
        }
    }

    pub(super) fn callee(&self) -> Option<u32> {
        match *self {
            Self::Plain(Operator::Call { function_index }) => Some(function_index),
            _ => None,
        }
    }
}
