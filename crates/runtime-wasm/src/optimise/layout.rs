//! Writes the module: only the functions that can run, with the busiest together. Loading takes
//! time for each function, and a first run for each page of code that it touches.

use std::cmp::Reverse;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    BranchHints, CodeSection, ElementSection, ExportSection, FunctionSection, Module, NameMap,
    NameSection, RawSection, TypeSection,
};
use wasmparser::{Parser, Payload};
use wasmtime::Result;

use super::code::Op;
use super::editable::Editable;

/// Encodes `module`. `calls` says how often each function was called in training, and may be empty.
pub(super) fn encode(module: &Editable<'_>, calls: &[u32], keep_names: bool) -> Result<Vec<u8>> {
    let mut order = reachable(module);
    order.sort_by_key(|&function| Reverse(calls.get(function as usize).copied().unwrap_or(0)));
    let mut renumber = Renumber(vec![0; module.functions.len()]);
    for (new, &old) in (1..).zip(&order) {
        renumber.0[old as usize] = new;
    }

    let mut types = TypeSection::new();
    for ty in &module.object.types {
        types.ty().func_type(&renumber.func_type(ty.clone())?);
    }
    let mut declarations = FunctionSection::new();
    let mut code = CodeSection::new();
    let mut hints = BranchHints::new();
    for (new, &old) in (1..).zip(&order) {
        let (body, body_hints) = module.functions[old as usize].encode(&mut renumber)?;
        declarations.function(module.object.function_types[old as usize]);
        code.function(&body);
        hints.function_hints(new, body_hints);
    }

    let mut output = Module::new();
    for payload in Parser::new(0).parse_all(module.bytes) {
        match payload? {
            Payload::TypeSection(_) => output.section(&types),
            Payload::FunctionSection(_) => output.section(&declarations),
            Payload::ExportSection(old) => {
                let mut exports = ExportSection::new();
                renumber.parse_export_section(&mut exports, old)?;
                output.section(&exports)
            }
            Payload::ElementSection(old) => {
                let mut elements = ElementSection::new();
                renumber.parse_element_section(&mut elements, old)?;
                output.section(&elements)
            }
            Payload::CodeSectionStart { .. } => output.section(&hints).section(&code),
            Payload::CustomSection(_) => continue,
            other if let Some((id, range)) = other.as_section() => {
                output.section(&RawSection { id, data: &module.bytes[range] })
            }
            _ => continue,
        };
    }
    if keep_names {
        output.section(&names(module, &renumber));
    }
    Ok(output.finish())
}

/// The new index of each function. It is 0 for the import, and for a function that is dropped.
struct Renumber(Vec<u32>);

impl Reencode for Renumber {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.0[function as usize])
    }
}

/// The defined functions that an export or the table can lead to, in order.
fn reachable(module: &Editable<'_>) -> Vec<u32> {
    let exported = module.object.function_exports.iter().map(|&(_, function)| function);
    let mut pending: Vec<_> = exported.chain(module.object.elements.iter().copied()).collect();
    let mut is_reached = vec![false; module.functions.len()];
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut is_reached[function as usize], true) {
            pending.extend(module.functions[function as usize].ops.iter().filter_map(Op::callee));
        }
    }
    (1..is_reached.len() as u32).filter(|&function| is_reached[function as usize]).collect()
}

fn names(module: &Editable<'_>, renumber: &Renumber) -> NameSection {
    let named = module.object.function_names.iter();
    let renumbered = named.map(|&(old, name)| (renumber.0[old as usize], name));
    let mut kept: Vec<_> = renumbered.filter(|&(new, _)| new > 0).collect();
    kept.sort();
    let mut map = NameMap::new();
    for (new, name) in kept {
        map.append(new, name);
    }
    let mut section = NameSection::new();
    section.functions(&map);
    section
}
