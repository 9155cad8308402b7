//! Which calls of built-in commands read their standard input.

/// Commands that read their input unless given a file: how many operands come before the files,
/// and the short options that take a value.
const FILTERS: &[(&[&str], usize, &str)] = &[
    (&["cat", "rev", "wc", "tac", "gzip", "gunzip", "zcat", "bc", "tsort", "bash", "sh"], 0, ""),
    (&["md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum"], 0, ""),
    (&["cmp", "comm", "diff", "join"], 0, ""),
    (&["column"], 0, "s"),
    (&["head", "tail", "shuf", "strings"], 0, "nc"),
    (&["sort"], 0, "kto"),
    (&["uniq"], 0, "fsw"),
    (&["cut", "paste"], 0, "bcdf"),
    (&["base64", "fold", "fmt"], 0, "w"),
    (&["nl"], 0, "bnsvw"),
    (&["expand", "unexpand"], 0, "t"),
    (&["od"], 0, "AjNt"),
    (&["xxd", "hexdump"], 0, "lns"),
    (&["iconv"], 0, "ft"),
    (&["grep", "egrep", "fgrep", "rg"], 1, "ABCm"),
    (&["sed", "jq", "yq"], 1, ""),
    (&["patch"], 1, "dp"),
    (&["awk"], 1, "Fv"),
    (&["read", "mapfile", "readarray", "tr", "tee", "xargs", "envsubst"], usize::MAX, ""),
];

/// Whether a call reads its input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reads {
    No,
    /// It depends on what a word expands to, or on a program that the command is given.
    Perhaps,
    Surely,
}

pub(super) fn is_filter(name: &str) -> bool {
    FILTERS.iter().any(|(names, ..)| names.contains(&name))
}

/// An argument is `None` if it is not literal, and then counts as one operand.
pub(super) fn reads(name: &str, args: &[Option<&str>]) -> Reads {
    let Some(&(_, before_files, with_value)) = FILTERS.iter().find(|it| it.0.contains(&name))
    else {
        return Reads::No;
    };
    let (mut options, mut operands, mut args) = (Vec::new(), Vec::new(), args.iter().copied());
    while let Some(arg) = args.next() {
        match arg {
            Some("-" | "/dev/stdin") if before_files != usize::MAX => return Reads::Surely,
            Some("--arg" | "--argjson") => drop(args.nth(1)),
            Some(option) if option.starts_with('-') => {
                options.push(option);
                if option.len() == 2 && option.ends_with(|letter| with_value.contains(letter)) {
                    args.next();
                }
            }
            operand => operands.push(operand),
        }
    }
    let (letters, word) = match name {
        "jq" | "yq" => ("n", "--null-input"),
        "grep" | "egrep" | "fgrep" => ("rR", "--recursive"),
        "patch" => ("i", "--input"),
        "shuf" => ("ie", "--input-range"),
        "read" | "mapfile" | "readarray" => ("u", "--help"),
        "xargs" if options.first() == Some(&"-a") => return Reads::No,
        _ => ("", "--help"),
    };
    let needs_no_input = |option: &&str| match option.starts_with("--") {
        true => option.starts_with(word) || ["--help", "--version"].contains(option),
        false => option.contains(|letter| letters.contains(letter)),
    };
    if operands.len() > before_files || options.iter().any(needs_no_input) {
        return Reads::No;
    }
    // With the program attached to an option, the one operand is a file.
    let holds_program = |option: &&str| {
        option.contains('=')
            || (option.len() > 2 && ["-e", "-f"].iter().any(|it| option.starts_with(it)))
    };
    match operands.first().filter(|_| before_files == 1) {
        Some(Some(program)) if name == "awk" && program.trim().starts_with("BEGIN") => {
            if program.matches('{').count() == 1 { Reads::No } else { Reads::Perhaps }
        }
        Some(None) => Reads::Perhaps,
        Some(_) if options.iter().any(holds_program) => Reads::Perhaps,
        _ => Reads::Surely,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_that_cannot_do_otherwise_surely_reads() {
        let no = "ls|cat f|cat $|sort -f f|grep -rnE x|jq -cn 1|awk BEGIN{1}|read -u 3|sed -e p f";
        let perhaps = "grep $|grep -ex f|sed --expression=p f|awk BEGIN{{}}";
        let surely = "cat|cat f -|head -n $|sort -k 2|grep -m 1 x|read x|tr a b|diff f -";
        for (lines, wanted) in [(no, Reads::No), (perhaps, Reads::Perhaps), (surely, Reads::Surely)]
        {
            for line in lines.split('|') {
                let words: Vec<_> = line.split(' ').map(|it| (it != "$").then_some(it)).collect();
                assert_eq!(reads(words[0].unwrap(), &words[1..]), wanted, "{line}");
            }
        }
    }
}
