"""Pictures of results as HTML, for notebooks."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape
from typing import Any

import imagecodecs
import numpy as np

from photonwise.image import Image

LONGEST_SIDE = 768  # larger images show their middle, since shrinking would hide the noise
# Points along the viridis colormap, in which napari shows weights too.
VIRIDIS = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])


def pictures(source: Image, restored: Mapping[str, Any], weights: Any = None) -> str:
    """The input and its reconstructions, at one contrast, and perhaps a weight map."""
    planes = {name: _plane(values, source) for name, values in restored.items()}
    low, high = np.percentile(next(iter(planes.values())), (0.1, 99.9), axis=(0, 1))
    cells = [
        _figure(name, _colours((plane - low) / np.where(high > low, high - low, 1)))
        for name, plane in [("input", _plane(source.data, source)), *planes.items()]
    ]
    if weights is not None:
        mean = _plane(weights, source).mean(-1)
        steps = mean / (np.percentile(mean, 99) or 1) * (len(VIRIDIS) - 1)
        colours = [np.interp(steps, range(len(VIRIDIS)), levels) for levels in VIRIDIS.T]
        cells.append(_figure("weights", np.dstack(colours) / 255))
    return f'<div style="display: flex; flex-wrap: wrap; gap: 6px">{"".join(cells)}</div>'


def _plane(values: Any, like: Image) -> np.ndarray:
    """The middle plane as (Y, X, up to three channels). Nothing else of a lazy array is read."""
    index: list[Any] = []
    for axis, side in zip(like.axes, values.shape, strict=True):
        start = max(side - LONGEST_SIDE, 0) // 2
        in_plane = slice(start, start + LONGEST_SIDE)
        index.append(in_plane if axis in "YX" else slice(3) if axis == "C" else side // 2)
    kept = [axis for axis in like.axes if axis in "YXC"]
    plane = np.nan_to_num(np.asarray(values[tuple(index)], np.float32), posinf=0, neginf=0)
    return np.atleast_3d(plane.transpose([kept.index(axis) for axis in "YXC" if axis in kept]))


def _colours(plane: np.ndarray) -> np.ndarray:
    """Grey for one channel, magenta and green for two, and RGB for three."""
    return plane[..., {1: [0, 0, 0], 2: [0, 1, 0], 3: [0, 1, 2]}[plane.shape[-1]]]


def _figure(caption: str, colours: np.ndarray) -> str:
    png = imagecodecs.png_encode(np.ascontiguousarray(255 * colours.clip(0, 1), np.uint8))
    return (
        '<figure style="margin: 0; width: 280px; text-align: center">'
        f'<img src="data:image/png;base64,{b64encode(png).decode()}" alt="{escape(caption)}" '
        'style="width: 100%; image-rendering: pixelated">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )
