//! Rewrites the linked module's code: to be faster, and so that the host can stop it.

mod code;
mod guided;
mod layout;
mod offsets;
mod pauses;
pub(crate) mod profile;

use std::rc::Rc;

use code::Code;
use wasmtime::{Result, error::Context};

use crate::object::Object;

/// A linked module, with its functions open to change.
#[derive(Clone)]
pub(crate) struct Program<'a> {
    module: &'a [u8],
    object: Rc<Object<'a>>,
    /// By index. The first is the import, which has no code.
    functions: Vec<Code<'a>>,
}

impl<'a> Program<'a> {
    pub(crate) fn parse(module: &'a [u8]) -> Result<Self> {
        let object = Rc::new(Object::parse(module)?);
        let mut functions = vec![Code { parameters: 0, locals: vec![], ops: vec![], labels: 0 }];
        for (ty, body) in object.function_types[1..].iter().zip(&object.bodies) {
            functions.push(Code::parse(&object.types[*ty as usize], body)?);
        }
        Ok(Self { module, object, functions })
    }

    /// A module that keeps counts in its memory, for [`Self::finish`].
    pub(crate) fn instrumented(mut self) -> Result<Vec<u8>> {
        let count = self.export("runpen_count")?;
        profile::instrument(&mut self, count);
        layout::encode(&self, |_| 0)
    }

    pub(crate) fn finish(mut self, counts: &[u8]) -> Result<Vec<u8>> {
        let (sites, pause) = (profile::read(&self, counts), self.export("runpen_refuel")?);
        let calls: Vec<_> =
            sites.iter().map(|all| all.first().map_or(0, |it| it.reached)).collect();
        guided::apply(&mut self, sites);
        self.functions.iter_mut().for_each(offsets::fold);
        pauses::insert(&mut self, pause);
        layout::encode(&self, |function| calls[function as usize])
    }

    fn export(&self, wanted: &str) -> Result<u32> {
        let found = self.object.function_exports.iter().find(|(name, _)| *name == wanted);
        Ok(found.with_context(|| format!("nothing exports {wanted}"))?.1)
    }
}
