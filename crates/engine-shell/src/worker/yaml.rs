//! What `yq -i` would damage. bashkit keeps only a document's values, and writes them anew.

use std::collections::HashSet;
use std::sync::Arc;

use bashkit::{BuiltinContext, Result};

use super::halt::halt;
use super::settings;
use super::stand_in::{last_flag, original};

/// Halts the line if an edit in place that changes nothing would already lose something.
pub(super) async fn check_edit(ctx: &BuiltinContext<'_>) -> Result<()> {
    if last_flag(ctx.args, &[('i', "--inplace")]).is_none() {
        return Ok(());
    }
    for file in ctx.args.iter().filter(|arg| !arg.starts_with('-')) {
        let Ok(old) = ctx.fs.read_file(&ctx.cwd.join(file)).await else { continue };
        let shell = settings::builder(ctx.cwd, ctx.env, &Arc::default());
        let new = original(shell, "yq", &[".".into(), file.clone()], None).await?;
        if new.exit_code == 0
            && let Some(lost) = lost(&String::from_utf8_lossy(&old), &new.stdout.to_string())
        {
            let reason = format!("yq: -i would not keep {lost} in {file} (use sed, or python3)");
            return Err(halt(reason).into());
        }
    }
    Ok(())
}

/// A comment, or a number, anchor or tag, that `old` has and `new` lacks.
fn lost(old: &str, new: &str) -> Option<String> {
    if new.matches('#').count() < old.matches('#').count() {
        return Some("the comments".into());
    }
    let kept: HashSet<_> = words(new).collect();
    let is_fragile = |word: &&str| {
        let name = word.strip_prefix(['&', '!']).unwrap_or_default().trim_start_matches('!');
        name.starts_with(char::is_alphabetic)
            || word.starts_with("0x")
            || word.starts_with("0o")
            || word.parse::<f64>().is_ok()
    };
    words(old).filter(is_fragile).find(|word| !kept.contains(word)).map(|word| format!("`{word}`"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",[]{}".contains(c))
}
