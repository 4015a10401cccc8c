"""A PSF on an image's pixels, and what can be measured of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image


@dataclass(frozen=True, eq=False)
class Kernel:
    """A PSF on the image's pixels, for true convolution.

    `values` is float32, non-negative and sums to 1. Its sides are odd, and its origin is the
    central element. `notes` are sentences for the user about how it was made.
    """

    values: np.ndarray
    notes: tuple[str, ...] = ()
    spacing: Mapping[str, float] = field(default_factory=dict)  # micrometres, where known

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy or None)

    def as_image(self) -> Image:
        """The values with their axes and spacing, to show or to save."""
        return Image(self.values, axes_of(self.values), self.spacing)

    def widths(self) -> dict[str, float]:
        """The full width at half maximum along each axis through the peak, in pixels."""
        return dict(zip(axes_of(self.values), widths(self.values), strict=True))

    def summary(self) -> str:
        """The size and the widths in one line."""
        parts = [
            f"{axis} {width:.1f} px"
            + (f" ({1000 * width * self.spacing[axis]:.0f} nm)" if axis in self.spacing else "")
            for axis, width in reversed(self.widths().items())
        ]
        return f"{size_in_words(self.values.shape)} pixels; FWHM {', '.join(parts)}."


def stacked(kernels: Sequence[Kernel]) -> Image:
    """One kernel a channel as a single image, their origins on top of each other."""
    first = kernels[0].as_image()
    if len(kernels) == 1:
        return first
    if len({kernel.values.ndim for kernel in kernels}) > 1:
        raise InputError("The PSFs of all channels must be 2-D, or all 3-D.")
    shapes = np.array([kernel.values.shape for kernel in kernels])
    gaps = (shapes.max(0) - shapes) // 2
    padded = [np.pad(k.values, np.c_[gap, gap]) for k, gap in zip(kernels, gaps, strict=True)]
    return Image(np.stack(padded), "C" + first.axes, first.spacing)


def axes_of(light: np.ndarray) -> str:
    return "ZYX"[-light.ndim :]


def size_in_words(shape: Any) -> str:
    return " x ".join(f"{side:.0f}" for side in shape)


def peak_of(light: np.ndarray) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(light.argmax(), light.shape))


def marginal(light: np.ndarray, axis: int) -> np.ndarray:
    """The light in each slice across `axis`."""
    return light.sum(tuple(a for a in range(light.ndim) if a != axis), dtype=float)


def profiles(light: np.ndarray, peak: tuple[int, ...] | None = None) -> list[np.ndarray]:
    """The line along each axis through `peak`, by default the brightest voxel."""
    peak = peak or peak_of(light)
    return [np.moveaxis(light, a, -1)[peak[:a] + peak[a + 1 :]] for a in range(light.ndim)]


def widths(light: np.ndarray, peak: tuple[int, ...] | None = None) -> list[float]:
    """The full width at half maximum along each axis through `peak`, in pixels."""
    peak = peak or peak_of(light)
    return [width_at(line, at) for line, at in zip(profiles(light, peak), peak, strict=True)]


def width_at(profile: np.ndarray, peak: int) -> float:
    """The distance between the first falls to half height on either side of `peak`."""
    half, width = profile[peak] / 2, 0.0
    for outward in (profile[peak:], profile[peak::-1]):
        side = np.append(outward, 0)
        below = int(np.argmax(side < half))
        width += below - (half - side[below]) / (side[below - 1] - side[below])
    return float(width)


def central(light: np.ndarray, halves: Any) -> np.ndarray:
    """The middle of an array with odd sides, at most `halves` pixels to each side."""
    cuts = (max(n // 2 - half, 0) for n, half in zip(light.shape, halves, strict=True))
    return light[tuple(slice(cut, n - cut) for cut, n in zip(cuts, light.shape, strict=True))]


def trimmed(light: np.ndarray, negligible: float) -> np.ndarray:
    """`light` without outer shells that hold under a `negligible` share of it along each axis."""
    halves = []
    for axis, side in enumerate(light.shape):
        profile = marginal(light, axis)
        outside = np.cumsum(profile + profile[::-1])[: side // 2]
        halves.append(side // 2 - int(np.searchsorted(outside, negligible * profile.sum())))
    return central(light, halves)
