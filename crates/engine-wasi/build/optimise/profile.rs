//! Counts what a training run does at each branch, call and block.

use wasmparser::Operator;

use super::Program;
use super::code::Op;

/// Where the counts are kept in the guest's memory: far beyond the heap of a training run.
pub(crate) const COUNTS_ADDRESS: usize = 256 << 20;
pub(crate) const COUNTS_BYTES: usize = 32 << 20;
const SITE_BYTES: usize = 16;

/// What `runpen_count` in `glue.wat` records of the values that pass one op.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub(super) reached: u32,
    pub(super) not_zero: u32,
    /// The value that a majority had, if any did, and by at least how much it led the rest.
    pub(super) usual: u32,
    pub(super) lead: u32,
}

/// Makes every function but `count` report to it.
pub(super) fn instrument(program: &mut Program<'_>, count: u32) {
    let mut addresses = (COUNTS_ADDRESS..COUNTS_ADDRESS + COUNTS_BYTES).step_by(SITE_BYTES);
    for (index, code) in (0..).zip(&mut program.functions) {
        for op in std::mem::take(&mut code.ops) {
            let address = is_site(&op).then(|| addresses.next().expect("too many sites"));
            let Some(address) = address.filter(|_| index != count) else {
                code.ops.push(op);
                continue;
            };
            let report = [
                Operator::I32Const { value: address as i32 },
                Operator::Call { function_index: count },
            ];
            let bare = [[Operator::I32Const { value: 0 }].as_slice(), &report, &[Operator::Drop]];
            match op {
                Op::Block(..) | Op::End => {
                    code.ops.push(op);
                    code.ops.extend(bare.concat().into_iter().map(Op::Plain));
                }
                Op::Plain(Operator::Call { .. }) => {
                    code.ops.extend(bare.concat().into_iter().map(Op::Plain).chain([op]))
                }
                _ => code.ops.extend(report.map(Op::Plain).into_iter().chain([op])),
            }
        }
    }
}

/// The site of each op of each function. A function's first says how often it was called.
pub(super) fn read(program: &Program<'_>, counts: &[u8]) -> Vec<Vec<Site>> {
    let mut sites = counts.as_chunks::<4>().0.as_chunks::<4>().0.iter().map(|words| {
        let [reached, not_zero, usual, lead] = words.map(u32::from_le_bytes);
        Site { reached, not_zero, usual, lead }
    });
    let mut site = |op| is_site(op).then(|| sites.next()).flatten().unwrap_or_default();
    program.functions.iter().map(|code| code.ops.iter().map(&mut site).collect()).collect()
}

fn is_site(op: &Op<'_>) -> bool {
    matches!(
        op,
        Op::Block(0, _)
            | Op::End
            | Op::If(..)
            | Op::BrIf(..)
            | Op::Plain(Operator::Call { .. } | Operator::CallIndirect { .. })
    )
}
