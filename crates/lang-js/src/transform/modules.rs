//! What a module imports and exports.

use std::collections::HashMap;

use oxc::ast::ast::{
    Declaration, ExportDefaultDeclarationKind, ImportDeclaration, ImportDeclarationSpecifier,
    ModuleDeclaration, Program,
};
use oxc::semantic::SymbolId;
use runtime_core::Value;

use super::edits::literal;

/// The variable that holds a default export which has no name of its own.
pub(super) const DEFAULT: &str = "$runpen_default";

/// One statement's need of another module.
pub(super) struct Request {
    specifier: String,
    /// The exports that it must have.
    names: Vec<String>,
    /// Whether all of its exports are exported again.
    star: bool,
}

#[derive(Default)]
pub(super) struct Interface {
    pub(super) requests: Vec<Request>,
    /// Each imported name, with the expression that reads it.
    pub(super) imports: Vec<(SymbolId, String)>,
    /// Each export, with the expression that reads it.
    pub(super) exports: Vec<(String, String)>,
}

impl Interface {
    /// With `checked` off no export is required, since in TypeScript a name may be a type's.
    pub(super) fn of(program: &Program<'_>, checked: bool) -> Self {
        let mut interface = Self::default();
        let mut imported = HashMap::new();
        let mut locals = Vec::new();
        for declaration in program.body.iter().filter_map(|it| it.as_module_declaration()) {
            match declaration {
                ModuleDeclaration::ImportDeclaration(it) => interface.import(it, &mut imported),
                ModuleDeclaration::ExportAllDeclaration(it) => {
                    let namespace = interface.request(&it.source.value, it.exported.is_none());
                    let named = it.exported.iter().map(|name| name.name().to_string());
                    interface.exports.extend(named.map(|name| (name, namespace.clone())));
                }
                ModuleDeclaration::ExportFromDeclaration(it) => {
                    interface.request(&it.source.value, false);
                    for specifier in &it.specifiers {
                        let read = interface.read(&specifier.local.name(), checked);
                        interface.exports.push((specifier.exported.name().to_string(), read));
                    }
                }
                ModuleDeclaration::ExportNamedDeclaration(it) => locals.extend(
                    it.specifiers
                        .iter()
                        .map(|it| (it.exported.name().to_string(), it.local.name().to_string())),
                ),
                ModuleDeclaration::ExportDeclaration(it) => {
                    locals.extend(declared_names(&it.declaration).map(|name| (name.clone(), name)));
                }
                ModuleDeclaration::ExportDefaultDeclaration(it) => {
                    let local = own_name(&it.declaration).unwrap_or(DEFAULT);
                    locals.push(("default".into(), local.into()));
                }
                _ => {}
            }
        }
        for (name, local) in locals {
            interface.exports.push((name, imported.get(&local).cloned().unwrap_or(local)));
        }
        interface
    }

    /// The parameters that hold the namespaces of the requests.
    pub(super) fn parameters(&self) -> String {
        (0..self.requests.len()).map(namespace).collect::<Vec<_>>().join(",")
    }

    fn import(&mut self, statement: &ImportDeclaration<'_>, names: &mut HashMap<String, String>) {
        let namespace = self.request(&statement.source.value, false);
        for specifier in statement.specifiers.iter().flatten() {
            let read = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    self.read(&it.imported.name(), true)
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => self.read("default", true),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => namespace.clone(),
            };
            names.insert(specifier.local().name.to_string(), read.clone());
            self.imports.push((specifier.local().symbol_id(), read));
        }
    }

    /// Adds a request, and gives the name of its namespace.
    fn request(&mut self, specifier: &str, star: bool) -> String {
        self.requests.push(Request { specifier: specifier.into(), names: Vec::new(), star });
        namespace(self.requests.len() - 1)
    }

    /// The expression for an export of the latest request.
    fn read(&mut self, name: &str, required: bool) -> String {
        let index = self.requests.len() - 1;
        self.requests[index].names.extend(required.then(|| name.into()));
        if oxc::syntax::identifier::is_identifier_name(name) {
            format!("{}.{name}", namespace(index))
        } else {
            format!("{}[{}]", namespace(index), literal(name))
        }
    }
}

impl Request {
    pub(super) fn into_value(self) -> Value {
        Value::map([
            ("specifier", self.specifier.into()),
            ("names", self.names.into_iter().collect()),
            ("star", self.star.into()),
        ])
    }
}

fn namespace(index: usize) -> String {
    format!("$runpen_{index}")
}

/// The name of a default export that is a function or a class declaration.
pub(super) fn own_name<'a>(declaration: &ExportDefaultDeclarationKind<'a>) -> Option<&'a str> {
    let id = match declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(it) => it.id.as_ref(),
        ExportDefaultDeclarationKind::ClassDeclaration(it) => it.id.as_ref(),
        _ => None,
    };
    id.map(|id| id.name.as_str())
}

fn declared_names(declaration: &Declaration<'_>) -> impl Iterator<Item = String> {
    let ids = match declaration {
        Declaration::VariableDeclaration(it) => {
            it.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).collect()
        }
        other => Vec::from_iter(other.id()),
    };
    ids.into_iter().map(|id| id.name.to_string())
}
