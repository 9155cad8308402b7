"""The module under `os`."""

from _runpen_system.files import *  # noqa: F403
from _runpen_system.paths import *  # noqa: F403
from _runpen_system.process import *  # noqa: F403
from _runpen_system.process import _exit as _exit
from _runpen_system.status import *  # noqa: F403

_have_functions = ["HAVE_FCHMOD", "HAVE_FTRUNCATE", "HAVE_FUTIMENS", "HAVE_LSTAT"]
