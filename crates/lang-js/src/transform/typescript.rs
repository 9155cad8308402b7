//! TypeScript to JavaScript.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::transformer::{TransformOptions, Transformer};

use super::parse::{Parsed, parse};
use super::{Goal, Stripped, SyntaxError};

pub(super) fn strip(
    allocator: &Allocator,
    source: &str,
    goal: Goal,
) -> Result<Stripped, SyntaxError> {
    let Parsed { mut program, scoping, .. } = parse(allocator, source, goal, true)?;
    let path = Path::new("source.ts");
    let mut options = TransformOptions::default();
    // A later call of the session may be the first to use an import.
    options.typescript.only_remove_type_imports = goal == Goal::Session;
    let transformed =
        Transformer::new(allocator, path, &options).build_with_scoping(scoping, &mut program);
    SyntaxError::first_of(source, transformed.diagnostics.iter())?;

    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.into()),
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&program);
    let tokens = printed.map.iter().flat_map(|map| map.get_tokens());
    let map = tokens
        .map(|it| [it.get_dst_line(), it.get_dst_col(), it.get_src_line(), it.get_src_col()])
        .collect();
    Ok(Stripped { code: printed.code, map })
}
