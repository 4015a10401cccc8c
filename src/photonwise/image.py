"""An array with its axes and spacing, and the rule that names axes which nobody has named."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from photonwise.errors import InputError

UNKNOWN = "Q"  # an axis that the file does not name
MOST_CHANNELS = 4  # an unnamed axis longer than this is not taken for channels


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels with what is known about them.

    `axes` has a letter for each axis: X, Y and Z in space, C for channels (colours too), T for
    time and Q for unknown. Any other letter is a series, like T.
    """

    data: Any  # a NumPy array, or a lazy one such as Dask's
    axes: str
    spacing: Mapping[str, float] = field(default_factory=dict)  # micrometres, where known
    channel_names: tuple[str, ...] = ()
    # One mapping a channel, keyed like the fields of `psf.Optics`, with what the file states.
    optics: tuple[Mapping[str, Any], ...] = ()

    def __post_init__(self) -> None:
        shape, named = self.data.shape, self.axes.replace(UNKNOWN, "")
        if len(self.axes) != len(shape):
            raise InputError(
                f"axes {self.axes!r} does not fit an image of shape {shape}; "
                f"give one letter for each of its {len(shape)} axes."
            )
        if len(set(named)) < len(named) or not set("YX") <= set(named) or not named.isalpha():
            raise InputError(
                f"axes {self.axes!r} must hold Y and X and no letter twice, as 'TCZYX' does."
            )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.data, dtype=dtype, copy=copy or None)

    def size(self, axis: str) -> int:
        """The length of `axis`; 1 if the image has none."""
        return int(self.data.shape[self.axes.index(axis)]) if axis in self.axes else 1


def as_array(values: Any) -> Any:
    """`values` as a NumPy array, unless it is lazy: a Dask or Zarr array stays unread."""
    torch = sys.modules.get("torch")  # a tensor cannot exist before torch is imported
    if torch and isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy()
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan)
    return values if hasattr(values, "chunks") else np.asarray(values)


def as_image(image: Any, axes: str | None = None, psf_dimensions: int | None = None) -> Image:
    """Check `image` and name all its axes: by `axes`, else by its own, else by `guess_axes`."""
    data = as_array(image.data if isinstance(image, Image) else image)
    if data.dtype.kind not in "buif":
        raise InputError(
            f"The image must be an array of real numbers, not of {data.dtype}; "
            "open a file with photonwise.read first."
        )
    if data.ndim < 2 or 0 in data.shape:
        raise InputError(f"The image needs rows and columns, but its shape is {data.shape}.")
    named = axes.strip().upper() if axes else image.axes if isinstance(image, Image) else None
    if named is None or (UNKNOWN in named and len(named) == data.ndim):
        named = guess_axes(data.shape, psf_dimensions, named)
    return replace(image, data=data, axes=named) if isinstance(image, Image) else Image(data, named)


def fallback_axes(own: str, offered: str | None) -> str | None:
    """`offered`, such as a recipe's axes, if an image's `own` leave a doubt and they fit it."""
    return offered if offered and UNKNOWN in own and len(offered) == len(own) else None


def guess_axes(
    shape: tuple[int, ...], psf_dimensions: int | None = None, known: str | None = None
) -> str:
    """Name the unknown axes of an array, such that channels are never blurred into each other.

    A short last axis is colour, and Y and X come before it. Of the axes ahead of Y, a 3-D PSF
    takes the last long one (or the only one) as Z. Then a short axis is channels and a long one
    is time. If that leaves a doubt, the user is asked.
    """
    if known is None:
        colour = len(shape) > 2 and shape[-1] <= MOST_CHANNELS < min(shape[-3:-1])
        known = ("YXC" if colour else "YX").rjust(len(shape), UNKNOWN)
    letters = list(known)
    unknown = [i for i, letter in enumerate(letters) if letter == UNKNOWN and shape[i] > 1]
    long = [i for i in unknown if shape[i] > MOST_CHANNELS]
    if psf_dimensions == 3 and "Z" not in letters and (long or len(unknown) == 1):
        depth = (long or unknown)[-1]
        letters[depth] = "Z"
        unknown.remove(depth)
    short = [i for i in unknown if i not in long]
    if len(short) > 1 and "C" not in letters:
        raise InputError(
            f"It is unclear which axis of shape {shape} holds the channels; "
            "name the axes, as in axes='TCZYX'."
        )
    if short and "C" not in letters:
        letters[short[0]] = "C"
    series = (letter for letter in "TIJKLMNOPRUVW" if letter not in letters)
    return "".join(next(series) if letter == UNKNOWN else letter for letter in letters)


@dataclass(frozen=True)
class Layout:
    """Moves an array between its own axes and the solvers' (frames, channels, *space)."""

    axes: str
    space: str  # "YX" or "ZYX"; every axis that is neither here nor C counts frames

    @property
    def series(self) -> str:
        """The axes that count frames."""
        return "".join(axis for axis in self.axes if axis not in self.space + "C")

    @property
    def _order(self) -> list[int]:
        return [self.axes.index(a) for a in self.series + "C" + self.space if a in self.axes]

    def gather(self, array: Any) -> Any:
        """`array` as (frames, channels, *space)."""
        size = dict(zip(self.axes, array.shape, strict=True))
        space = [size[axis] for axis in self.space]
        return array.transpose(self._order).reshape(-1, size.get("C", 1), *space)

    def scatter(self, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Undo `gather` for an array whose shape was `shape`."""
        return array.reshape([shape[i] for i in self._order]).transpose(np.argsort(self._order))
