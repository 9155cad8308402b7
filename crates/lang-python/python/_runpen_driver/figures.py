"""In notebook mode, figures and images are saved in scratch, where the host collects them."""

import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def show_value(value: Any) -> None:
    """Saves the last expression, if it is an image, a figure or a part of one."""
    if "matplotlib.artist" in sys.modules and (figure := _figure_of(value)) is not None:
        _save_figure(figure)
    elif callable(getattr(type(value), "_repr_png_", None)):
        _save_image(value)


def _figure_of(value: Any) -> Any:
    # What `plt.plot`, `plt.subplots` and `plt.hist` return holds the figure or its parts.
    parts = value if isinstance(value, (list, tuple)) else [value]
    for part in parts[:3]:
        if type(part).__name__ == "ndarray" and part.dtype == object and part.size:
            part = part.flat[0]
        elif isinstance(part, tuple) and part:
            part = part[0]
        if type(part).__module__.startswith(("matplotlib.", "mpl_toolkits.", "seaborn.")):
            figure = getattr(part, "figure", None)
            if hasattr(figure, "savefig"):
                return figure
    return None


def _new_path() -> str:
    folder = os.environ.get("TMPDIR", "/tmp")
    number = 1
    while os.path.lexists(path := f"{folder}/figure-{number}.png"):
        number += 1
    return path


def _save_figure(figure: Any) -> None:
    figure.savefig(_new_path())


def _save_image(image: Any) -> None:
    data = image._repr_png_()
    if isinstance(data, tuple):
        data = data[0]
    if isinstance(data, bytes):
        with open(_new_path(), "wb") as file:
            file.write(data)


def _replace(owner: Any, name: str, instead: "Callable[..., Any]") -> None:
    """Has `instead` do the work of `owner.name` in notebook mode."""
    import functools

    from . import evaluate

    real = getattr(owner, name)

    @functools.wraps(real)
    def either(*positional: Any, **named: Any) -> Any:
        return (instead if evaluate.mode == "notebook" else real)(*positional, **named)

    setattr(owner, name, either)


def adapt_pyplot(pyplot: Any) -> None:
    real_savefig = pyplot.savefig
    last_shown: Any = None

    def show(*positional: Any, **named: Any) -> None:
        nonlocal last_shown
        for number in pyplot.get_fignums():
            last_shown = pyplot.figure(number)
            _save_figure(last_shown)
        pyplot.close("all")

    def savefig(*positional: Any, **named: Any) -> Any:
        # `show` has closed the figure, and a new, blank one is not what was meant.
        is_closed = last_shown is not None and not pyplot.get_fignums()
        return (last_shown.savefig if is_closed else real_savefig)(*positional, **named)

    _replace(pyplot, "show", show)
    _replace(pyplot, "savefig", savefig)
    _replace(pyplot.Figure, "show", lambda figure, *_, **__: _save_figure(figure))


def adapt_pillow(module: ModuleType) -> None:
    _replace(module.Image, "show", lambda image, *_, **__: _save_image(image))


# Called on these modules as they are imported.
ADAPTERS = {"matplotlib.pyplot": adapt_pyplot, "PIL.Image": adapt_pillow}
