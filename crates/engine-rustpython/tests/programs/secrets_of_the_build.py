import importlib
import sys
import sysconfig

markers, sys.argv = sys.argv[1:], []
seen = [repr(sysconfig.get_config_vars()), repr(sysconfig.get_paths())]
for name in (*sys.builtin_module_names, "json", "os", "site"):
    module = importlib.import_module(name)
    seen += [repr(value) for value in vars(module).values()]
    seen += [repr(getattr(value, "__code__", "")) for value in vars(module).values()]
assert len(seen) > 1000
assert not [text[:200] for text in seen if any(marker in text for marker in markers)]
print("done")
