//! Renumbers one object's code for the linked module.

use std::convert::Infallible;

use wasm_encoder::Instruction;
use wasm_encoder::reencode::{self, Reencode};
use wasmparser::{FuncType, FunctionBody, Operator};
use wasmtime::{Result, bail};

use super::resolve::Global;

/// One function of the linked module, for [`Linker::link_patched`](crate::Linker::link_patched).
#[derive(Debug)]
#[non_exhaustive]
pub struct Body<'a> {
    /// Its index in the linked module.
    pub index: u32,
    /// Its type.
    pub ty: &'a FuncType,
    /// Its instructions, with the final `end`. The only global in them is the stack pointer.
    pub code: Vec<Instruction<'a>>,
}

impl Body<'_> {
    /// The index of the global that points to the top of the C stack.
    pub const STACK_POINTER: u32 = 0;
}

pub(super) struct Relocator<'a> {
    pub(super) first_type: u32,
    pub(super) functions: &'a [u32],
    pub(super) globals: &'a [Global],
}

impl Relocator<'_> {
    pub(super) fn code<'a>(&mut self, body: &FunctionBody<'a>) -> Result<Vec<Instruction<'a>>> {
        let mut code = Vec::new();
        for operator in body.get_operators_reader()? {
            code.push(match operator? {
                Operator::GlobalGet { global_index } => match self.globals[global_index as usize] {
                    Global::StackPointer => Instruction::GlobalGet(Body::STACK_POINTER),
                    Global::Constant(value) => Instruction::I32Const(value as i32),
                },
                Operator::GlobalSet { global_index } => match self.globals[global_index as usize] {
                    Global::StackPointer => Instruction::GlobalSet(Body::STACK_POINTER),
                    Global::Constant(_) => {
                        bail!("code writes to a global that is linked as a constant")
                    }
                },
                Operator::TableSet { .. }
                | Operator::TableGrow { .. }
                | Operator::TableFill { .. }
                | Operator::TableCopy { .. }
                | Operator::TableInit { .. } => {
                    bail!("a table that changes would be state that a snapshot of memory misses")
                }
                Operator::RefFunc { .. }
                | Operator::ElemDrop { .. }
                | Operator::MemoryInit { .. }
                | Operator::DataDrop { .. } => {
                    bail!("references to functions and segments are not supported")
                }
                other => self.instruction(other)?,
            });
        }
        Ok(code)
    }
}

impl Reencode for Relocator<'_> {
    type Error = Infallible;

    fn type_index(&mut self, ty: u32) -> Result<u32, reencode::Error> {
        Ok(self.first_type + ty)
    }

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.functions[function as usize])
    }
}
