"""Open an image file of any format."""

import os
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from photonwise.errors import InputError
from photonwise.image import UNKNOWN, Image
from photonwise.io.formats import Stored
from photonwise.io.metadata import FORMAT_VERSION
from photonwise.io.source import Source, open_scenes

MOST_EAGER_BYTES = 128 * 2**20
CHUNK_SIDE = 512


def read(
    path: str | os.PathLike[str], scene: int | str | None = None, *, lazy: bool | None = None
) -> Image:
    """Open a TIFF, PNG, JPEG, OME-Zarr, CZI, ND2 or LIF file.

    Parameters
    ----------
    scene
        Which image of a file that has several: its number, from 0, or its name.
    lazy
        Whether `.data` is a Dask array that reads on demand, rather than a NumPy array. By
        default it is for images over 128 MB.

    Returns
    -------
    Image
        Axes that the file does not name are "Q", and colours are "C". Opacity is left out.
    """
    source = Source(Path(path).expanduser(), scene)
    if lazy or (lazy is None and source.nbytes > MOST_EAGER_BYTES):
        data = _as_dask(source)
    else:
        with closing(source):
            data = source[()]
    try:
        return _as_image(data, source.stored)
    except InputError as error:
        raise InputError(f"{path} is not an image with rows and columns: {error}") from error


def scene_names(path: str | os.PathLike[str]) -> list[str]:
    """The name of each image in a file."""
    with ExitStack() as resources:
        return [scene.name for scene in open_scenes(Path(path).expanduser(), resources)]


def read_annotations(path: str | os.PathLike[str]) -> dict[str, str]:
    """The texts that `write` put into a file, such as its recipe. Other files have none."""
    with closing(Source(Path(path).expanduser(), 0)) as source:
        annotations = dict(source.stored.annotations)
    if annotations.pop("format", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise InputError(f"{path} was written by a newer photonwise; update this one.")
    return annotations


def _as_dask(source: Source) -> Any:
    import dask.array

    # Dask reads whole chunks. Squares of one plane serve both a viewer and the tiles of a stack.
    axes, shape = source.stored.axes, source.shape
    chunks = list(map(min, source.stored.chunks, shape))
    pixels = CHUNK_SIDE**2
    for axis in [axes.index(letter) for letter in "XY" if letter in axes]:
        wanted = CHUNK_SIDE if axes[axis] == "X" else pixels
        chunks[axis] = min(shape[axis], chunks[axis] * max(1, wanted // chunks[axis]))
        pixels //= chunks[axis]
    if "S" in axes:
        chunks[axes.index("S")] = shape[axes.index("S")]
    name = f"read-{uuid.uuid4().hex}"
    return dask.array.from_array(source, tuple(chunks), name=name, fancy=False)


def _as_image(data: Any, stored: Stored) -> Image:
    axes = stored.axes
    if "S" in axes:
        at = axes.index("S")
        colours = data.shape[at] - stored.alpha
        data = data[(slice(None),) * at + (slice(colours) if colours > 1 else 0,)]
        # Channels that are each in colour have to count as a series.
        axes = axes.replace("C", "K").replace("S", "C") if colours > 1 else axes.replace("S", "")
    if "Y" not in axes and "X" in axes:  # a scan along one line, in depth or in time
        data = data[(slice(None),) * axes.index("X") + (None,)]
        axes = axes.replace("X", "YX")
    channels = data.shape[axes.index("C")] if "C" in axes else 1
    names, optics = stored.channel_names, stored.optics
    present = axes + "Z" * (UNKNOWN in axes)
    return Image(
        data,
        axes,
        {axis: size for axis, size in stored.spacing.items() if axis in "ZYX" and axis in present},
        names if len(names) == channels and any(names) else (),
        optics if len(optics) == channels and any(optics) else (),
    )
