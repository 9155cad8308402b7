import ast
import json
import symtable


def refused(action, text):
    try:
        action(text)
    except (SyntaxError, RecursionError):
        return True
    return False


PARSERS = [eval, exec, ast.parse, lambda text: symtable.symtable(text, "", "exec")]
for piece in [
    "[",
    "(]",
    "f(",
    "f'{",
    "-",
    "not ",
    "1+",
    "2**",
    "x.",
    "lambda a,b:",
    "1 if 1 else ",
]:
    assert all(refused(parser, piece * 100_000 + "x") for parser in PARSERS), piece
assert refused(eval, b"[" * 9000 + b"]" * 9000)
assert refused(exec, "".join(" " * level + "if 1:\n" for level in range(500)) + " " * 500 + "1")
assert refused(json.loads, '["é\\"]",' * 1_000_000)

assert eval("1+" * 3000 + "1") == 3001
assert len(eval("[" + "1+1," * 20_000 + "]")) == 20_000
assert len(eval("[" + "lambda a, b: a," * 1000 + "]")) == 1000
assert eval("[" * 150 + "]" * 150) == json.loads("[" * 150 + "]" * 150)
assert json.loads('["' + "[" * 20_000 + '"]') == ["[" * 20_000]


def own_names(x):
    return eval("x + 1")


assert own_names(1) == 2
print("done")
