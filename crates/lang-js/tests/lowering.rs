//! Properties of `transform`. What lowered code does is tested by the conformance cases.

use lang_js::{Goal, transform};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const GOALS: [Goal; 5] = [Goal::Auto, Goal::CommonJs, Goal::Module, Goal::Eval, Goal::Session];

/// Statements in which `N` stands for a number of their own, and a space may become a line break.
const STATEMENTS: &[&str] = &[
    "import aN , { b as cN } from 'm' ; aN ( { cN } ) ; cN`x` ;",
    "import * as nN from \"m\\u2028\" ; export { nN } ;",
    "export * from 'm' ; export { x as yN } from 'm' ;",
    "export const { eN = import.meta.url } = import ( 'm' ) ;",
    "export function fN ( ) { return(fN) } ( { fN } = { } ) ;",
    "let lN , [ mN ] = [ await 1 ] ; const kN = 'é' ; ( )=> kN++ ;",
    "for ( var vN = 0 , wN ; ; ) if ( vN ) var xN ; else break ;",
    "for ( var iN in { } ) ; class CN { static { var own } }",
    "/* a comment */ 1 + N",
];

fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn lowered_code_is_a_plain_function_body_with_its_lines_in_place(
        chosen in prop::collection::vec((prop::sample::select(STATEMENTS), prop::sample::select(&[" ", "\n", "\r\n"][..])), 0..6),
        goal in prop::sample::select(&[Goal::Module, Goal::Eval, Goal::Session][..]),
    ) {
        let statement = |(n, (text, gap)): (usize, &(&str, &str))| {
            text.replace("a comment", "a_comment").replace('N', &n.to_string()).replace(' ', gap) + "\n"
        };
        let source = chosen.iter().enumerate().map(statement).collect::<String>() + "void marker";
        let lowered = transform(&source, goal, false, &[]).unwrap();
        let code = lowered["code"].as_str().unwrap();
        prop_assert_eq!(transform(code, Goal::CommonJs, false, &[]).err(), None, "{}", code);
        let line = |text: &str| text.lines().position(|line| line.contains("marker")).unwrap() as i64;
        prop_assert_eq!(line(code), line(&source) + lowered["offset"].as_i64().unwrap());
    }

    #[test]
    fn any_text_is_lowered_or_refused_at_one_of_its_lines(
        source in "(import|export|default|await|var|const|enum|class|é|a|[ \n{}()=;:,.`'/*$]){0,12}",
        goal in prop::sample::select(&GOALS[..]),
        typescript: bool,
    ) {
        if let Err(error) = transform(&source, goal, typescript, &["a"]) {
            prop_assert!(error.line as usize <= source.split('\n').count(), "{error:?}");
        }
    }
}
