//! Does a long copy or fill in pieces, so that metering can pause between them. One instruction over
//! a hundred megabytes of new pages would otherwise hold its thread for a large part of a second.

use wasmparser::Operator::{
    Call, Drop, I32Add, I32Const, I32GtU, I32Sub, LocalGet, LocalSet, MemoryCopy, MemoryFill,
};
use wasmparser::{BlockType, Operator, ValType};

use super::code::{Code, Op};
use super::editable::Editable;

const PIECE_BYTES: i32 = 1 << 20;
const PIECE: Operator<'_> = I32Const { value: PIECE_BYTES };
const COPY: Operator<'_> = MemoryCopy { dst_mem: 0, src_mem: 0 };
const FILL: Operator<'_> = MemoryFill { mem: 0 };

// The parameters of the added functions. A fill's source is its byte.
const TARGET: Operator<'_> = LocalGet { local_index: 0 };
const SOURCE: Operator<'_> = LocalGet { local_index: 1 };
const LENGTH: Operator<'_> = LocalGet { local_index: 2 };

pub(super) fn apply(module: &mut Editable<'_>) {
    let existing = module.functions.len();
    let copy = add(module, "copy_in_pieces", COPY, |code| {
        // Where the two overlap, no piece may overwrite what a later one reads.
        let label = code.new_label();
        code.ops.extend([TARGET, SOURCE, I32GtU].map(Op::Plain));
        code.ops.push(Op::If(label, BlockType::Empty, None));
        while_long(code, &[TARGET, LENGTH, I32Add, SOURCE, LENGTH, I32Add, PIECE, COPY]);
        code.ops.push(Op::Else);
        let advance =
            |local_index| [LocalGet { local_index }, PIECE, I32Add, LocalSet { local_index }];
        while_long(code, &[[TARGET, SOURCE, PIECE, COPY], advance(0), advance(1)].concat());
        code.ops.push(Op::End);
    });
    let fill = add(module, "fill_in_pieces", FILL, |code| {
        while_long(code, &[TARGET, LENGTH, I32Add, SOURCE, PIECE, FILL]);
    });
    for code in &mut module.functions[..existing] {
        divert(code, copy, fill);
    }
}

/// Adds a function that does the whole `pieces`, and then `instruction` on the rest.
fn add<'a>(
    module: &mut Editable<'a>,
    name: &'a str,
    instruction: Operator<'a>,
    pieces: impl FnOnce(&mut Code<'a>),
) -> u32 {
    let rest = vec![TARGET, SOURCE, LENGTH, instruction, I32Const { value: 0 }];
    let index = module.add_function(name, &[ValType::I32; 3], rest);
    let code = &mut module.functions[index as usize];
    let rest = code.ops.split_off(1);
    pieces(code);
    code.ops.extend(rest);
    index
}

/// Adds `while length > PIECE { length -= PIECE; body }`.
fn while_long<'a>(code: &mut Code<'a>, body: &[Operator<'a>]) {
    let again = code.new_label();
    let label = code.new_label();
    code.ops.push(Op::Loop(again, BlockType::Empty));
    code.ops.extend([LENGTH, PIECE, I32GtU].map(Op::Plain));
    code.ops.push(Op::If(label, BlockType::Empty, None));
    code.ops.extend([LENGTH, PIECE, I32Sub, LocalSet { local_index: 2 }].map(Op::Plain));
    code.ops.extend(body.iter().cloned().map(Op::Plain));
    code.ops.extend([Op::Br(again), Op::End, Op::End]);
}

/// Makes each copy or fill that may be long call its function when it is.
fn divert(code: &mut Code<'_>, copy: u32, fill: u32) {
    for op in std::mem::take(&mut code.ops) {
        let is_short =
            matches!(code.ops.last(), Some(Op::Plain(I32Const { value: 0..=PIECE_BYTES })));
        let function_index = match op {
            Op::Plain(MemoryCopy { .. }) if !is_short => copy,
            Op::Plain(MemoryFill { .. }) if !is_short => fill,
            _ => {
                code.ops.push(op);
                continue;
            }
        };
        let locals = [(); 3].map(|()| code.new_local(ValType::I32));
        let operands = locals.map(|local_index| Op::Plain(LocalGet { local_index }));
        let label = code.new_label();
        code.ops
            .extend(locals.iter().rev().map(|&local_index| Op::Plain(LocalSet { local_index })));
        code.ops.extend([LocalGet { local_index: locals[2] }, PIECE, I32GtU].map(Op::Plain));
        code.ops.push(Op::If(label, BlockType::Empty, Some(false)));
        code.ops.extend(operands.clone());
        code.ops.extend([Op::Plain(Call { function_index }), Op::Plain(Drop), Op::Else]);
        code.ops.extend(operands);
        code.ops.extend([op, Op::End]);
    }
}
