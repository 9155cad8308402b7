//! Rewrites the linked module's code: to be faster, and so that the host can stop it.

mod code;
mod guided;
mod offsets;
mod pauses;
pub(crate) mod profile;

use code::Code;
use wasm_encoder::{BranchHints, CodeSection, Module, RawSection, SectionId};
use wasmparser::{Parser, Payload};
use wasmtime::{Result, error::Context};

use crate::object::Object;

/// The functions of a linked module.
#[derive(Clone)]
pub(crate) struct Program<'a> {
    module: &'a [u8],
    /// By index. The first is the import, which has no code.
    functions: Vec<Code<'a>>,
    /// The function in each slot of the table, from slot 1.
    table: Vec<u32>,
    exports: Vec<(&'a str, u32)>,
}

impl<'a> Program<'a> {
    pub(crate) fn parse(module: &'a [u8]) -> Result<Self> {
        let object = Object::parse(module)?;
        let mut functions = vec![Code { parameters: 0, locals: vec![], ops: vec![], labels: 0 }];
        for (ty, body) in object.function_types[1..].iter().zip(&object.bodies) {
            functions.push(Code::parse(&object.types[*ty as usize], body)?);
        }
        Ok(Self { module, functions, table: object.elements, exports: object.function_exports })
    }

    /// A module that keeps counts in its memory, for [`Self::finish`].
    pub(crate) fn instrumented(mut self) -> Result<Vec<u8>> {
        let count = self.export("runpen_count")?;
        profile::instrument(&mut self, count);
        self.encode()
    }

    pub(crate) fn finish(mut self, counts: &[u8]) -> Result<Vec<u8>> {
        let (sites, pause) = (profile::read(&self, counts), self.export("runpen_refuel")?);
        guided::apply(&mut self, sites);
        self.functions.iter_mut().for_each(offsets::fold);
        pauses::insert(&mut self, pause);
        self.encode()
    }

    fn export(&self, wanted: &str) -> Result<u32> {
        let found = self.exports.iter().find(|(name, _)| *name == wanted);
        Ok(found.with_context(|| format!("nothing exports {wanted}"))?.1)
    }

    fn encode(&self) -> Result<Vec<u8>> {
        let (mut code, mut hints) = (CodeSection::new(), BranchHints::new());
        for (index, function) in (0..).zip(&self.functions).skip(1) {
            let (body, likely) = function.encode()?;
            code.function(&body);
            hints.function_hints(index, likely);
        }
        let mut module = Module::new();
        for payload in Parser::new(0).parse_all(self.module) {
            let payload: Payload<'_> = payload?;
            match payload.as_section() {
                Some((id, _)) if id == SectionId::Code as u8 => {
                    module.section(&hints).section(&code)
                }
                Some((id, range)) => module.section(&RawSection { id, data: &self.module[range] }),
                None => continue,
            };
        }
        Ok(module.finish())
    }
}
