//! The Markdown fence that models put round code.

use runtime_core::detect::{self, Syntax};

/// The code inside a fence that encloses all of it, and the language that the fence names.
pub(super) fn strip(text: &str) -> (&str, Option<Syntax>) {
    let fenced = || {
        let (opening, rest) = text.trim().split_once('\n')?;
        let mark = opening.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = opening.trim_start_matches(mark);
        let fence = &opening[..opening.len() - info.len()];
        let code = rest.strip_suffix(fence).filter(|_| fence.len() >= 3)?;
        Some((code, info.split_whitespace().next().and_then(detect::from_name)))
    };
    fenced().unwrap_or((text, None))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn only_the_outer_fence_goes(code in "x(```|\n| |é|a){0,12}", fence in "```|````|~~~", end in "\r?\n") {
            prop_assert_eq!(strip(&code), (&*code, None));
            let text = format!("{end}{fence}Python{end}{code}{end}{fence}{end}");
            prop_assert_eq!(strip(&text), (&*format!("{code}{end}"), detect::from_name("python")));
        }
    }
}
