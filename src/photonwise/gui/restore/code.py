"""Writes a recipe as Python that reproduces it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import photonwise
from photonwise.errors import InputError
from photonwise.pipeline.recipe import Recipe
from photonwise.settings import Settings


def as_python(recipe: Recipe, layers: Sequence[str], axes: str | None, mask: str | None) -> str:
    """Code for napari's console that restores the named `layers` by `recipe`."""
    images = [
        f"image_of(viewer.layers[{name!r}]{f', {axes!r}' if axes else ''})" for name in layers
    ]
    several = len(images) > 1
    lines = [
        "import numpy as np",
        "import photonwise as pw",
        "from photonwise.gui.layers import image_of" + ", joined" * several,
        "",
        "# Outside napari: image = pw.read(path)",
        f"image = joined({', '.join(images)})" if several else f"image = {images[0]}",
        "recipe = pw.Recipe(",
        *(f"    {argument}," for argument in _arguments(recipe)),
        ")",
    ]
    masked = f", mask=viewer.layers[{mask!r}].data == 0" if mask else ""
    return "\n".join([*lines, f"result = pw.restore(image, recipe=recipe{masked})", ""])


def _arguments(settings: Settings) -> list[str]:
    # Defaults are spelt out as well, so that the code outlives a change in them.
    return [f"{name}={_literal(value)}" for name, value in settings if name not in ("name", "kind")]


def _literal(value: Any) -> str:
    if isinstance(value, Settings):
        return f"{_public_name(type(value))}({', '.join(_arguments(value))})"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()!r}, {value.dtype.name!r})"
    if isinstance(value, float) and math.isinf(value):
        return "np.inf"
    if isinstance(value, Path):
        return repr(str(value.absolute()))
    if isinstance(value, str | int | float | dict | None):
        return repr(value)
    raise InputError(f"Save the {type(value).__name__} to a file and choose that file first.")


def _public_name(kind: type) -> str:
    homes = {"pw.psf": photonwise.psf, "pw.methods": photonwise.methods, "pw": photonwise}
    home = next(name for name, module in homes.items() if hasattr(module, kind.__name__))
    return f"{home}.{kind.__name__}"
