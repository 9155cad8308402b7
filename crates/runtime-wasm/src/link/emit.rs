//! Writes the linked module.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType, Module,
    NameMap, NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};
use wasmtime::Result;
use wasmtime::error::Context;

use super::relocate::{Body, Relocator};
use super::resolve::{INITIALISERS, Resolver, Symbols};
use crate::abi::{FUEL_EXPORT, MEMORY_EXPORT, PAGE_BYTES, STACK_EXPORT, SYSCALL_ARGUMENTS};
use crate::object::evaluate;

/// No object's code can reach this global, since relocation leaves it only the stack pointer.
pub(crate) const FUEL_GLOBAL: u32 = 1;

type Patch<'p> = dyn FnMut(&mut Body<'_>, &Symbols<'_>) -> Result<()> + 'p;

/// A linked module, which is not yet metered, and what it needs to start.
#[derive(Clone)]
pub struct Linked {
    module: Vec<u8>,
    data: Vec<(u32, Vec<u8>)>,
    addresses: HashMap<String, u32>,
    /// The exports to call once the data is in memory.
    pub(crate) initialisers: Vec<String>,
    pub(crate) stack_bytes: usize,
}

impl Linked {
    /// The module. It has no data, since an instance gets its memory from a snapshot.
    pub fn module(&self) -> &[u8] {
        &self.module
    }

    /// The objects' initial data, by address.
    pub fn data(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.data.iter().map(|(address, bytes)| (*address, bytes.as_slice()))
    }

    /// The address of an exported variable.
    ///
    /// # Errors
    ///
    /// If no object exports it.
    pub fn address(&self, name: &str) -> Result<u32> {
        self.addresses.get(name).copied().with_context(|| format!("nothing defines {name}"))
    }
}

impl fmt::Debug for Linked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Linked")
            .field("module_bytes", &self.module.len())
            .field("stack_bytes", &self.stack_bytes)
            .finish_non_exhaustive()
    }
}

pub(super) fn emit(resolver: &Resolver<'_>, patch: &mut Patch<'_>) -> Result<Linked> {
    let Functions { types, declarations, code } = functions(resolver, patch)?;
    let (exports, initialisers) = exports(resolver);
    let slots = resolver.table.len() as u64 + 1;
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: slots,
        maximum: Some(slots),
        shared: false,
    };
    let memory = MemoryType {
        minimum: u64::from(resolver.heap_end()) / PAGE_BYTES as u64,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    let stack_bytes = resolver.options.stack_bytes;
    let variable = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    let mut globals = GlobalSection::new();
    globals.global(variable, &ConstExpr::i32_const(stack_bytes as i32));
    globals.global(variable, &ConstExpr::i32_const(0));
    let mut elements = ElementSection::new();
    elements.active(None, &ConstExpr::i32_const(1), Elements::Functions((&resolver.table).into()));

    let mut module = Module::new();
    module
        .section(&types)
        .section(ImportSection::new().import("host", "syscall", EntityType::Function(0)))
        .section(&declarations)
        .section(TableSection::new().table(table))
        .section(MemorySection::new().memory(memory))
        .section(&globals)
        .section(&exports)
        .section(&elements)
        .section(&code)
        .section(&names(resolver));
    let addresses = resolver.addresses.iter().map(|(&name, &address)| (name.into(), address));
    Ok(Linked {
        module: module.finish(),
        data: data(resolver)?,
        addresses: addresses.collect(),
        initialisers,
        stack_bytes,
    })
}

#[derive(Default)]
struct Functions {
    types: TypeSection,
    declarations: FunctionSection,
    code: CodeSection,
}

fn functions(resolver: &Resolver<'_>, patch: &mut Patch<'_>) -> Result<Functions> {
    let symbols = resolver.symbols();
    let mut sections = Functions::default();
    sections.types.ty().function([ValType::I64; 1 + SYSCALL_ARGUMENTS], [ValType::I64]);
    for (number, object) in resolver.objects.iter().enumerate() {
        let bases = resolver.bases[number];
        let mut relocator = Relocator {
            first_type: bases.ty,
            functions: &resolver.functions[number],
            globals: &resolver.globals[number],
        };
        for ty in &object.types {
            sections.types.ty().func_type(&relocator.func_type(ty.clone())?);
        }
        let types = &object.function_types[object.function_imports.len()..];
        for (index, (&ty, source)) in (bases.function..).zip(types.iter().zip(&object.bodies)) {
            let code = relocator.code(source).with_context(|| format!("in object {number}"))?;
            let mut body = Body { index, ty: &object.types[ty as usize], code };
            patch(&mut body, &symbols)?;
            let mut function = relocator.new_function_with_parsed_locals(source)?;
            for instruction in &body.code {
                function.instruction(instruction);
            }
            sections.declarations.function(bases.ty + ty);
            sections.code.function(&function);
        }
    }
    for stub in &resolver.stubs {
        sections.declarations.function(stub.ty);
        sections.code.function(&stub.code);
    }
    Ok(sections)
}

/// The export section, and the names of the initialisers in it.
fn exports(resolver: &Resolver<'_>) -> (ExportSection, Vec<String>) {
    let mut initialisers = Vec::new();
    let mut functions = BTreeMap::new();
    for (number, object) in resolver.objects.iter().enumerate() {
        if let Some(local) = object.start {
            let name = format!("start {number}");
            functions.insert(name.clone(), resolver.functions[number][local as usize]);
            initialisers.push(name);
        }
    }
    for (number, object) in resolver.objects.iter().enumerate() {
        for wanted in INITIALISERS {
            let found = object.function_exports.iter().find(|(name, _)| *name == wanted);
            if let Some(&(_, local)) = found {
                let name = format!("{wanted} {number}");
                functions.insert(name.clone(), resolver.index(number, local));
                initialisers.push(name);
            }
        }
        for &(name, local) in &object.function_exports {
            if resolver.options.export_prefix.is_some_and(|prefix| name.starts_with(prefix)) {
                functions.entry(name.into()).or_insert(resolver.functions[number][local as usize]);
            }
        }
    }
    let mut section = ExportSection::new();
    for (name, index) in functions {
        section.export(&name, ExportKind::Func, index);
    }
    section.export(MEMORY_EXPORT, ExportKind::Memory, 0);
    section.export(STACK_EXPORT, ExportKind::Global, Body::STACK_POINTER);
    section.export(FUEL_EXPORT, ExportKind::Global, FUEL_GLOBAL);
    (section, initialisers)
}

fn data(resolver: &Resolver<'_>) -> Result<Vec<(u32, Vec<u8>)>> {
    let mut data = Vec::new();
    for (object, globals) in resolver.objects.iter().zip(&resolver.globals) {
        for (offset, bytes) in &object.data {
            let address = evaluate(offset, |global| globals[global as usize].constant())?;
            data.push((address, bytes.to_vec()));
        }
    }
    Ok(data)
}

fn names(resolver: &Resolver<'_>) -> NameSection {
    let mut sorted = BTreeMap::new();
    for (number, object) in resolver.objects.iter().enumerate() {
        for (name, local) in object.defined_names() {
            sorted.insert(resolver.index(number, local), name);
        }
    }
    let mut map = NameMap::new();
    for (index, name) in sorted {
        map.append(index, name);
    }
    let mut section = NameSection::new();
    section.functions(&map);
    section
}
