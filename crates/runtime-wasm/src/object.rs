//! One WebAssembly shared object, as the tool conventions for dynamic linking define it.

use wasmparser::{
    ConstExpr, DataKind, Dylink0Subsection, ElementItems, ElementKind, ExternalKind, FuncType,
    FunctionBody, KnownCustom, Name, Operator, Parser, Payload, TypeRef, Validator, WasmFeatures,
};
use wasmtime::{Result, bail};

#[derive(Clone, Default)]
pub(crate) struct Object<'a> {
    pub(crate) memory_bytes: u32,
    pub(crate) memory_alignment: u32,
    pub(crate) types: Vec<FuncType>,
    /// The module and name of each imported function. Defined functions are numbered after them.
    pub(crate) function_imports: Vec<(&'a str, &'a str)>,
    /// The type of each function, imported or defined.
    pub(crate) function_types: Vec<u32>,
    pub(crate) function_names: Vec<(u32, &'a str)>,
    pub(crate) bodies: Vec<FunctionBody<'a>>,
    pub(crate) global_imports: Vec<(&'a str, &'a str)>,
    pub(crate) globals: Vec<ConstExpr<'a>>,
    pub(crate) has_mutable_global: bool,
    pub(crate) function_exports: Vec<(&'a str, u32)>,
    /// Each global holds a symbol's offset in the object's data.
    pub(crate) data_exports: Vec<(&'a str, u32)>,
    pub(crate) start: Option<u32>,
    /// The functions in its part of the table.
    pub(crate) elements: Vec<u32>,
    pub(crate) data: Vec<(ConstExpr<'a>, &'a [u8])>,
}

impl<'a> Object<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        // Later steps trust every index, and know no way to loop or call beyond these features.
        let features = WasmFeatures::WASM2 | WasmFeatures::EXTENDED_CONST;
        Validator::new_with_features(features).validate_all(bytes)?;
        let mut object = Self::default();
        for payload in Parser::new(0).parse_all(bytes) {
            object.read(payload?)?;
        }
        Ok(object)
    }

    /// The name and index of each function that it defines, exported or not.
    pub(crate) fn defined_names(&self) -> impl Iterator<Item = (&'a str, u32)> {
        let named = self.function_names.iter().map(|&(index, name)| (name, index));
        let defined = self.function_imports.len()..self.function_types.len();
        named.filter(move |&(_, index)| defined.contains(&(index as usize)))
    }

    fn read(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(ty) => {
                            self.function_imports.push((import.module, import.name));
                            self.function_types.push(ty);
                        }
                        TypeRef::Global(_) => {
                            self.global_imports.push((import.module, import.name))
                        }
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => {
                self.function_types.extend(types.into_iter().collect::<Result<Vec<_>, _>>()?);
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    self.has_mutable_global |= global.ty.mutable;
                    self.globals.push(global.init_expr);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    match export.kind {
                        ExternalKind::Func => {
                            self.function_exports.push((export.name, export.index))
                        }
                        ExternalKind::Global => self.data_exports.push((export.name, export.index)),
                        _ => {}
                    }
                }
            }
            Payload::ElementSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let (ElementKind::Active { .. }, ElementItems::Functions(functions)) =
                        (segment.kind, segment.items)
                    else {
                        bail!("a table segment is not a plain list of functions");
                    };
                    self.elements.extend(functions.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else {
                        bail!("a data segment is passive");
                    };
                    self.data.push((offset_expr, segment.data));
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::CustomSection(section) => self.read_custom(section.as_known())?,
            _ => {}
        }
        Ok(())
    }

    fn read_custom(&mut self, section: KnownCustom<'a>) -> Result<()> {
        match section {
            KnownCustom::Dylink0(parts) => {
                for part in parts {
                    if let Dylink0Subsection::MemInfo(info) = part? {
                        (self.memory_bytes, self.memory_alignment) =
                            (info.memory_size, info.memory_alignment);
                    }
                }
            }
            KnownCustom::Name(parts) => {
                for part in parts {
                    if let Name::Function(names) = part? {
                        for naming in names {
                            let naming = naming?;
                            self.function_names.push((naming.index, naming.name));
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The value of a sum of constants and globals, which is all that a shared object uses.
pub(crate) fn evaluate(
    expression: &ConstExpr<'_>,
    global: impl Fn(u32) -> Result<u32>,
) -> Result<u32> {
    expression.get_operators_reader().into_iter().try_fold(0u32, |sum, operator| match operator? {
        Operator::I32Const { value } => Ok(sum.wrapping_add(value as u32)),
        Operator::GlobalGet { global_index } => Ok(sum.wrapping_add(global(global_index)?)),
        Operator::I32Add | Operator::End => Ok(sum),
        other => bail!("unexpected {other:?} in a constant"),
    })
}
