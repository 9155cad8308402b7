//! What RustPython's compiler lacks: a guard on nesting, universal newlines and top-level `await`.

use std::cell::Cell;

use rustpython_vm::builtins::{PyBytes, PyCode, PyStr, PyStrRef};
use rustpython_vm::bytecode::{CodeFlags, CodeObject, ConstantData};
use rustpython_vm::compiler::ast::visitor::transformer::{Transformer, walk_expr, walk_stmt};
use rustpython_vm::compiler::ast::{self, Expr, Stmt};
use rustpython_vm::compiler::codegen::compile::compile_top;
use rustpython_vm::compiler::core::{SourceFile, SourceFileBuilder};
use rustpython_vm::compiler::{CompileError, Mode, parser};
use rustpython_vm::function::{ArgBytesLike, FuncArgs};
use rustpython_vm::{AsObject, PyObjectRef, PyRef, PyResult, TryFromObject, VirtualMachine};

use crate::nesting;

const ALLOW_TOP_LEVEL_AWAIT: i32 = 0x2000;
/// Where the driver looks for the value of the last expression.
const VALUE: &str = "<value>";

/// Puts the guard before each function that parses. The wrappers are native, so that the frame
/// whose globals `eval` takes is still the guest's.
pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    let guarded = |name, original: PyObjectRef| {
        vm.new_function(name, move |mut args: FuncArgs, vm: &VirtualMachine| {
            if let Some(source) = args.args.first_mut() {
                unify_line_ends(source, vm);
            }
            let source = args.args.first().or(args.kwargs.get("source")).cloned();
            match (name, source.as_ref().and_then(|source| text_of(source, vm))) {
                (_, Some(text)) => {
                    nesting::check(&text, vm)?;
                    if name == "compile" {
                        compile(&original, &text, args, vm)
                    } else {
                        original.call(args, vm)
                    }
                }
                ("eval", None) => eval(&original, args, vm),
                _ => original.call(args, vm),
            }
        })
    };
    for name in ["compile", "eval", "exec"] {
        vm.builtins.set_attr(name, guarded(name, vm.builtins.get_attr(name, vm)?), vm)?;
    }
    let tables = vm.import("_symtable", 0)?;
    tables.set_attr("symtable", guarded("symtable", tables.get_attr("symtable", vm)?), vm)
}

/// RustPython would keep the carriage returns inside a string that spans lines.
fn unify_line_ends(source: &mut PyObjectRef, vm: &VirtualMachine) {
    let unified = |bytes: &[u8]| {
        let mut lines = bytes.split(|byte| *byte == b'\r');
        let first = lines.next();
        let later = lines.map(|line| line.strip_prefix(b"\n").unwrap_or(line));
        bytes
            .contains(&b'\r')
            .then(|| first.into_iter().chain(later).collect::<Vec<_>>().join(&b'\n'))
    };
    if let Some(bytes) =
        source.downcast_ref::<PyBytes>().and_then(|bytes| unified(bytes.as_bytes()))
    {
        *source = vm.ctx.new_bytes(bytes).into();
    } else if let Some(bytes) =
        source.downcast_ref::<PyStr>().and_then(|text| unified(text.as_bytes()))
        && let Ok(text) = String::from_utf8(bytes)
    {
        *source = vm.ctx.new_str(text).into();
    }
}

fn text_of(source: &PyObjectRef, vm: &VirtualMachine) -> Option<String> {
    if let Some(text) = source.downcast_ref::<PyStr>() {
        return Some(text.to_string_lossy().into());
    }
    if source.downcastable::<PyCode>() {
        return None;
    }
    let bytes = ArgBytesLike::try_from_object(vm, source.clone()).ok()?;
    Some(bytes.with_ref(|bytes| String::from_utf8_lossy(bytes).into()))
}

fn compile(original: &PyObjectRef, text: &str, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let flags =
        args.args.get(3).or(args.kwargs.get("flags")).map(|flags| flags.try_to_value::<i32>(vm));
    let file = args.args.get(1).or(args.kwargs.get("filename")).cloned();
    let may_await = matches!(flags, Some(Ok(flags)) if flags & ALLOW_TOP_LEVEL_AWAIT != 0);
    match (original.call(args, vm), file) {
        (Err(error), Some(file))
            if may_await && is_about_await(&error.as_object().str(vm)?.to_string_lossy()) =>
        {
            let text = text.trim_start_matches('\u{feff}');
            build(text, &file.str(vm)?.to_string_lossy(), false, vm).map(Into::into)
        }
        (result, _) => result,
    }
}

fn is_about_await(complaint: &str) -> bool {
    complaint.contains("outside") && (complaint.contains("await") || complaint.contains("async"))
}

/// Code that awaits is a coroutine function's, and evaluating it makes the coroutine.
fn eval(original: &PyObjectRef, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if let [code, globals, ..] = &args.args[..]
        && code
            .downcast_ref::<PyCode>()
            .is_some_and(|code| code.flags.contains(CodeFlags::COROUTINE))
    {
        let function =
            vm.ctx.types.function_type.as_object().call((code.clone(), globals.clone()), vm)?;
        return function.call((), vm);
    }
    original.call(args, vm)
}

/// Compiles source so that its last expression is stored under [`VALUE`]. The driver's own way goes
/// through Python's syntax tree, on which RustPython loses the line numbers.
pub(crate) fn for_value(
    mut source: PyObjectRef,
    file: PyStrRef,
    vm: &VirtualMachine,
) -> PyResult<PyRef<PyCode>> {
    unify_line_ends(&mut source, vm);
    let text = text_of(&source, vm).unwrap_or_default();
    nesting::check(&text, vm)?;
    build(&text, &file.to_string_lossy(), true, vm)
}

fn build(text: &str, name: &str, keep_value: bool, vm: &VirtualMachine) -> PyResult<PyRef<PyCode>> {
    let file = SourceFileBuilder::new(name, text).finish();
    let parse = || {
        let parsed = parser::parse_module(text)
            .map_err(|error| CompileError::from_ruff_parse_error(error, &file))?;
        let mut module = parsed.into_syntax();
        if keep_value {
            module.body.last_mut().map(store_value);
        }
        Ok::<_, CompileError>(module)
    };
    let code = parse().and_then(|module| match generate(module, &file, vm) {
        Err(error) if is_about_await(&error.to_string()) => as_coroutine(parse()?, &file, vm),
        result => result,
    });
    code.map(|code| vm.ctx.new_code(code)).map_err(|error| vm.new_syntax_error(&error, Some(text)))
}

fn generate(
    module: ast::ModModule,
    file: &SourceFile,
    vm: &VirtualMachine,
) -> Result<CodeObject, CompileError> {
    Ok(compile_top(ast::Mod::Module(module), file.clone(), Mode::Exec, vm.compile_opts())?)
}

fn store_value(statement: &mut Stmt) {
    if let Stmt::Expr(ast::StmtExpr { range, value, .. }) = statement {
        let range = *range;
        let node_index = Default::default();
        let ctx = ast::ExprContext::Store;
        let target = Expr::Name(ast::ExprName { node_index, range, id: VALUE.into(), ctx });
        *statement = assignment(
            target,
            std::mem::replace(value, Box::new(Expr::NoneLiteral(Default::default()))),
        );
    }
}

fn assignment(target: Expr, value: Box<Expr>) -> Stmt {
    let range =
        ast::ExprRef::from(&target).as_name_expr().map(|name| name.range).unwrap_or_default();
    Stmt::Assign(ast::StmtAssign {
        node_index: Default::default(),
        range,
        targets: vec![target],
        value,
    })
}

/// The module as the body of a coroutine function, all of whose variables are global.
fn as_coroutine(
    mut module: ast::ModModule,
    file: &SourceFile,
    vm: &VirtualMachine,
) -> Result<CodeObject, CompileError> {
    let futures = module.body.extract_if(.., |statement| {
        matches!(statement, Stmt::ImportFrom(import) if import.module.as_deref() == Some("__future__"))
    });
    let futures: Vec<_> = futures.collect();
    let fitter = FitForFunction::default();
    fitter.visit_body(&mut module.body);
    if let Some(stray) = fitter.stray.take() {
        // Compiled alone, it gets the compiler's own complaint.
        return generate(ast::ModModule { body: vec![stray], ..module }, file, vm);
    }
    let range = module.range;
    let name = |name: &str| ast::Identifier::new(name, module.range);
    let function_code = |body| {
        let function = Stmt::FunctionDef(ast::StmtFunctionDef {
            node_index: Default::default(),
            range,
            is_async: true,
            decorator_list: Vec::new(),
            name: name("<module>"),
            type_params: None,
            parameters: Default::default(),
            returns: None,
            body,
        });
        let body = futures.iter().cloned().chain([function]).collect();
        let outer =
            generate(ast::ModModule { node_index: Default::default(), range, body }, file, vm)?;
        let inner = outer.constants.iter().find_map(|constant| match constant {
            ConstantData::Code { code } => Some((**code).clone()),
            _ => None,
        });
        Ok::<_, CompileError>(inner.unwrap_or(outer))
    };
    // The compiler is the one to say which names the code binds.
    let draft = function_code(module.body.clone())?;
    let names = draft.varnames.iter().chain(&draft.cellvars).map(|local| name(local)).collect();
    let global = Stmt::Global(ast::StmtGlobal { node_index: Default::default(), range, names });
    function_code(std::iter::once(global).chain(module.body.iter().cloned()).collect())
}

/// Replaces the statements that are allowed on a module's globals but not on a function's.
#[derive(Default)]
struct FitForFunction {
    /// A `return` or a `yield`, which only a function may have.
    stray: Cell<Option<Stmt>>,
}

impl Transformer for FitForFunction {
    fn visit_expr(&self, expression: &mut Expr) {
        if let Expr::Yield(ast::ExprYield { range, .. })
        | Expr::YieldFrom(ast::ExprYieldFrom { range, .. }) = *expression
        {
            let node_index = Default::default();
            let value = Box::new(expression.clone());
            self.stray.set(Some(Stmt::Expr(ast::StmtExpr { node_index, range, value })));
        } else if !expression.is_lambda_expr() {
            walk_expr(self, expression);
        }
    }

    fn visit_stmt(&self, statement: &mut Stmt) {
        let pass = |range| Stmt::Pass(ast::StmtPass { node_index: Default::default(), range });
        *statement = match statement {
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => return,
            Stmt::Return(_) => return self.stray.set(Some(statement.clone())),
            Stmt::Global(global) => pass(global.range),
            Stmt::AnnAssign(annotated) if annotated.target.is_name_expr() => {
                match annotated.value.take() {
                    Some(value) => assignment((*annotated.target).clone(), value),
                    None => pass(annotated.range),
                }
            }
            Stmt::ImportFrom(import) if import.names.iter().any(|alias| &alias.name == "*") => {
                let module =
                    ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or("");
                let call =
                    parser::parse_module(&format!("exec('from {module} import *', globals())"));
                let call = call.ok().and_then(|call| call.into_suite().pop());
                let Some(Stmt::Expr(mut call)) = call else { return };
                ast::relocate::relocate_expr(&mut call.value, import.range);
                Stmt::Expr(ast::StmtExpr { range: import.range, ..call })
            }
            _ => return walk_stmt(self, statement),
        };
    }
}
