"""Runs at build time: writes bytecode beside every module of the standard library."""

import marshal
import os
from importlib.util import MAGIC_NUMBER, cache_from_source

# Hash-based and unchecked (PEP 552), so that an import does not look at the source.
HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def compile_folder(folder: str) -> None:
    for name in os.listdir(folder):
        path = f"{folder}/{name}"
        if os.path.isdir(path):
            compile_folder(path)
        elif name.endswith(".py"):
            with open(path, "rb", buffering=0) as source:
                code = compile(source.read(), path, "exec", dont_inherit=True)
            with open(cache_from_source(path), "wb", buffering=0) as bytecode:
                bytecode.write(HEADER + marshal.dumps(code))


compile_folder(os.path.dirname(os.__file__))
