import traceback

from tools import ToolError, echo, fail

try:
    fail()
except ToolError:
    print(traceback.format_exc().count("File"))
try:
    echo(value=object())
except TypeError:
    print("cannot cross")
#| stdout = "1\ncannot cross\n"
