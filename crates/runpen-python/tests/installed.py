"""Checks an installed package. `cargo xtask dist` runs this outside the checkout."""

import subprocess
import sys
from pathlib import Path

import runpen

package = Path(runpen.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()

PROGRAMS = {"python": "print(6 * 7)", "typescript": "console.log(6 * 7)", "bash": "echo $((6 * 7))"}
for engines in ([], ["subprocess"]):
    with runpen.Workspace(engines=engines) as workspace:
        for language, code in PROGRAMS.items():
            result = workspace.run(code, language=language)
            assert result.stdout == "42\n", result

command = [Path(sys.prefix, "bin/runpen"), "run", "--lang", "js", "-c", "console.log(42)"]
assert subprocess.check_output(command) == b"42\n"
