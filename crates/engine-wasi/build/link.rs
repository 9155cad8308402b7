//! Links shared objects statically into one module.
//!
//! Calls between them become direct and addresses become constants. The module has no data: its
//! memory comes from a snapshot. Its only other state is the stack pointer and the fuel, and its only
//! import is `host.syscall`.

use std::collections::{BTreeMap, HashMap};

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    Function, FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType,
    Module, NameMap, NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};
use wasmparser::FuncType;
use wasmtime::{Result, bail, error::Context};

use crate::abi::{STACK_BYTES, STATIC_BUFFER, STATIC_BUFFER_BYTES, SYSCALL_ARGUMENTS, SYSCALLS};
use crate::object::{Object, evaluate};
use crate::patches::{PARSER_OVERFLOW, SQLITE_HEADER_CHECK};
use crate::rewrite::Rewrite;

/// The global that counts down to the next pause. The one before it is the stack pointer.
pub(crate) const FUEL_GLOBAL: u32 = 1;
const PAGE_BYTES: u32 = 1 << 16;
/// What each object runs at start-up, in this order.
const INITIALISERS: [&str; 2] = ["__wasm_apply_data_relocs", "_initialize"];
/// Functions that are called, replaced or patched by name, although no object exports them.
const INTERNAL: &[&str] = &[
    PARSER_OVERFLOW,
    SQLITE_HEADER_CHECK,
    "_PyCompile_PopFBlock",
    "_PyCompile_PushFBlock",
    "_PyCompile_RevertInlinedComprehensionScopes",
    "_PyCompile_TweakInlinedComprehensionScopes",
    "_PyGC_Collect",
    "__wasilibc_random",
    "checkAppendMsg",
    "dotlockCheckReservedLock",
    "dotlockLock",
    "dotlockUnlock",
    "isDate",
    "sqlite3NotPureFunc",
    "sqlite3_errcode",
    "sqlite3_errmsg",
    "sqlite3_result_error_nomem",
    "sqlite3_stricmp",
    "sqlite3_value_text",
    "unixCheckReservedLock",
    "unixFileSize",
    "unixLock",
    "unixRandomness",
    "unixRead",
    "unixUnlock",
    "unixWrite",
];
/// What C code calls before it recurses.
const STACK_CHECKS: [&str; 2] = ["_Py_CheckRecursiveCall", "Py_EnterRecursiveCall"];

pub(crate) struct Linked {
    pub(crate) module: Vec<u8>,
    /// What to put in memory first.
    pub(crate) data: Vec<(u32, Vec<u8>)>,
    /// The exports to call then.
    pub(crate) initialisers: Vec<String>,
    pub(crate) errno: u32,
}

/// A function: its object and its index there.
type Id = (usize, u32);

struct Linker<'a> {
    objects: Vec<Object<'a>>,
    /// For each object: its first type, first defined function, data address and table slot.
    bases: Vec<Bases>,
    heap_base: u32,
    /// The winning definition of each name, and the one that it replaced.
    functions: HashMap<&'a str, Id>,
    originals: HashMap<&'a str, Id>,
    replaced: HashMap<Id, Id>,
    addresses: HashMap<&'a str, u32>,
    table: Vec<u32>,
    /// Functions made here, for imports that the host serves or that nothing defines.
    made: Vec<(u32, Function)>,
    made_for: HashMap<&'a str, u32>,
    first_made: u32,
}

#[derive(Clone, Copy, Default)]
struct Bases {
    ty: u32,
    function: u32,
    memory: u32,
    table: u32,
}

/// The exports of the first `overriding` objects replace the others' functions of the same name,
/// which they can import from the module `original`. Those that start with `runpen_` are exported.
pub(crate) fn link(objects: &[Vec<u8>], overriding: usize) -> Result<Linked> {
    let mut linker =
        Linker::lay_out(objects.iter().map(|bytes| Object::parse(bytes)).collect::<Result<_>>()?)?;
    let count = linker.objects.len();
    let functions: Vec<_> = (0..count).map(|object| linker.resolve_functions(object)).collect();
    for (object, numbers) in linker.objects.iter().zip(&functions) {
        linker.table.extend(object.elements.iter().map(|&index| numbers[index as usize]));
    }
    let globals = (0..count)
        .map(|object| linker.resolve_globals(object, &functions))
        .collect::<Result<Vec<_>>>()?;

    let number_of = |name| linker.number(linker.functions[name]);
    let (mut types, mut declared, mut code) =
        (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    let (mut exports, mut names) = (ExportSection::new(), BTreeMap::new());
    let (mut data, mut initialisers) = (Vec::new(), Vec::new());
    types.ty().function([ValType::I64; 1 + SYSCALL_ARGUMENTS], [ValType::I64]);
    for (index, object) in linker.objects.iter().enumerate() {
        let (bases, imported) = (linker.bases[index], object.function_imports.len());
        let mut rewrite = Rewrite {
            first_type: bases.ty,
            functions: &functions[index],
            globals: &globals[index],
            stack_checks: STACK_CHECKS.map(number_of),
            parser_overflow: number_of(PARSER_OVERFLOW),
            sqlite_header_check: number_of(SQLITE_HEADER_CHECK),
        };
        for ty in &object.types {
            types.ty().func_type(&rewrite.func_type(ty.clone())?);
        }
        let defined = object.function_types[imported..].iter().zip(&object.bodies);
        for (number, (ty, body)) in (bases.function..).zip(defined) {
            declared.function(bases.ty + ty);
            code.function(&rewrite.body(number, &object.types[*ty as usize], body)?);
        }
        for (name, local) in object.defined_names() {
            names.insert(linker.number((index, local)), name);
        }
        for (offset, bytes) in &object.data {
            data.push((
                evaluate(offset, |global| constant(&globals[index], global))?,
                bytes.to_vec(),
            ));
        }
        for wanted in INITIALISERS {
            if let Some(&(_, local)) =
                object.function_exports.iter().find(|(name, _)| *name == wanted)
            {
                initialisers.push(format!("{wanted} {index}"));
                exports.export(
                    &format!("{wanted} {index}"),
                    ExportKind::Func,
                    linker.number((index, local)),
                );
            }
        }
        for &(name, local) in &object.function_exports {
            if index < overriding && name.starts_with("runpen_") {
                exports.export(name, ExportKind::Func, linker.number((index, local)));
            }
        }
    }
    for (ty, function) in &linker.made {
        declared.function(*ty);
        code.function(function);
    }
    exports.export("memory", ExportKind::Memory, 0).export("stack", ExportKind::Global, 0);
    exports.export("fuel", ExportKind::Global, FUEL_GLOBAL);

    let slots = linker.table.len() as u64 + 1;
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: slots,
        maximum: Some(slots),
        shared: false,
    };
    let minimum = linker.heap_end().div_ceil(PAGE_BYTES).into();
    let memory =
        MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None };
    let variable = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    let (mut name_map, mut name_section) = (NameMap::new(), NameSection::new());
    names.into_iter().for_each(|(number, name)| name_map.append(number, name));
    name_section.functions(&name_map);
    let mut module = Module::new();
    module
        .section(&types)
        .section(ImportSection::new().import("host", "syscall", EntityType::Function(0)))
        .section(&declared)
        .section(TableSection::new().table(table))
        .section(MemorySection::new().memory(memory))
        .section(
            GlobalSection::new()
                .global(variable, &ConstExpr::i32_const(STACK_BYTES as i32))
                .global(variable, &ConstExpr::i32_const(0)),
        )
        .section(&exports)
        .section(ElementSection::new().active(
            None,
            &ConstExpr::i32_const(1),
            Elements::Functions((&linker.table).into()),
        ))
        .section(&code)
        .section(&name_section);
    Ok(Linked { module: module.finish(), data, initialisers, errno: linker.addresses["errno"] })
}

impl<'a> Linker<'a> {
    fn lay_out(objects: Vec<Object<'a>>) -> Result<Self> {
        // Type 0 and function 0 are the import's, and slot 0 is the null pointer.
        let mut next = Bases {
            ty: 1,
            function: 1,
            memory: STATIC_BUFFER + STATIC_BUFFER_BYTES as u32,
            table: 1,
        };
        let (mut bases, mut addresses) = (Vec::new(), HashMap::new());
        let (mut functions, mut originals, mut replaced) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        for (index, object) in objects.iter().enumerate() {
            if object.has_variables {
                bail!("a mutable global would be state that a snapshot of memory misses");
            }
            next.memory = next.memory.next_multiple_of(16.max(1 << object.memory_alignment));
            bases.push(next);
            for (name, local) in symbols(object).filter(|(name, _)| !INITIALISERS.contains(name)) {
                let winner = *functions.entry(name).or_insert((index, local));
                if winner != (index, local) {
                    originals.insert(name, (index, local));
                    replaced.insert((index, local), winner);
                }
            }
            for &(name, global) in &object.data_exports {
                let offset = &object.globals[global as usize - object.global_imports.len()];
                addresses.entry(name).or_insert(
                    next.memory + evaluate(offset, |_| bail!("{name} is not constant"))?,
                );
            }
            next.ty += object.types.len() as u32;
            next.function += object.bodies.len() as u32;
            next.memory += object.memory_bytes;
            next.table += object.elements.len() as u32;
        }
        let heap_base = next.memory.next_multiple_of(16);
        let (table, made, made_for) = Default::default();
        Ok(Self {
            objects,
            bases,
            heap_base,
            functions,
            originals,
            replaced,
            addresses,
            table,
            made,
            made_for,
            first_made: next.function,
        })
    }

    fn heap_end(&self) -> u32 {
        (self.heap_base + PAGE_BYTES).next_multiple_of(PAGE_BYTES)
    }

    /// A defined function's index in the module.
    fn number(&self, (object, local): Id) -> u32 {
        self.bases[object].function + local - self.objects[object].function_imports.len() as u32
    }

    /// What each function index of `object` becomes.
    fn resolve_functions(&mut self, object: usize) -> Vec<u32> {
        let own = &self.objects[object];
        let served = symbols(own).filter(|(name, _)| syscall_number(name).is_some());
        let served: HashMap<u32, &str> = served.map(|(name, local)| (local, name)).collect();
        let count = own.function_types.len() as u32;
        let resolve = |local: u32| {
            let import = self.objects[object].function_imports.get(local as usize).copied();
            let id = match import {
                // The C library's own WASI imports, which the host's calls leave unused.
                Some((module, _)) if module.starts_with("wasi:") => Err(module),
                Some((_, name)) if syscall_number(name).is_some() => Err(name),
                Some(("original", name)) => self.originals.get(name).copied().ok_or(name),
                Some((_, name)) => self
                    .functions
                    .get(name)
                    .map(|id| *self.replaced.get(id).unwrap_or(id))
                    .ok_or(name),
                None if served.contains_key(&local) => Err(served[&local]),
                None => Ok(*self.replaced.get(&(object, local)).unwrap_or(&(object, local))),
            };
            match id {
                Ok(id) => self.number(id),
                Err(name) => self.make((object, local), name),
            }
        };
        (0..count).map(resolve).collect()
    }

    /// A function with the type of `like` that calls the host, or traps if the host has no `name`.
    fn make(&mut self, (object, local): Id, name: &'a str) -> u32 {
        let ty = self.objects[object].function_types[local as usize];
        let number = self.first_made + self.made.len() as u32;
        let call = syscall_number(name);
        if call.is_some() && *self.made_for.entry(name).or_insert(number) != number {
            return self.made_for[name];
        }
        self.made.push((
            self.bases[object].ty + ty,
            thunk(&self.objects[object].types[ty as usize], call),
        ));
        number
    }

    /// The value of each global of `object`. `None` is the stack pointer.
    fn resolve_globals(
        &mut self,
        object: usize,
        functions: &[Vec<u32>],
    ) -> Result<Vec<Option<u32>>> {
        let mut values = Vec::new();
        for (module, name) in self.objects[object].global_imports.clone() {
            values.push(match (module, name) {
                (_, "__stack_pointer") => None,
                (_, "__memory_base") => Some(self.bases[object].memory),
                (_, "__table_base") => Some(self.bases[object].table),
                (_, "__stack_low") => Some(0),
                (_, "__stack_high") => Some(STACK_BYTES as u32),
                (_, "__heap_base") => Some(self.heap_base),
                (_, "__heap_end") => Some(self.heap_end()),
                ("GOT.mem", _) => Some(
                    *self.addresses.get(name).with_context(|| format!("nothing defines {name}"))?,
                ),
                ("GOT.func", _) => Some(self.slot(name, functions)?),
                _ => bail!("unexpected global {module}.{name}"),
            });
        }
        for global in &self.objects[object].globals {
            values.push(Some(evaluate(global, |index| constant(&values, index))?));
        }
        Ok(values)
    }

    /// The address of a function: its place in the table.
    fn slot(&mut self, name: &str, functions: &[Vec<u32>]) -> Result<u32> {
        let &(object, local) =
            self.functions.get(name).with_context(|| format!("nothing defines {name}"))?;
        let number = functions[object][local as usize];
        let place = self.table.iter().position(|&held| held == number).unwrap_or_else(|| {
            self.table.push(number);
            self.table.len() - 1
        });
        Ok(place as u32 + 1)
    }
}

/// The functions of an object that can be named, each with its index there.
fn symbols<'a>(object: &Object<'a>) -> impl Iterator<Item = (&'a str, u32)> {
    let internal = object.defined_names().filter(|(name, _)| INTERNAL.contains(name));
    object.function_exports.iter().copied().chain(internal)
}

fn constant(globals: &[Option<u32>], index: u32) -> Result<u32> {
    globals[index as usize].context("the stack pointer is not a constant")
}

fn syscall_number(name: &str) -> Option<usize> {
    SYSCALLS.iter().position(|(_, symbols)| symbols.contains(&name))
}

fn thunk(ty: &FuncType, call: Option<usize>) -> Function {
    let mut function = Function::new([]);
    let mut body = function.instructions();
    let Some(call) = call else {
        body.unreachable().end();
        return function;
    };
    body.i64_const(call as i64);
    for index in 0..SYSCALL_ARGUMENTS {
        match ty.params().get(index) {
            Some(wasmparser::ValType::I32) => body.local_get(index as u32).i64_extend_i32_s(),
            Some(_) => body.local_get(index as u32),
            None => body.i64_const(0),
        };
    }
    match (body.call(0), ty.results()) {
        (body, []) => body.drop().end(),
        (body, [wasmparser::ValType::I32]) => body.i32_wrap_i64().end(),
        (body, _) => body.end(),
    };
    function
}
