//! The command lines of `python3` and `node`.

use std::path::Path;

use runtime_core::{Dialect, Language, Program, Value, detect};

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Parsed {
    /// `None` is a program on standard input.
    pub(super) program: Option<Program>,
    pub(super) args: Vec<String>,
    pub(super) switches: Vec<String>,
    pub(super) dialect: Dialect,
}

/// An error is the message of a usage error.
pub(super) fn parse(language: Language, words: &[String]) -> Result<Parsed, String> {
    let (mut parsed, mut rest) = (Parsed::default(), words);
    while parsed.program.is_none() || language != Language::Python {
        let Some((word, after)) =
            rest.split_first().filter(|(word, _)| word.len() > 1 && word.starts_with('-'))
        else {
            break;
        };
        rest = after;
        match language {
            _ if word == "--" => break,
            Language::Python => python_option(word, &mut rest, &mut parsed)?,
            _ => node_option(word, &mut rest, &mut parsed)?,
        }
    }
    if parsed.program.is_none() {
        match rest.split_off_first().map(String::as_str) {
            None | Some("-") => {}
            Some(file) => {
                let named =
                    detect::from_extension(Path::new(file)).filter(|syntax| syntax.0 == language);
                parsed.dialect = named.map_or(Dialect::Standard, |syntax| syntax.1);
                parsed.program = Some(Program::File(file.into()));
            }
        }
    }
    Ok(Parsed { args: rest.into(), ..parsed })
}

fn value_of(option: &str, attached: Option<&str>, rest: &mut &[String]) -> Result<String, String> {
    let value = attached.or_else(|| rest.split_off_first().map(String::as_str));
    value.map(String::from).ok_or_else(|| format!("the {option} option needs an argument"))
}

fn python_option(word: &str, rest: &mut &[String], parsed: &mut Parsed) -> Result<(), String> {
    let letters = match word {
        "--version" => "V",
        _ if word.starts_with("--") => return Err(format!("unknown option {word}")),
        _ => &word[1..],
    };
    for (at, letter) in letters.char_indices() {
        let attached = Some(&letters[at + letter.len_utf8()..]).filter(|text| !text.is_empty());
        let mut value = || value_of(&format!("-{letter}"), attached, rest);
        match letter {
            'c' => parsed.program = Some(Program::Code(value()?)),
            'm' => parsed.program = Some(Program::Module(value()?)),
            'V' => parsed.program = Some(Program::Code(include_str!("version.py").into())),
            'W' | 'X' => parsed.switches.push(format!("-{letter}{}", value()?)),
            'b' | 'B' | 'd' | 'E' | 'i' | 'I' | 'O' | 'P' | 'q' | 'R' | 's' | 'S' | 'u' | 'v'
            | 'x' => {
                parsed.switches.push(format!("-{letter}"));
                continue;
            }
            _ => return Err(format!("unknown option -{letter}")),
        }
        break;
    }
    Ok(())
}

/// Node's switches that take no value, and the starts of families of them.
const NODE_SWITCHES: &[&str] = &[
    "--abort-on-uncaught-exception",
    "--enable-source-maps",
    "--experimental-",
    "--expose-gc",
    "--frozen-intrinsics",
    "--harmony",
    "--no-",
    "--pending-deprecation",
    "--preserve-symlinks",
    "--throw-deprecation",
    "--trace-",
    "--use-strict",
];
const NODE_SETTINGS: &[&str] = &[
    "-r",
    "--disable-warning",
    "--import",
    "--input-type",
    "--max-old-space-size",
    "--require",
    "--stack-size",
    "--stack-trace-limit",
    "--unhandled-rejections",
];

fn node_option(word: &str, rest: &mut &[String], parsed: &mut Parsed) -> Result<(), String> {
    let (option, attached) =
        word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
    let mut value = || value_of(option, attached, rest);
    match option {
        "-e" | "--eval" => parsed.program = Some(Program::Code(value()?)),
        "-p" | "--print" | "-pe" => {
            let code = match value()? {
                again if again == "-e" => value_of(option, None, rest)?,
                code => code,
            };
            parsed.program =
                Some(Program::Code(format!("console.log(eval({}))", Value::from(code))));
        }
        "-v" | "--version" => {
            parsed.program = Some(Program::Code("console.log(process.version)".into()))
        }
        _ if NODE_SETTINGS.contains(&option) => match (option, value()?) {
            // The engines tell a module from a script by its syntax.
            ("--input-type", _) => {}
            ("-r", module) => parsed.switches.push(format!("--require={module}")),
            (option, value) => parsed.switches.push(format!("{option}={value}")),
        },
        _ if NODE_SWITCHES.iter().any(|known| option.starts_with(known)) => {
            parsed.switches.push(word.into())
        }
        _ => return Err(format!("bad option: {word}")),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn split(line: &str) -> Vec<String> {
        line.split_whitespace().map(String::from).collect()
    }

    #[test]
    fn usual_lines() {
        use Language::{JavaScript, Python};
        let (code, file) = (
            |code: &str| Some(Program::Code(code.into())),
            |path: &str| Some(Program::File(path.into())),
        );
        for (language, line, program, switches, args) in [
            (Python, "-uOc x -c y", code("x"), "-u -O", "-c y"),
            (
                Python,
                "-W ignore -Xutf8 -mjson.tool a",
                Some(Program::Module("json.tool".into())),
                "-Wignore -Xutf8",
                "a",
            ),
            (Python, "-- -a.py -b", file("-a.py"), "", "-b"),
            (Python, "- a", None, "", "a"),
            (Python, "", None, "", ""),
            (
                JavaScript,
                "--no-warnings -r m -e x -- -a",
                code("x"),
                "--no-warnings --require=m",
                "-a",
            ),
            (JavaScript, "-p \"a\"", code(r#"console.log(eval("\"a\""))"#), "", ""),
            (JavaScript, "a.js --flag", file("a.js"), "", "--flag"),
        ] {
            let wanted = Parsed {
                program,
                switches: split(switches),
                args: split(args),
                ..Parsed::default()
            };
            assert_eq!(parse(language, &split(line)), Ok(wanted), "{line}");
        }
        for (language, line) in [
            (Python, "-Z"),
            (Python, "--nope"),
            (Python, "-c"),
            (JavaScript, "--nope"),
            (JavaScript, "-e"),
        ] {
            assert!(
                parse(language, &split(line)).is_err_and(|message| message.contains(line)),
                "{line}"
            );
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_arguments_are_the_end_of_the_line(words in prop::collection::vec("-{0,2}[cmeWuré=]{0,3}", 0..6), python: bool) {
            if let Ok(parsed) = parse(if python { Language::Python } else { Language::JavaScript }, &words) {
                prop_assert!(words.ends_with(&parsed.args));
            }
        }
    }
}
