//! Counts what a training run does at each branch, call and block.

use std::fmt;
use std::ops::Range;

use wasmparser::{MemArg, Operator, ValType};
use wasmtime::Result;
use wasmtime::error::Context;

use super::code::Op;
use super::editable::Editable;

/// Where the counters are in the guest's memory: far beyond the heap of a training run.
pub(crate) const COUNTERS: Range<usize> = 256 << 20..288 << 20;
const SITE_BYTES: usize = 16;

/// What a training run did at each *site*: a function's entry, an `if`, a `br_if`, a call, or the
/// end of a block.
#[derive(Clone, Default)]
pub struct Profile(Vec<u8>);

impl Profile {
    /// Reads a stored profile. Sites that it lacks count as never reached.
    ///
    /// Each site, in the order of the code, has four little-endian `u32`s about the condition or
    /// table slot there: how often it was reached, how often it was not zero, the value that a
    /// majority had, and by at least how much that value led the others.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (sites, _) = bytes.as_chunks::<SITE_BYTES>();
        let last = sites.iter().rposition(|site| *site != [0; SITE_BYTES]);
        Self(sites[..last.map_or(0, |last| last + 1)].as_flattened().to_vec())
    }

    /// The bytes to store. They fit only the program that was profiled.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The counts for each op of each function. A function's first says how often it was called.
    pub(super) fn sites(&self, module: &Editable<'_>) -> Vec<Vec<Site>> {
        let (words, _) = self.0.as_chunks::<4>();
        let mut recorded = words.as_chunks::<4>().0.iter().map(|words| {
            let [reached, not_zero, usual, lead] = words.map(u32::from_le_bytes);
            Site { reached, not_zero, usual, lead }
        });
        let mut site = |op| match is_site(op) {
            true => recorded.next().unwrap_or_default(),
            false => Site::default(),
        };
        module.functions.iter().map(|code| code.ops.iter().map(&mut site).collect()).collect()
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Profile").field("sites", &(self.0.len() / SITE_BYTES)).finish()
    }
}

/// The four counters that [`Profile::from_bytes`] describes.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub(super) reached: u32,
    pub(super) not_zero: u32,
    pub(super) usual: u32,
    pub(super) lead: u32,
}

/// Makes every site update its counters.
pub(super) fn instrument(module: &mut Editable<'_>) -> Result<()> {
    let record = module.add_function("record", &[ValType::I32; 2], record_body());
    let mut addresses = COUNTERS.step_by(SITE_BYTES);
    for code in &mut module.functions[..record as usize] {
        for op in std::mem::take(&mut code.ops) {
            if !is_site(&op) {
                code.ops.push(op);
                continue;
            }
            let address = addresses.next().context("the program has too many sites to profile")?;
            let record_value = [
                Op::Plain(Operator::I32Const { value: address as i32 }),
                Op::Plain(Operator::Call { function_index: record }),
            ];
            let record_visit = [Op::Plain(Operator::I32Const { value: 0 })]
                .into_iter()
                .chain(record_value.clone())
                .chain([Op::Plain(Operator::Drop)]);
            match op {
                Op::Block(..) | Op::End => code.ops.extend([op].into_iter().chain(record_visit)),
                Op::Plain(Operator::Call { .. }) => code.ops.extend(record_visit.chain([op])),
                _ => code.ops.extend(record_value.into_iter().chain([op])),
            }
        }
    }
    Ok(())
}

/// `record(value, site)` updates the counters at the address `site`, and returns `value`.
fn record_body() -> Vec<Operator<'static>> {
    use Operator::{I32Add, I32Const, I32Eq, I32Load, I32Ne, I32Store, LocalGet, Select};
    const VALUE: Operator<'_> = LocalGet { local_index: 0 };
    const SITE: Operator<'_> = LocalGet { local_index: 1 };
    let [reached, not_zero, usual, lead] =
        [0, 4, 8, 12].map(|offset| MemArg { align: 2, max_align: 2, offset, memory: 0 });
    let number = |value| I32Const { value };
    let load = |memarg| I32Load { memarg };
    let add = |memarg, amount: &[Operator<'static>]| {
        [&[SITE, SITE, load(memarg)], amount, &[I32Add, I32Store { memarg }]].concat()
    };
    [
        add(reached, &[number(1)]),
        add(not_zero, &[VALUE, number(0), I32Ne]),
        // Boyer and Moore's majority vote: this value becomes the usual one if none leads. Then
        // the lead grows if the two are equal, and shrinks if not.
        vec![SITE, SITE, load(usual), VALUE, SITE, load(lead), Select, I32Store { memarg: usual }],
        add(lead, &[number(1), number(-1), VALUE, SITE, load(usual), I32Eq, Select]),
        vec![VALUE],
    ]
    .concat()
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
