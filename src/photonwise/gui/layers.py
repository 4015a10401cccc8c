"""From a layer to an `Image`, and from a result back to a layer that lies exactly on it.

A layer's `metadata["photonwise"]` is a dictionary of facts, any of which may be missing:

- "axes": a letter for each axis of its data; "optics": as in `Image`, one mapping a channel;
- "psf", "noise": how it was degraded; "reference": the name of the layer that is its truth;
- "role": what the plugin made it as ("restored", "weights", "residual", "preview", "psf", ...);
- "recipe": how it was restored; "source": the `unique_id` of the layer that it was made from;
- "run": what the layers of one restoration share, a `restore.results.Run`.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Layer
from napari.utils.transforms import CompositeAffine
from napari.viewer import ViewerModel

from photonwise.image import UNKNOWN, Image
from photonwise.physics.psf.base import known

KEY = "photonwise"
RESIDUAL_LIMIT = 4.0  # standard deviations of the noise at the ends of the colormap
COLORMAPS = {"weights": "viridis", "residual": "coolwarm"}
PLACEMENT = ("scale", "translate", "rotate", "shear")
AXIS_WORDS = {"time": "T", "frame": "T", "channel": "C", "depth": "Z", "plane": "Z"}


def facts(layer: Layer) -> Mapping[str, Any]:
    """What the plugin knows of `layer`."""
    return layer.metadata.get(KEY, {})


def carried(layers: Sequence[Layer | None], fact: str) -> Any:
    """A fact of one layer, or a tuple with that of each channel's; None unless all have it."""
    values = tuple(layer is not None and facts(layer).get(fact) for layer in layers)
    if not values or not all(values):
        return None
    return values if len(values) > 1 else values[0]


def axes_of(layer: ImageLayer) -> str:
    """A letter for each axis of the layer's data, from its file, its labels or its units."""
    stated = facts(layer).get("axes", "")
    if len(stated) == layer.ndim + layer.rgb:
        return stated
    letters = [_letter(label) for label in layer.axis_labels]
    if not {"Y", "X"} <= set(letters):
        letters = [UNKNOWN if letter in "YX" else letter for letter in letters[:-2]] + ["Y", "X"]
    for i in reversed(range(layer.ndim)):
        by_unit = {"[length]": "Z", "[time]": "T"}.get(str(layer.units[i].dimensionality))
        if letters[i] == UNKNOWN and by_unit and by_unit not in letters:
            letters[i] = by_unit
    return "".join(letters) + "C" * layer.rgb


def _letter(label: str) -> str:
    word = label.strip().lower()
    return word.upper() if word in set("tczyx") else AXIS_WORDS.get(word, UNKNOWN)


def image_of(layer: ImageLayer, axes: str | None = None) -> Image:
    """The layer at full resolution, without alpha. A lazy layer stays unread."""
    data = layer.data[0] if layer.multiscale else layer.data
    if not isinstance(data, np.ndarray | da.Array):
        data = da.from_array(data, chunks=getattr(data, "chunks", None) or "auto", name=False)
    if layer.rgb:
        data = data[..., :3]
    axes = axes.strip().upper() if axes else axes_of(layer)
    spacing = {
        axis: abs(float((scale * unit).m_as("micrometer")))
        for axis, scale, unit in zip(axes, layer.scale, layer.units, strict=False)
        if axis in "ZYX" and unit.is_compatible_with("micrometer")
    }
    return Image(data, axes, known(spacing), optics=tuple(facts(layer).get("optics", ())))


def joined(*channels: Image) -> Image:
    """Images that napari has split into layers, as one with a leading channel axis."""
    first = channels[0]
    if len(channels) == 1:
        return first
    optics = tuple(image.optics[0] if image.optics else {} for image in channels)
    data = np.stack([image.data for image in channels])  # lazy if they are
    return Image(data, "C" + first.axes, first.spacing, optics=optics)


@dataclass(frozen=True)
class Snapshot:
    """What a job needs of a layer. It holds if the layer is then renamed, moved or deleted."""

    image: Image
    name: str
    source: Hashable
    geometry: Mapping[str, Any]  # where the layer lies, as arguments of `add_image`
    look: Mapping[str, Any]  # how it is shown, likewise

    def corner(self, region: Sequence[slice]) -> Any:
        """The `translate` that lays a layer holding only `region` on this one."""
        placement = {name: self.geometry[name] for name in PLACEMENT}
        return CompositeAffine(**placement)([part.start for part in region])


def snapshot(layer: ImageLayer, axes: str | None = None) -> Snapshot:
    geometry = {
        **{name: np.array(getattr(layer, name)) for name in PLACEMENT},
        **{name: getattr(layer, name) for name in ("units", "axis_labels", "rgb")},
        "affine": layer.affine.affine_matrix.copy(),
    }
    look = {name: getattr(layer, name) for name in ("colormap", "gamma")}
    return Snapshot(image_of(layer, axes), layer.name, layer.unique_id, geometry, look)


def contrast(values: Any, role: str = "") -> tuple[float, float]:
    """Limits that show `values` well. They come from a sample, so they cost little."""
    if role == "residual":
        return -RESIDUAL_LIMIT, RESIDUAL_LIMIT
    if not isinstance(values, np.ndarray):
        values = np.asarray(values.blocks[tuple(n // 2 for n in values.numblocks)])
    sample = values.flat[:: values.size // 2**16 | 1].astype(float)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return 0.0, 1.0
    low, high = np.percentile(sample, (0.1, 99 if role == "weights" else 99.9))
    low = 0.0 if role == "weights" else float(low)
    high = high if high > low else sample.max()  # a few points on an empty field
    return low, float(high) if high > low else low + 1


def add_on(
    viewer: ViewerModel,
    source: Snapshot,
    data: Any,
    name: str,
    stated: Mapping[str, Any],
    **options: Any,
) -> ImageLayer:
    """Add `data` as a layer that lies on `source`, with the facts `stated` and a look to suit.

    `options` are further arguments of `add_image`, and override the look.
    """
    role = stated.get("role", "")
    look = {"colormap": COLORMAPS[role]} if role in COLORMAPS else source.look
    if "contrast_limits" not in options:
        options["contrast_limits"] = contrast(data, role)
    metadata = {KEY: {"axes": source.image.axes, "source": source.source, **stated}}
    arguments = {**source.geometry, **look, "name": name, "metadata": metadata, **options}
    layer = ImageLayer(data, multiscale=False, **arguments)
    low, high = layer.contrast_limits
    layer.contrast_limits_range = (min(low, 0), high + (high - low))  # room for the slider
    return viewer.add_layer(layer)
