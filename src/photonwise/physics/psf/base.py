"""What every description of a PSF provides, and the kernel that it turns into."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.settings import Settings

Spacing = Mapping[str, float]  # micrometres along "Z", "Y" and "X", where known
Shape = tuple[int, ...]

UNKNOWN_SPACING: Spacing = MappingProxyType({})
MOST_VOXELS = 2**28  # a gigabyte in single precision, or 256 planes of 1,024 by 1,024
NEGLIGIBLE = 1e-6  # the share of the light that trimming may drop along one axis


@dataclass(frozen=True, eq=False)
class Kernel:
    """A PSF on the image's pixels, for true convolution.

    `values` is float32, non-negative and sums to 1. Its sides are odd, and its origin is the
    central element. `notes` are sentences for the user about how it was made.
    """

    values: np.ndarray
    notes: tuple[str, ...] = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy or None)


class PSF(Settings):
    """A description of a blur, short enough to keep in a recipe."""

    @property
    def dimensions(self) -> int:
        """2 if planes are blurred one by one, 3 if light also spreads between them."""
        return 2

    def settled(self, image: Image, channel: int) -> Self:
        """This description with whatever it takes from `image` filled in."""
        return self

    def kernel(self, spacing: Spacing = UNKNOWN_SPACING, shape: Shape | None = None) -> Kernel:
        """The PSF on the pixels of an image with this spacing and this spatial shape."""
        if shape is not None and len(shape) < self.dimensions:
            raise InputError(
                "The PSF is 3-D but the image has no Z axis; give a 2-D PSF, or name the axes."
            )
        light, notes = self._sample(known(spacing), shape)
        light = _trimmed(light)
        return Kernel((light / light.sum(dtype=float)).astype(np.float32), tuple(notes))

    @abstractmethod
    def _sample(self, spacing: Spacing, shape: Shape | None) -> tuple[np.ndarray, Iterable[str]]:
        """Non-negative light at any scale, with odd sides and centred, and notes about it."""


def known(spacing: Spacing) -> dict[str, float]:
    """`spacing` without the placeholders that programs write when they know no pixel size."""
    placeholders = (25400 / 72, 25400 / 96)  # screen resolutions in dots per inch
    real = {a: float(s) for a, s in spacing.items() if a in "ZYX" and 0 < s < math.inf}
    real = {a: s for a, s in real.items() if all(abs(s / p - 1) > 1e-3 for p in placeholders)}
    # Planes 1 micrometre apart are common, so a 1 along Z is believed beside a real pixel size.
    lateral = {a: s for a, s in real.items() if a != "Z" and s != 1}
    return lateral | {a: s for a, s in real.items() if a == "Z" and (lateral or s != 1)}


def check_size(shape: Iterable[float]) -> None:
    """Refuse an absurdly large PSF before any memory is spent on it."""
    sides = list(shape)
    if math.prod(sides) > MOST_VOXELS:
        raise InputError(
            f"The PSF would span {' x '.join(f'{n:.0f}' for n in sides)} pixels, over the limit "
            f"of {MOST_VOXELS:,}; check its width and the pixel size, or crop it."
        )


def marginal(light: np.ndarray, axis: int) -> np.ndarray:
    """The light in each slice across `axis`."""
    return light.sum(tuple(a for a in range(light.ndim) if a != axis), dtype=float)


def _trimmed(light: np.ndarray) -> np.ndarray:
    for axis in range(light.ndim):
        profile = marginal(light, axis)
        outside = np.cumsum(profile + profile[::-1])[: len(profile) // 2]
        cut = int(np.searchsorted(outside, NEGLIGIBLE * profile.sum()))
        light = light[(slice(None),) * axis + (slice(cut, len(profile) - cut),)]
    return light
