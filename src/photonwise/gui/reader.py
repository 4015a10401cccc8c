"""napari's reader: a layer for each channel, with axes, voxel size and optics.

It shares TIFF, PNG and JPEG with napari's own reader, so napari asks which of them to use.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from qtpy.QtWidgets import QApplication, QInputDialog

from photonwise.errors import InputError
from photonwise.gui.layers import KEY, contrast
from photonwise.image import UNKNOWN, Image
from photonwise.io import read, read_annotations, scene_names
from photonwise.io.source import FORMATS

LayerData = tuple[Any, dict[str, Any], str]
MOST_SCENES = 12  # that all become layers; of more, the user picks one
MOST_CHANNEL_LAYERS = 8  # more channels, as in a spectrum, stay on a slider
COLOURS = ("magenta", "green", "cyan", "yellow", "red", "blue", "bop orange", "bop purple")


def get_reader(path: str | list[str]) -> Callable[[str], list[Any]] | None:
    """The function that reads `path`, if it is one file of a format that we know."""
    known = not isinstance(path, list) and Path(path).suffix.lower() in FORMATS
    return read_layers if known else None


def read_layers(path: str) -> list[Any]:
    """The layers of every scene in the file. Only the first scene starts visible."""
    names = scene_names(path)
    stem = Path(path).stem.removesuffix(".ome")
    if len(names) == 1:
        return layers_of(read(path), stem, _annotated(path))
    chosen, layers = _chosen(path, names), []
    for scene in reversed(chosen):  # napari selects the last layer, which should be one it shows
        for data, options, kind in layers_of(
            read(path, scene, lazy=True), f"{stem} {names[scene]}"
        ):
            layers.append((data, options | {"visible": scene == chosen[0]}, kind))
    return layers or [(None,)]  # napari's sign for "nothing, and no error"


def _chosen(path: str, names: list[str]) -> list[int]:
    if len(names) <= MOST_SCENES or QApplication.instance() is None:
        return list(range(len(names)))
    items = [f"{i}: {name}" for i, name in enumerate(names)]
    item, accepted = QInputDialog.getItem(None, Path(path).name, "Scene:", items, editable=False)
    return [items.index(item)] if accepted else []


def _annotated(path: str) -> dict[str, Any]:
    """What a file of our own says of how it was simulated or restored."""
    with suppress(InputError):  # the pixels are worth seeing even if the recipe cannot be used
        if annotations := read_annotations(path):
            from photonwise.pipeline.recipe_file import RESTORED, SIMULATED, recipe_from_text

            if SIMULATED in annotations:
                stated = recipe_from_text(annotations[SIMULATED], Path(path))
                return {"psf": stated.psf, "noise": stated.noise}
            if RESTORED in annotations:
                recipe = recipe_from_text(annotations[RESTORED], Path(path))
                return {"recipe": recipe, "role": annotations.get("role", "restored")}
    return {}


def layers_of(image: Image, name: str, facts: dict[str, Any] | None = None) -> list[LayerData]:
    """`image` as napari's layer data, each layer with these `facts`."""
    data, axes, count = image.data, image.axes, image.size("C")
    if image.size("Y") == 1 and "Z" in axes:  # show an XZ scan as a picture, not as one row
        data = data.swapaxes(axes.index("Y"), axes.index("Z"))
        axes = axes.translate(str.maketrans("YZ", "ZY"))

    def layer(values: Any, letters: str, optics: Any, **options: Any) -> LayerData:
        shown = letters[:-1] if options.get("rgb") else letters
        stated = {"axes": letters, "optics": optics, **(facts or {})}
        placed = {
            "name": name,
            "rgb": False,
            "multiscale": False,
            "axis_labels": tuple(
                axis if axis != UNKNOWN else str(i) for i, axis in enumerate(shown)
            ),
            "scale": tuple(image.spacing.get(axis, 1.0) for axis in shown),
            "units": tuple("um" if axis in image.spacing else "pixel" for axis in shown),
            "contrast_limits": contrast(values, stated.get("role", "")),
            "metadata": {KEY: stated},
        }
        return values, placed | options, "image"

    if count == 3 and axes.endswith("C") and not image.channel_names:
        limits = {"contrast_limits": (0, 255)} if data.dtype == np.uint8 else {}
        return [layer(data, axes, image.optics, rgb=True, **limits)]
    if not 1 < count <= MOST_CHANNEL_LAYERS:
        return [layer(data, axes, image.optics)]
    names = image.channel_names or ("",) * count
    layers = [
        layer(
            data[(slice(None),) * axes.index("C") + (c,)],
            axes.replace("C", ""),
            image.optics[c : c + 1],
            name=f"{name} {names[c] or f'channel {c}'}",
            colormap=names[c].lower() if names[c].lower() in COLOURS else COLOURS[c],
            blending="additive",
        )
        for c in range(count)
    ]
    for c, (_, options, _) in enumerate(layers):
        stated = options["metadata"][KEY]
        stated["channel_name"] = names[c]
        stated |= {k: stated[k][c] for k in ("psf", "noise") if isinstance(stated.get(k), tuple)}
    return layers
