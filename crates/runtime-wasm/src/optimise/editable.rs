//! A linked module, with its functions open to change.

use wasmparser::{FuncType, Operator, ValType};
use wasmtime::Result;

use super::code::Code;
use crate::object::Object;

#[derive(Clone)]
pub(super) struct Editable<'a> {
    pub(super) bytes: &'a [u8],
    /// Its types and function types include those that were added.
    pub(super) object: Object<'a>,
    /// By index. The first is the import, which has no code.
    pub(super) functions: Vec<Code<'a>>,
}

impl<'a> Editable<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let object = Object::parse(bytes)?;
        let mut functions = vec![Code::default()];
        for (ty, body) in object.function_types[1..].iter().zip(&object.bodies) {
            functions.push(Code::parse(&object.types[*ty as usize], body)?);
        }
        Ok(Self { bytes, object, functions })
    }

    /// Adds a function of straight-line code that returns an `i32`, and returns its index.
    pub(super) fn add_function(
        &mut self,
        name: &'a str,
        parameters: &[ValType],
        body: Vec<Operator<'a>>,
    ) -> u32 {
        let index = self.functions.len() as u32;
        self.object.function_types.push(self.object.types.len() as u32);
        self.object.types.push(FuncType::new(parameters.iter().copied(), [ValType::I32]));
        self.object.function_names.push((index, name));
        self.functions.push(Code::straight(parameters, body));
        index
    }
}
