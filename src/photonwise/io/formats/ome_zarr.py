"""OME-Zarr: version 0.4 and 0.5 are read, at full resolution, and 0.4 is written."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from photonwise.errors import InputError
from photonwise.image import UNKNOWN, Image
from photonwise.io.formats import Region, Scene, Stored
from photonwise.io.metadata import NAMESPACE, spacing_of

_AXIS_TYPES = {"T": "time", "C": "channel", "Z": "space", "Y": "space", "X": "space"}


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    root = zarr.open(path, mode="r")
    scenes = list(_scenes(root)) if isinstance(root, zarr.Group) else []
    if not scenes:
        raise InputError(f"{path} holds no OME-Zarr image; it needs 'multiscales' metadata.")
    return scenes


def _scenes(group: zarr.Group) -> Iterator[Scene]:
    """The group's images or, for a plate or a collection, those in the groups below it."""
    attributes: dict[str, Any] = group.attrs.asdict()
    ome = attributes.get("ome", attributes)
    for multiscale in ome.get("multiscales", []):
        describe = functools.partial(_describe, group, ome, multiscale, attributes.get(NAMESPACE))
        yield Scene(group.path or multiscale.get("name", ""), describe)
    if "multiscales" not in ome:
        for _, child in sorted(group.groups(), key=lambda entry: (len(entry[0]), entry[0])):
            yield from _scenes(child)


def _describe(group: zarr.Group, ome: Any, multiscale: Any, annotations: Any) -> Stored:
    finest = multiscale["datasets"][0]
    array: Any = group[finest["path"]]
    # Before version 0.4 an axis was only a name, and before 0.3 there were always these five.
    axes = [a if isinstance(a, dict) else {"name": a} for a in multiscale.get("axes", "tczyx")]
    letters = "".join(_letter(axis) for axis in axes)
    scale = np.ones(len(axes))
    for holder in (finest, multiscale):
        for transformation in holder.get("coordinateTransformations", []):
            scale *= transformation.get("scale", 1)
    sizes = zip(letters, scale.tolist(), axes, strict=True)
    channels = ome.get("omero", {}).get("channels", [])
    return Stored(
        letters,
        array.shape,
        array.dtype,
        array.chunks,
        array.__getitem__,
        spacing_of({letter: (size, axis.get("unit")) for letter, size, axis in sizes}),
        tuple(str(channel.get("label", "")) for channel in channels),
        annotations=annotations or {},
    )


def _letter(axis: Mapping[str, str]) -> str:
    name = axis["name"].upper()
    by_type = {"time": "T", "channel": "C"}.get(axis.get("type", ""), UNKNOWN)
    return name if name in _AXIS_TYPES else by_type


@contextmanager
def create(
    path: Path, image: Image, dtype: str | None, annotations: Mapping[str, str]
) -> Iterator[Callable[[Region, np.ndarray], None]]:
    """Lay out an image whose axes are in the order TCZYX, and yield a function to fill a region."""
    axes = [
        {"name": axis.lower(), "type": _AXIS_TYPES[axis]}
        | ({"unit": "micrometer"} if axis in image.spacing else {})
        for axis in image.axes
    ]
    scale = {"type": "scale", "scale": [float(image.spacing.get(a, 1)) for a in image.axes]}
    dataset = {"path": "0", "coordinateTransformations": [scale]}
    attributes: dict[str, Any] = {
        "multiscales": [{"version": "0.4", "axes": axes, "datasets": [dataset]}],
        NAMESPACE: dict(annotations),
    }
    group = zarr.create_group(path, zarr_format=2)
    sides = {"Z": 16, "Y": 128, "X": 128} if "Z" in image.axes else {"Y": 512, "X": 512}
    array = group.create_array(
        "0",
        shape=image.data.shape,
        dtype=dtype or "float32",
        chunks=tuple(min(sides.get(axis, 1), image.size(axis)) for axis in image.axes),
        chunk_key_encoding={"name": "v2", "separator": "/"},
    )
    limits = [np.inf, -np.inf]

    def fill(region: Region, values: np.ndarray) -> None:
        array[region] = values
        finite = values[np.isfinite(values)].astype(float)
        limits[:] = finite.min(initial=limits[0]), finite.max(initial=limits[1])

    yield fill
    if image.channel_names:  # the format wants a colour and a range beside each name
        low, high = map(float, limits) if limits[0] < limits[1] else (0.0, 1.0)
        window = {"min": low, "max": high, "start": low, "end": high}
        attributes["omero"] = {
            "channels": [
                {"label": name, "color": "FFFFFF", "window": window} for name in image.channel_names
            ]
        }
    group.update_attributes(attributes)
