//! Writes the module: only the functions that can run, with the busiest together. Loading takes
//! time for each function, and a first run for each page of code that it touches.

use std::cmp::Reverse;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    BranchHints, CodeSection, ElementSection, ExportSection, FunctionSection, Module, NameMap,
    NameSection, RawSection,
};
use wasmparser::{Parser, Payload};
use wasmtime::Result;

use super::Program;
use super::code::Op;

/// The new index of each function that is kept.
struct Renumber(Vec<u32>);

impl Reencode for Renumber {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.0[function as usize])
    }
}

/// `calls` says how often each function was called in training.
pub(super) fn encode(program: &Program<'_>, calls: impl Fn(u32) -> u32) -> Result<Vec<u8>> {
    let (object, mut order) = (&program.object, reachable(program));
    order.sort_by_key(|&function| (Reverse(calls(function)), function));
    let mut renumber = Renumber(vec![0; program.functions.len()]);
    (1..).zip(&order).for_each(|(new, &old)| renumber.0[old as usize] = new);

    let (mut declared, mut code) = (FunctionSection::new(), CodeSection::new());
    let mut hints = BranchHints::new();
    for (new, &old) in (1..).zip(&order) {
        let (body, likely) = program.functions[old as usize].encode(&mut renumber)?;
        declared.function(object.function_types[old as usize]);
        code.function(&body);
        hints.function_hints(new, likely);
    }

    let (mut exports, mut elements) = (ExportSection::new(), ElementSection::new());
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(program.module) {
        match payload? {
            Payload::FunctionSection(_) => module.section(&declared),
            Payload::ExportSection(old) => {
                renumber.parse_export_section(&mut exports, old)?;
                module.section(&exports)
            }
            Payload::ElementSection(old) => {
                renumber.parse_element_section(&mut elements, old)?;
                module.section(&elements)
            }
            Payload::CodeSectionStart { .. } => module.section(&hints).section(&code),
            // Every start would read the names, so they are only for those who ask for debug info.
            Payload::CustomSection(_) if std::env::var("DEBUG")? == "false" => continue,
            Payload::CustomSection(_) => module.section(&names(program, &renumber)),
            other if let Some((id, range)) = other.as_section() => {
                module.section(&RawSection { id, data: &program.module[range] })
            }
            _ => continue,
        };
    }
    Ok(module.finish())
}

/// All that the host or the table can lead to, but for the import.
fn reachable(program: &Program<'_>) -> Vec<u32> {
    let exported = program.object.function_exports.iter().map(|&(_, function)| function);
    let mut pending: Vec<_> = exported.chain(program.object.elements.iter().copied()).collect();
    let mut is_reached = vec![false; program.functions.len()];
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut is_reached[function as usize], true) {
            pending.extend(program.functions[function as usize].ops.iter().filter_map(Op::callee));
        }
    }
    (1..is_reached.len() as u32).filter(|&function| is_reached[function as usize]).collect()
}

fn names(program: &Program<'_>, renumber: &Renumber) -> NameSection {
    let named = program.object.function_names.iter();
    let mut kept: Vec<_> = named.map(|&(old, name)| (renumber.0[old as usize], name)).collect();
    kept.sort();
    let (mut map, mut section) = (NameMap::new(), NameSection::new());
    kept.into_iter().filter(|&(new, _)| new > 0).for_each(|(new, name)| map.append(new, name));
    section.functions(&map);
    section
}
