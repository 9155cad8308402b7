//! Renumbers one object's code for the linked module.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{BlockType, Function, Instruction};
use wasmparser::{FuncType, FunctionBody, Operator};
use wasmtime::Result;

use crate::patches;

const FRAME_BYTES: i32 = 64;

pub(crate) struct Rewrite<'a> {
    pub(crate) first_type: u32,
    pub(crate) functions: &'a [u32],
    /// `None` is the stack pointer.
    pub(crate) globals: &'a [Option<u32>],
    pub(crate) stack_checks: [u32; 2],
    pub(crate) parser_overflow: u32,
    pub(crate) sqlite_header_check: u32,
}

impl Rewrite<'_> {
    /// CPython guards recursion by looking at its C stack, but a function that keeps all its
    /// variables in locals takes little or none, and would recurse until the machine's stack ran out.
    /// Each such function is given a frame.
    pub(crate) fn body(
        &mut self,
        number: u32,
        ty: &FuncType,
        body: &FunctionBody<'_>,
    ) -> Result<Function> {
        let operators = body.get_operators_reader()?.into_iter();
        let mut code = operators
            .map(|operator| Ok(self.instruction(operator?)?))
            .collect::<Result<Vec<_>>>()?;
        patches::deepen_parser(&mut code, self.parser_overflow)?;
        if number == self.sqlite_header_check {
            patches::accept_wal_databases(&mut code)?;
        }
        let checks = code.iter().any(
            |one| matches!(one, Instruction::Call(callee) if self.stack_checks.contains(callee)),
        );
        let makes_frame = |run: &[_]| {
            matches!(
                run,
                [Instruction::GlobalGet(_), Instruction::I32Const(bytes), Instruction::I32Sub]
                    if !checks || *bytes >= FRAME_BYTES
            )
        };
        // A function that reads the stack pointer and makes no frame is measuring the stack.
        let measures = code.iter().any(|one| matches!(one, Instruction::GlobalGet(_)));
        let recurses = code
            .iter()
            .any(|one| matches!(one, Instruction::Call(_) | Instruction::CallIndirect { .. }));
        let needs_frame = (checks || measures && recurses) && !code.windows(3).any(makes_frame);

        let mut function = self.new_function_with_parsed_locals(body)?;
        let move_stack = |function: &mut Function, bytes| {
            function.instructions().global_get(0).i32_const(bytes).i32_add().global_set(0);
        };
        if needs_frame {
            move_stack(&mut function, -FRAME_BYTES);
            let result = ty.results().first().map(|&result| self.val_type(result)).transpose()?;
            // The body's own `end` closes this block.
            function.instructions().block(result.map_or(BlockType::Empty, BlockType::Result));
        }
        for instruction in &code {
            if needs_frame && matches!(instruction, Instruction::Return) {
                move_stack(&mut function, FRAME_BYTES);
            }
            function.instruction(instruction);
        }
        if needs_frame {
            move_stack(&mut function, FRAME_BYTES);
            function.instructions().end();
        }
        Ok(function)
    }
}

impl Reencode for Rewrite<'_> {
    type Error = Infallible;

    fn type_index(&mut self, ty: u32) -> Result<u32, reencode::Error> {
        Ok(self.first_type + ty)
    }

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.functions[function as usize])
    }

    fn global_index(&mut self, global: u32) -> Result<u32, reencode::Error> {
        assert!(self.globals[global as usize].is_none(), "code writes to a constant");
        Ok(0)
    }

    fn instruction<'a>(
        &mut self,
        operator: Operator<'a>,
    ) -> Result<Instruction<'a>, reencode::Error> {
        use Operator::{GlobalGet, TableCopy, TableFill, TableGrow, TableInit, TableSet};
        assert!(
            !matches!(
                operator,
                TableSet { .. }
                    | TableGrow { .. }
                    | TableFill { .. }
                    | TableCopy { .. }
                    | TableInit { .. }
            ),
            "a table that changes would be state that a snapshot of memory misses"
        );
        match operator {
            GlobalGet { global_index } if let Some(value) = self.globals[global_index as usize] => {
                Ok(Instruction::I32Const(value as i32))
            }
            other => reencode::utils::instruction(self, other),
        }
    }
}
