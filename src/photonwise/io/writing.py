"""Write an image as OME-TIFF, OME-Zarr or PNG, at once or region by region."""

import importlib
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, as_image
from photonwise.io.atomic import atomic_path, refuse_existing
from photonwise.io.formats import Region, whole
from photonwise.io.metadata import FORMAT_VERSION

WRITERS = {".tif": "tiff", ".tiff": "tiff", ".zarr": "ome_zarr", ".png": "picture"}
DTYPES = ("float32", "uint8", "uint16", "int16", "uint32", "int32")


def check_output(path: Path, overwrite: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a bad output before the work of making it. An input is never replaced."""
    for source in filter(None, inputs):
        if source.exists() and any(
            p.exists() and p.samefile(source) for p in (path, *path.parents)
        ):
            raise InputError(f"{path} is the input; choose another name for the output.")
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path} must end in .ome.tif, .tif, .ome.zarr or .png.")
    refuse_existing(path, overwrite)


def write(
    path: str | os.PathLike[str],
    image: Image,
    *,
    dtype: str | None = None,
    annotations: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write `image` in the format that `path` ends in, and return any notes for the user.

    `dtype` is float32 by default; a PNG gets 8 bits if they suffice, else 16. Integers are rounded,
    and values that do not fit become the nearest that does, with a note. `annotations` are texts
    that `read_annotations` gives back; a PNG holds none, nor any other metadata.
    """
    image = as_image(image)
    with writing(Path(path), image, dtype, annotations or {}, overwrite) as canvas:
        if isinstance(image.data, np.ndarray):
            canvas[whole(image.data.shape)] = image.data
        else:
            import dask.array

            dask.array.asarray(image.data).store(canvas, lock=False, scheduler="synchronous")
    return canvas.notes


@contextmanager
def writing(
    path: Path, like: Image, dtype: str | None, annotations: Mapping[str, str], overwrite: bool
) -> Iterator["Canvas"]:
    """Yield a canvas with the shape and metadata of `like`. The file appears when it is closed."""
    check_output(path, overwrite)
    if dtype not in (None, *DTYPES):
        raise InputError(f"dtype must be one of {', '.join(DTYPES)}, not {dtype!r}.")
    writer = WRITERS[path.suffix.lower()]
    create = importlib.import_module(f"photonwise.io.formats.{writer}").create
    order = _stored_order(like, writer)
    stamped = {"format": str(FORMAT_VERSION), **annotations}
    with atomic_path(path) as draft:
        with create(draft, _as_stored(like, order), dtype, stamped) as fill:
            canvas = Canvas(like, order, np.dtype(dtype or "float32"), fill)
            yield canvas
            if canvas.rounded and canvas.peak <= 1:
                raise InputError(
                    f"No value is above 1, so {dtype} would erase the image; write float32."
                )
        refuse_existing(path, overwrite)  # it may have appeared in the meantime


def _stored_order(image: Image, writer: str) -> str:
    """The axes of the file. OME has one axis for series, T, so any others are folded into it."""
    letters = "".join(dict.fromkeys(axis if axis in "CZYX" else "T" for axis in image.axes))
    if writer == "ome_zarr":
        return "".join(axis for axis in "TCZYX" if axis in letters)
    colour = letters.endswith("C") and image.size("C") == 3 and not image.channel_names
    last = "YXC" if colour else "YX"
    return "".join(axis for axis in letters if axis not in last) + last


def _as_stored(image: Image, order: str) -> Image:
    """The file's metadata, around an array of its shape that takes no memory."""
    frames = math.prod(image.size(axis) for axis in image.axes if axis not in "CZYX")
    shape = [frames if axis == "T" else image.size(axis) for axis in order]
    spacing = {axis: size for axis, size in image.spacing.items() if axis in "ZYX"}
    return replace(image, data=np.broadcast_to(0, shape), axes=order, spacing=spacing)


class Canvas:
    """A file being written: `canvas[region] = values`, in the image's own axes."""

    def __init__(
        self, like: Image, order: str, dtype: np.dtype, fill: Callable[[Region, np.ndarray], None]
    ) -> None:
        self._like, self._order, self._dtype, self._fill = like, order, dtype, fill
        self.peak, self.rounded, self.clipped = 0.0, False, 0

    @property
    def notes(self) -> list[str]:
        """What the user should know of the conversion."""
        if not self.clipped:
            return []
        return [
            f"{self.clipped:,} values do not fit {self._dtype} and became the nearest that does; "
            "float32 keeps them."
        ]

    def __setitem__(self, region: Region, values: np.ndarray) -> None:
        axes = self._like.axes
        series = [axis for axis in axes if axis not in "CZYX"]
        parts = dict(zip(axes, region, strict=True))
        inner = self._order.replace("T", "")
        values = self._convert(values).transpose([axes.index(a) for a in (*series, *inner)])
        for index in np.ndindex(values.shape[: len(series)]):
            frame = 0
            for axis, i in zip(series, index, strict=True):
                frame = frame * self._like.size(axis) + parts[axis].start + i
            target = tuple(slice(frame, frame + 1) if a == "T" else parts[a] for a in self._order)
            block = np.expand_dims(values[index], self._order.index("T")) if series else values
            self._fill(target, block)

    def _convert(self, values: np.ndarray) -> np.ndarray:
        if self._dtype.kind == "f":
            return values.astype(self._dtype, copy=False)
        limits = np.iinfo(self._dtype)
        rounded = np.rint(values, dtype=np.float64)
        fitted = np.nan_to_num(rounded).clip(limits.min, limits.max)
        self.peak = max(self.peak, float(np.abs(np.nan_to_num(values.astype(np.float32))).max()))
        self.rounded |= bool((rounded != values).any())
        self.clipped += int(np.count_nonzero(fitted != rounded))
        return fitted.astype(self._dtype)
