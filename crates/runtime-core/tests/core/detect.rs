//! Telling a language from its code.

use proptest::prelude::*;
use runtime_core::detect::{from_code, name_of};

use crate::seeded;

#[test]
fn ordinary_snippets() {
    let python = [
        "print(1)",
        "import os, sys",
        "x = [n for n in xs]",
        "def f(a):\n    return a",
        "len('let x')",
        "\u{feff}from a import b\r\n",
        "'''const a = 1'''\nx = None",
        "for i in xs:\n  pass",
        "while True: pass",
        "date = f(1)\nprint(date)",
        "#!/usr/bin/env python3.12\nx",
        "raise ValueError",
        "open('/w/a', 'w').write('x')",
    ];
    let javascript = [
        "console.log(1)",
        "await tools.get_user({ id: 1 })",
        "const fs = require('fs')",
        "import fs from 'fs'",
        "import { a } from \"b\"",
        "[1].map(x => x)",
        "/* def f():\n import x */\nlet a = 1",
        "function f(a) { return a }",
        "const o = { a: 1, b: string.length }",
        "class A extends B {}",
        "// it's\nvar x = `print(1)`",
        "while (true) { new Map() }",
    ];
    let typescript = [
        "const n: number = 1",
        "interface A { x: string }",
        "type A = { a: 1 };\nconsole.log(1)",
        "enum E { A }",
        "function f<T>(a: T): T { return a }",
        "const f = (a: string) => a",
        "let xs = [] as number[]",
        "const p: Point = { x: 1 }",
    ];
    let bash = [
        "echo hi",
        "ls",
        "ls -la | wc -l",
        "for f in *.txt; do wc $f; done",
        "x=$(date)",
        "if [ -f a ]; then echo y; fi",
        "export A=1",
        "#!/bin/bash\nprint(1)",
        "cat a | python3 -c \"import sys; print(1)\"",
        "set -e\nmake",
        "greet() {\n  echo hi\n}",
        "cd /tmp && ls",
    ];
    for (wanted, snippets) in [
        ("python", &python[..]),
        ("javascript", &javascript),
        ("typescript", &typescript),
        ("bash", &bash),
    ] {
        for snippet in snippets {
            assert_eq!(from_code(snippet).map(name_of), Some(wanted), "{snippet}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn what_follows_the_first_clear_statement_does_not_matter(rest in "[\"'`#/*\\\\ \né:;a-z]{0,60}") {
        prop_assert_eq!(from_code(&format!("import os\n{rest}")).map(name_of), Some("python"));
    }
}
