//! Moves a field's offset from an addition into the load or store that uses it.
//!
//! The C compiler leaves the addition, as it may wrap round where an offset would not. That costs an
//! instruction and a register for each field. The two differ only for an address below the offset,
//! and nothing lies that low: it is the far end of the stack.

use wasmparser::{MemArg, Operator};

use super::code::{Code, Op};

/// Larger additions are not taken for field offsets.
const MAX_OFFSET: i32 = 4096;

/// Rewrites `load(a)` as `load offset=n (a - n)` where `a` looks like `x + n`, and Cranelift then
/// cancels the two. A wrong guess costs a subtraction, and changes no result.
pub(super) fn fold(code: &mut Code<'_>) {
    // For each value, the op that made it and what was last added to it. Branches empty this.
    let mut stack: Vec<(usize, i32)> = Vec::new();
    // For each local, what was last added to its value.
    let mut locals = vec![0; code.locals.len()];
    // For each op, what to subtract from its result.
    let mut subtract = vec![0; code.ops.len()];
    // For each open block, the locals that it has assigned.
    let mut assigned: Vec<Vec<u32>> = Vec::new();
    for at in 0..code.ops.len() {
        let (before, rest) = code.ops.split_at_mut(at);
        let operator = match &mut rest[0] {
            Op::Plain(operator) => operator,
            op => {
                stack.clear();
                match op {
                    Op::Block(..) | Op::If(..) => assigned.push(Vec::new()),
                    Op::Loop(..) => {
                        assigned.push(Vec::new());
                        for local in assigned_in(rest) {
                            locals[local as usize] = 0;
                        }
                    }
                    Op::End => {
                        for local in assigned.pop().unwrap_or_default() {
                            locals[local as usize] = 0;
                        }
                    }
                    _ => {}
                }
                continue;
            }
        };
        let top = stack.last().map_or(0, |&(_, added)| added);
        let added = match (&*operator, before.last()) {
            (
                Operator::I32Add,
                Some(&Op::Plain(Operator::I32Const { value: n @ 1..MAX_OFFSET })),
            ) => n,
            (&Operator::LocalGet { local_index }, _) => locals[local_index as usize],
            (&Operator::LocalSet { local_index } | &Operator::LocalTee { local_index }, _) => {
                locals[local_index as usize] = top;
                assigned.last_mut().expect("the function is a block").push(local_index);
                top
            }
            _ => 0,
        };
        let Some((inputs, outputs)) = arity(operator) else {
            stack.clear();
            continue;
        };
        let first = stack.len().checked_sub(inputs);
        if let (Some(access), Some(first)) = (access(operator), first) {
            let (maker, offset) = stack[first];
            access.offset += offset as u64;
            subtract[maker] = offset;
        }
        stack.truncate(first.unwrap_or(0));
        stack.extend(std::iter::repeat_n((at, added), outputs));
    }

    for (op, value) in std::mem::take(&mut code.ops).into_iter().zip(subtract) {
        code.ops.push(op);
        if value != 0 {
            code.ops
                .extend([Operator::I32Const { value: -value }, Operator::I32Add].map(Op::Plain));
        }
    }
}

/// The locals that the block at the start of `ops` assigns.
fn assigned_in(ops: &[Op<'_>]) -> impl Iterator<Item = u32> {
    let mut open = Vec::new();
    let block = ops.iter().take_while(move |op| {
        op.track_nesting(&mut open);
        !open.is_empty()
    });
    block.filter_map(|op| match *op {
        Op::Plain(Operator::LocalSet { local_index } | Operator::LocalTee { local_index }) => {
            Some(local_index)
        }
        _ => None,
    })
}

/// How many values it takes and leaves, unless that depends on a type, as for a call.
fn arity(operator: &Operator<'_>) -> Option<(usize, usize)> {
    macro_rules! arities {
        (@of arity $inputs:literal -> $outputs:literal) => { Some(($inputs, $outputs)) };
        (@of arity custom) => { None };
        ($(@$proposal:ident $op:ident $({ $($fields:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
            match operator {
                $(Operator::$op { .. } => arities!(@of $($arity)*),)*
                _ => None,
            }
        };
    }
    wasmparser::for_each_operator!(arities)
}

/// The address is the first value that each of these takes.
fn access<'a>(operator: &'a mut Operator<'_>) -> Option<&'a mut MemArg> {
    macro_rules! accesses {
        ($($op:ident)*) => {
            match operator {
                $(Operator::$op { memarg })|* => Some(memarg),
                _ => None,
            }
        };
    }
    accesses! {
        I32Load I32Load8S I32Load8U I32Load16S I32Load16U F32Load F64Load
        I64Load I64Load8S I64Load8U I64Load16S I64Load16U I64Load32S I64Load32U
        I32Store I32Store8 I32Store16 I64Store I64Store8 I64Store16 I64Store32 F32Store F64Store
    }
}
