//! Uses a profile: moves rare code out of the way, and inlines the calls that are made most.

use std::collections::HashMap;

use wasmparser::{BlockType, Operator, ValType};

use super::Program;
use super::code::{Code, Op};
use super::profile::Site;

/// A function that passed fewer sites than this in training is left as it is.
const WARM: u32 = 2000;
/// What happens at most once in this many times is rare.
const RARE: u32 = 50;
/// A function is inlined where it was called this often for each of its ops, unless it is too long.
const CALLS_PER_OP: usize = 20;
const MOST_INLINED_OPS: usize = 1500;

pub(super) fn apply(program: &mut Program<'_>, sites: Vec<Vec<Site>>) {
    let mut guide = Guide { program, sites };
    for function in 0..guide.sites.len() {
        guide.improve(function as u32);
    }
}

struct Guide<'p, 'a> {
    program: &'p mut Program<'a>,
    /// Empty for a function once work on it has begun.
    sites: Vec<Vec<Site>>,
}

impl<'a> Guide<'_, 'a> {
    fn improve(&mut self, function: u32) {
        let sites = std::mem::take(&mut self.sites[function as usize]);
        if sites.iter().map(|site| u64::from(site.reached)).sum::<u64>() < WARM.into() {
            return;
        }
        let (calls, mut copies) = (sites[0].reached, HashMap::new());
        let mut code = self.program.functions[function as usize].clone();
        let is_rare = |count: u32, of: u32| count <= of / RARE;
        // Which labels take no value, so that a branch to them can move into a block.
        let mut bare = vec![false; code.labels as usize];
        let last = code.ops.len() - 1;
        for (at, (op, site)) in std::mem::take(&mut code.ops).into_iter().zip(sites).enumerate() {
            let likely = match site.not_zero {
                taken if is_rare(site.reached - taken, site.reached.max(calls)) => Some(true),
                taken if is_rare(taken, site.reached) => Some(false),
                _ => None,
            };
            if let Op::Block(label, BlockType::Empty) | Op::Loop(label, BlockType::Empty) = op {
                bare[label as usize] = true;
            }
            match op {
                Op::If(label, ty, _) => code.ops.push(Op::If(label, ty, likely)),
                // A hint on the branch itself would call its target rare, however else it is reached.
                Op::BrIf(label, _) if likely == Some(false) && bare[label as usize] => {
                    let rare = Op::If(code.label(), BlockType::Empty, likely);
                    code.ops.extend([rare, Op::Br(label), Op::End]);
                }
                Op::BrIf(label, _) => {
                    code.ops.push(Op::BrIf(label, likely.filter(|&likely| likely)))
                }
                // Only a branch can carry a hint. Cranelift removes this one, and keeps the hint.
                Op::End if at < last && is_rare(site.reached, calls) => {
                    let label = code.label();
                    let always = Op::Plain(Operator::I32Const { value: 1 });
                    code.ops.extend([Op::End, Op::Block(label, BlockType::Empty), always]);
                    code.ops.extend([Op::BrIf(label, Some(false)), Op::End]);
                }
                Op::Plain(Operator::Call { function_index }) => {
                    self.call(&mut code, function_index, site.reached, &mut copies)
                }
                // A call through a pointer that usually has one target tries that first.
                Op::Plain(Operator::CallIndirect { type_index, .. })
                    if site.lead > WARM.max(site.reached / 4) =>
                {
                    let local_index = code.local(ValType::I32);
                    let usual = Operator::I32Const { value: site.usual as i32 };
                    code.ops.extend(
                        [Operator::LocalTee { local_index }, usual, Operator::I32Eq].map(Op::Plain),
                    );
                    let guess = Op::If(code.label(), BlockType::FuncType(type_index), None);
                    code.ops.push(guess);
                    // Slot 0 is the null pointer.
                    let callee = self.program.object.elements[site.usual as usize - 1];
                    self.call(&mut code, callee, site.lead, &mut copies);
                    code.ops.extend([
                        Op::Else,
                        Op::Plain(Operator::LocalGet { local_index }),
                        op,
                        Op::End,
                    ]);
                }
                _ => code.ops.push(op),
            }
        }
        self.program.functions[function as usize] = code;
    }

    /// Adds a call that was made `count` times, or a copy of the callee if that pays for its size.
    /// `copies` has the first local of each function copied so far, for the next copy to use again.
    fn call(
        &mut self,
        code: &mut Code<'a>,
        callee: u32,
        count: u32,
        copies: &mut HashMap<u32, u32>,
    ) {
        if count > 0 {
            self.improve(callee);
        }
        let inner = &self.program.functions[callee as usize];
        let size = inner.ops.len();
        if !(1..MOST_INLINED_OPS).contains(&size) || (count as usize) < size * CALLS_PER_OP {
            return code.ops.push(Op::Plain(Operator::Call { function_index: callee }));
        }
        let first = *copies.entry(callee).or_insert_with(|| {
            code.locals.extend(&inner.locals);
            (code.locals.len() - inner.locals.len()) as u32
        });
        for (local, ty) in inner.locals.iter().enumerate().rev() {
            if local as u32 >= inner.parameters {
                code.ops.push(Op::Plain(zero(*ty)));
            }
            code.ops.push(Op::Plain(Operator::LocalSet { local_index: first + local as u32 }));
        }
        code.ops.extend(inner.ops.iter().cloned().map(|mut op| {
            op.relabel(|label| code.labels + label);
            if let Op::Plain(
                Operator::LocalGet { local_index }
                | Operator::LocalSet { local_index }
                | Operator::LocalTee { local_index },
            ) = &mut op
            {
                *local_index += first;
            }
            op
        }));
        code.labels += inner.labels;
    }
}

fn zero(ty: ValType) -> Operator<'static> {
    match ty {
        ValType::I32 => Operator::I32Const { value: 0 },
        ValType::I64 => Operator::I64Const { value: 0 },
        ValType::F32 => Operator::F32Const { value: 0.0.into() },
        ValType::F64 => Operator::F64Const { value: 0.0.into() },
        ValType::V128 | ValType::Ref(_) => {
            unreachable!("the interpreter has no local of type {ty}")
        }
    }
}
