"""napari's writer: image layers as one OME-TIFF or OME-Zarr, each layer a channel."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image as ImageLayer

from photonwise.errors import InputError
from photonwise.gui.layers import facts, image_of
from photonwise.image import as_image
from photonwise.io import write
from photonwise.io.writing import DTYPES


def write_layers(path: str, layer_data: list[tuple[Any, dict[str, Any], str]]) -> list[str]:
    """Save the layers with their recipe. napari has asked about replacing `path`."""
    try:
        _write(Path(path), [ImageLayer(data, **options) for data, options, _ in layer_data])
    except InputError as error:  # a ValueError, which napari would swallow, saving nothing
        raise OSError(str(error)) from error
    return [path]


def _write(path: Path, layers: list[ImageLayer]) -> None:
    image, *others = (as_image(image_of(layer)) for layer in layers)
    if others:
        grid = (image.axes, image.data.shape, image.spacing)
        if "C" in image.axes or any((o.axes, o.data.shape, o.spacing) != grid for o in others):
            raise InputError(
                "Layers that are saved together become channels, so they need one shape and "
                "scale and no channels of their own; save these one by one."
            )
        channels = np.stack([part.data for part in (image, *others)])
        image = replace(image, data=channels, axes="C" + image.axes)
    if image.size("C") == len(layers):
        names = tuple(facts(layer).get("channel_name") or layer.name for layer in layers)
        image = replace(image, channel_names=names)
    dtype = image.data.dtype.name if image.data.dtype.name in DTYPES else None  # integers stay so
    write(path, image, dtype=dtype, annotations=_annotations(layers), overwrite=True)


def _annotations(layers: list[ImageLayer]) -> dict[str, str]:
    """The recipe, if one made all of the layers."""
    (recipe, role), *others = ((facts(x).get("recipe"), facts(x).get("role")) for x in layers)
    if recipe is None or any(other != (recipe, role) for other in others):
        return {}
    from photonwise.pipeline.export import annotations_of  # loads torch, which a recipe has done
    from photonwise.pipeline.recipe_file import recipe_as_text

    return annotations_of(recipe_as_text(recipe), role or "image")
