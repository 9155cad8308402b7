//! Gives each object its place in the linked module, and decides what each import refers to.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use wasm_encoder::Function;
use wasmtime::error::Context;
use wasmtime::{Result, bail, ensure};

use super::options::Options;
use super::stubs;
use crate::abi::PAGE_BYTES;
use crate::object::{Object, evaluate};

/// What each object runs at start-up, in this order.
pub(super) const INITIALISERS: [&str; 2] = ["__wasm_apply_data_relocs", "_initialize"];
/// Keeps every address positive as an `i32`, and every sum of sizes from overflowing.
const MAX_STATIC_BYTES: u64 = 1 << 30;

/// The functions that the objects define, by name.
pub struct Symbols<'a>(HashMap<&'a str, u32>);

impl Symbols<'_> {
    /// The index in the linked module of an exported or exposed function.
    ///
    /// # Errors
    ///
    /// If no object has such a function.
    pub fn function(&self, name: &str) -> Result<u32> {
        self.0.get(name).copied().with_context(|| format!("nothing defines {name}"))
    }
}

impl fmt::Debug for Symbols<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Symbols").field("functions", &self.0.len()).finish()
    }
}

/// A function as its object knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FunctionId {
    object: usize,
    local: u32,
}

/// An object's first type, defined function, data address and table slot in the linked module.
#[derive(Clone, Copy)]
pub(super) struct Bases {
    pub(super) ty: u32,
    pub(super) function: u32,
    memory: u32,
    table: u32,
}

/// What one of an object's globals becomes.
#[derive(Clone, Copy)]
pub(super) enum Global {
    StackPointer,
    Constant(u32),
}

impl Global {
    pub(super) fn constant(self) -> Result<u32> {
        match self {
            Self::Constant(value) => Ok(value),
            Self::StackPointer => bail!("the stack pointer is not a constant"),
        }
    }
}

/// What a call of one of an object's functions reaches.
enum Target<'a> {
    Defined(FunctionId),
    Syscall(&'a str),
    Trap,
    Unresolved { module: &'a str, name: &'a str },
}

pub(super) struct Stub {
    pub(super) ty: u32,
    pub(super) code: Function,
}

pub(super) struct Resolver<'a> {
    pub(super) options: &'a Options<'a>,
    pub(super) objects: &'a [Object<'a>],
    pub(super) bases: Vec<Bases>,
    /// For each object, what each of its function indices becomes.
    pub(super) functions: Vec<Vec<u32>>,
    /// For each object, what each of its globals becomes.
    pub(super) globals: Vec<Vec<Global>>,
    pub(super) addresses: HashMap<&'a str, u32>,
    /// The function in each slot, from slot 1.
    pub(super) table: Vec<u32>,
    /// These follow the objects' functions, from `first_stub`.
    pub(super) stubs: Vec<Stub>,
    first_stub: u32,
    syscall_stubs: HashMap<&'a str, u32>,
    heap_base: u32,
    /// The winning definition of each name.
    definitions: HashMap<&'a str, FunctionId>,
    /// The losing definition of each name that has two.
    originals: HashMap<&'a str, FunctionId>,
    /// The winner for each loser.
    replacements: HashMap<FunctionId, FunctionId>,
}

impl<'a> Resolver<'a> {
    pub(super) fn resolve(options: &'a Options<'a>, objects: &'a [Object<'a>]) -> Result<Self> {
        let mut resolver = Self {
            options,
            objects,
            bases: Vec::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            addresses: HashMap::new(),
            table: Vec::new(),
            stubs: Vec::new(),
            first_stub: 0,
            syscall_stubs: HashMap::new(),
            heap_base: 0,
            definitions: HashMap::new(),
            originals: HashMap::new(),
            replacements: HashMap::new(),
        };
        resolver.lay_out()?;
        resolver.collect_symbols()?;
        resolver.resolve_functions()?;
        for object in 0..objects.len() {
            let globals = resolver.resolve_globals(object)?;
            resolver.globals.push(globals);
        }
        Ok(resolver)
    }

    pub(super) fn symbols(&self) -> Symbols<'a> {
        let index = |id: &FunctionId| self.index(id.object, id.local);
        Symbols(self.definitions.iter().map(|(name, id)| (*name, index(id))).collect())
    }

    /// The end of the initial memory, which leaves the heap at least one page.
    pub(super) fn heap_end(&self) -> u32 {
        (self.heap_base + PAGE_BYTES as u32).next_multiple_of(PAGE_BYTES as u32)
    }

    /// The index in the linked module of a function that `object` defines.
    pub(super) fn index(&self, object: usize, local: u32) -> u32 {
        self.bases[object].function + local - self.objects[object].function_imports.len() as u32
    }

    fn lay_out(&mut self) -> Result<()> {
        let address = |end: u64| -> Result<u32> {
            ensure!(end <= MAX_STATIC_BYTES, "the stack and the data take more than 1 GiB");
            Ok(end as u32)
        };
        let start = self.options.stack_bytes.saturating_add(self.options.reserved_bytes);
        // Type 0 and function 0 are the import's, and slot 0 is the null pointer.
        let mut next = Bases { ty: 1, function: 1, memory: address(start as u64)?, table: 1 };
        for object in self.objects {
            ensure!(
                !object.has_mutable_global,
                "a mutable global would be state that a snapshot of memory misses"
            );
            let alignment = 1 << object.memory_alignment.clamp(4, 32);
            next.memory = address(u64::from(next.memory).next_multiple_of(alignment))?;
            self.bases.push(next);
            next.ty += object.types.len() as u32;
            next.function += object.bodies.len() as u32;
            next.memory = address(u64::from(next.memory) + u64::from(object.memory_bytes))?;
            next.table += object.elements.len() as u32;
        }
        self.heap_base = next.memory.next_multiple_of(16);
        self.first_stub = next.function;
        Ok(())
    }

    fn collect_symbols(&mut self) -> Result<()> {
        for (index, object) in self.objects.iter().enumerate() {
            for (name, local) in self.named_functions(index) {
                ensure!(
                    local as usize >= object.function_imports.len(),
                    "{name} exports an imported function"
                );
                if INITIALISERS.contains(&name) {
                    continue;
                }
                let id = FunctionId { object: index, local };
                let winner = *self.definitions.entry(name).or_insert(id);
                if winner != id {
                    self.originals.insert(name, id);
                    self.replacements.insert(id, winner);
                }
            }
            for &(name, global) in &object.data_exports {
                let own = (global as usize).checked_sub(object.global_imports.len());
                let own = own.with_context(|| format!("{name} exports an imported global"))?;
                let offset = evaluate(&object.globals[own], |_| bail!("{name} is not constant"))?;
                self.addresses.entry(name).or_insert(self.bases[index].memory.wrapping_add(offset));
            }
        }
        Ok(())
    }

    /// The exported and exposed functions of an object, each with its index there.
    fn named_functions(&self, object: usize) -> Vec<(&'a str, u32)> {
        let object = &self.objects[object];
        let exposed =
            object.defined_names().filter(|(name, _)| self.options.exposed.contains(name));
        object.function_exports.iter().copied().chain(exposed).collect()
    }

    fn resolve_functions(&mut self) -> Result<()> {
        let mut unresolved = BTreeSet::new();
        for (index, object) in self.objects.iter().enumerate() {
            let mut functions = Vec::new();
            for (target, &ty) in self.targets(index).into_iter().zip(&object.function_types) {
                match target {
                    Target::Defined(id) => functions.push(self.index(id.object, id.local)),
                    Target::Syscall(name) => functions.push(self.syscall_stub(index, ty, name)?),
                    Target::Trap => functions.push(self.add_stub(index, ty, stubs::trap())),
                    Target::Unresolved { module, name } => {
                        unresolved.insert(format!("{module}.{name}"));
                    }
                }
            }
            self.functions.push(functions);
        }
        ensure!(unresolved.is_empty(), "nothing defines {}", Vec::from_iter(unresolved).join(", "));

        for (object, functions) in self.objects.iter().zip(&self.functions) {
            self.table.extend(object.elements.iter().map(|&local| functions[local as usize]));
        }
        Ok(())
    }

    /// The target of each function index of `object`.
    fn targets(&self, object: usize) -> Vec<Target<'a>> {
        let own = &self.objects[object];
        let imports = own.function_imports.iter();
        let mut targets: Vec<_> = imports.map(|(module, name)| self.import(module, name)).collect();
        for local in targets.len()..own.function_types.len() {
            targets.push(Target::Defined(self.winner(FunctionId { object, local: local as u32 })));
        }
        for (name, local) in self.named_functions(object) {
            if self.options.syscalls.contains_key(name) {
                targets[local as usize] = Target::Syscall(name);
            }
        }
        targets
    }

    fn import(&self, module: &'a str, name: &'a str) -> Target<'a> {
        if self.options.undefined_modules.iter().any(|prefix| module.starts_with(prefix)) {
            return Target::Trap;
        }
        if self.options.syscalls.contains_key(name) {
            return Target::Syscall(name);
        }
        let definition = match module {
            "original" => self.originals.get(name).copied(),
            _ => self.definitions.get(name).map(|&id| self.winner(id)),
        };
        match definition {
            Some(id) => Target::Defined(id),
            None if self.options.undefined.contains(name) => Target::Trap,
            None => Target::Unresolved { module, name },
        }
    }

    /// A function with several names is replaced under all of them.
    fn winner(&self, id: FunctionId) -> FunctionId {
        self.replacements.get(&id).copied().unwrap_or(id)
    }

    fn syscall_stub(&mut self, object: usize, ty: u32, name: &'a str) -> Result<u32> {
        if let Some(&stub) = self.syscall_stubs.get(name) {
            return Ok(stub);
        }
        let signature = &self.objects[object].types[ty as usize];
        let code = stubs::syscall(signature, self.options.syscalls[name])
            .with_context(|| format!("{name} cannot be a system call"))?;
        let stub = self.add_stub(object, ty, code);
        self.syscall_stubs.insert(name, stub);
        Ok(stub)
    }

    fn add_stub(&mut self, object: usize, ty: u32, code: Function) -> u32 {
        self.stubs.push(Stub { ty: self.bases[object].ty + ty, code });
        self.first_stub + self.stubs.len() as u32 - 1
    }

    fn resolve_globals(&mut self, object: usize) -> Result<Vec<Global>> {
        let own = &self.objects[object];
        let mut globals = Vec::new();
        for &(module, name) in &own.global_imports {
            globals.push(match name {
                "__stack_pointer" => Global::StackPointer,
                _ => Global::Constant(self.imported_constant(object, module, name)?),
            });
        }
        for initialiser in &own.globals {
            let value = evaluate(initialiser, |index| globals[index as usize].constant())?;
            globals.push(Global::Constant(value));
        }
        Ok(globals)
    }

    fn imported_constant(&mut self, object: usize, module: &str, name: &str) -> Result<u32> {
        let value = match (module, name) {
            (_, "__memory_base") => Some(self.bases[object].memory),
            (_, "__table_base") => Some(self.bases[object].table),
            (_, "__stack_low") => Some(0),
            (_, "__stack_high") => Some(self.options.stack_bytes as u32),
            (_, "__heap_base") => Some(self.heap_base),
            (_, "__heap_end") => Some(self.heap_end()),
            ("GOT.mem", _) => self.addresses.get(name).copied(),
            ("GOT.func", _) => self.table_slot(name),
            _ => None,
        };
        value.with_context(|| format!("nothing defines {module}.{name}"))
    }

    /// A function's address is its slot in the table. It gets one here if it has none.
    fn table_slot(&mut self, name: &str) -> Option<u32> {
        let id = self.definitions.get(name)?;
        let function = self.functions[id.object][id.local as usize];
        let position = self.table.iter().position(|&held| held == function).unwrap_or_else(|| {
            self.table.push(function);
            self.table.len() - 1
        });
        Some(position as u32 + 1)
    }
}
