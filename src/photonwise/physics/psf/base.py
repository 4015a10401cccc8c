"""What every description of a PSF provides, and the limits that they share."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from types import MappingProxyType
from typing import Self

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.io.metadata import spacing_of
from photonwise.physics.psf.kernel import Kernel, axes_of, central, size_in_words, trimmed
from photonwise.settings import Settings

Spacing = Mapping[str, float]  # micrometres along "Z", "Y" and "X", where known
Shape = tuple[int, ...]

UNKNOWN_SPACING: Spacing = MappingProxyType({})
MOST_VOXELS = 2**28  # a gigabyte in single precision, or 256 planes of 1,024 by 1,024
LONGEST_SIDE = 8192
NEGLIGIBLE = 1e-6  # the share of the light that trimming may drop along one axis
ALWAYS_KEPT = 32  # pixels on each side of the origin, however small the image
SAME_SIZE = 0.01  # pixel sizes that differ by less than this share are equal


class PSF(Settings):
    """A description of a blur, short enough to keep in a recipe."""

    @property
    def dimensions(self) -> int:
        """2 if planes are blurred one by one, 3 if light also spreads between them."""
        return 2

    def settled(self, image: Image, channel: int = 0) -> Self:
        """This description with whatever it takes from `image` filled in."""
        return self

    def kernel(self, spacing: Spacing = UNKNOWN_SPACING, shape: Shape | None = None) -> Kernel:
        """The PSF on the pixels of an image with this spacing and this spatial shape."""
        if shape is not None and len(shape) < self.dimensions:
            raise InputError(
                "The PSF is 3-D but the image has no Z axis; give a 2-D PSF, or name the axes."
            )
        kept = _kernel(self, tuple(known(spacing).items()), shape and tuple(shape))
        return replace(kept, values=kept.values.copy())

    @abstractmethod
    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        """The kernel before it is trimmed and normalised."""


@lru_cache(maxsize=8)  # a preview asks for the same kernel at every move of a slider
def _kernel(psf: PSF, spacing: tuple[tuple[str, float], ...], shape: Shape | None) -> Kernel:
    sample = psf._sample(dict(spacing), shape)
    light, notes = trimmed(sample.values, NEGLIGIBLE), sample.notes
    if shape:  # light that travels further than the image is wide joins no two of its pixels
        whole = light.sum(dtype=float)
        light = central(light, [max(side - 1, ALWAYS_KEPT) for side in shape[-light.ndim :]])
        notes += left_out(light.shape, 1 - light.sum(dtype=float) / whole)
    sizes = {**dict(spacing), **sample.spacing}
    return Kernel(
        (light / light.sum(dtype=float)).astype(np.float32),
        notes,
        {axis: sizes[axis] for axis in axes_of(light) if axis in sizes},
    )


def left_out(shape: Shape, share: float) -> tuple[str, ...]:
    """A note, if cutting a PSF to `shape` lost a share of its light worth mentioning."""
    if share < 0.02:
        return ()
    return (
        f"The PSF is cut to {size_in_words(shape)} pixels, leaving out {share:.0%} of its light.",
    )


def undersampled(widths: Mapping[str, float]) -> tuple[str, ...]:
    """A note, if the PSF's core, of these widths in pixels, is clearly finer than the image."""
    coarse = [axis for axis in sorted(widths) if widths[axis] < 1.5]
    if not coarse:
        return ()
    return (
        f"The image is undersampled along {', '.join(coarse)}: the PSF's core spans only "
        f"{min(widths.values()):.2g} pixels where 2 are needed, so expect little sharpening there.",
    )


def known(spacing: Spacing) -> dict[str, float]:
    """`spacing` without the placeholders that programs write when they know no pixel size."""
    return spacing_of({axis: (spacing[axis], "um") for axis in "ZYX" if axis in spacing})


def differ(size: float, other: float) -> bool:
    return not math.isclose(size, other, rel_tol=SAME_SIZE)


def check_size(shape: Iterable[float]) -> None:
    """Refuse an absurdly large PSF before any memory is spent on it."""
    sides = list(shape)
    if math.prod(sides) > MOST_VOXELS or max(sides) > LONGEST_SIDE:
        raise InputError(
            f"The PSF would span {size_in_words(sides)} pixels, over the limits of "
            f"{LONGEST_SIDE:,} a side and {MOST_VOXELS:,} in all; crop it or check its scale."
        )
