"""Find a measured PSF's origin, and lay the PSF on a grid around it."""

import math
from collections.abc import Sequence

import numpy as np

from photonwise.physics.psf.base import check_size
from photonwise.physics.psf.kernel import marginal

ON_A_PIXEL = 0.04  # an origin this near a pixel's centre is not worth interpolating for


def unwrapped(light: np.ndarray) -> np.ndarray:
    """`light` in one piece, if it was stored for an FFT with its core split over the corners."""
    for axis, side in enumerate(light.shape):
        profile = light.max(tuple(a for a in range(light.ndim) if a != axis))
        if side < 4 or profile.argmax() not in (0, side - 1):
            continue
        dimmer_end, middle = min(profile[0], profile[-1]), profile[side // 2]
        if dimmer_end - middle > 0.1 * (max(profile[1], profile[-2]) - middle) > 0:
            light = np.fft.fftshift(light, axis)
    return light


def core_centre(light: np.ndarray) -> np.ndarray:
    """The centre of the bright core, to a fraction of a pixel.

    It is the centroid under a Gaussian window of the core's size that is centred on the result.
    Unlike the peak, that is exact for any symmetric core; unlike the plain centroid, it is not
    pulled about by faint, distant light.
    """
    core = np.argwhere(light >= light.max() / 2)
    weights = light[tuple(core.T)]
    centre = np.average(core, axis=0, weights=weights)
    window = np.maximum(1.5 * np.sqrt(np.average((core - centre) ** 2, 0, weights)), 1)
    start = np.maximum(np.floor(centre - 5 * window), 0).astype(int)
    near = light[tuple(map(slice, start, np.ceil(centre + 5 * window).astype(int) + 1))]
    positions = [first + np.arange(side) for first, side in zip(start, near.shape, strict=True)]
    for _ in range(50):
        seen = near
        for offsets, middle, width in zip(np.ix_(*positions), centre, window, strict=True):
            seen = seen * np.exp(-0.5 * ((offsets - middle) / width) ** 2)
        moved = [np.average(at, weights=marginal(seen, axis)) for axis, at in enumerate(positions)]
        centre, step = np.array(moved), np.abs(moved - centre).max()
        if step < 1e-3:
            break
    return centre


def centred(light: np.ndarray, origin: Sequence[float], steps: Sequence[float]) -> np.ndarray:
    """All of `light` on a grid with `origin` in the middle, whose pixels are `steps` old ones."""
    origin = [
        round(at) if step == 1 and abs(at - round(at)) < ON_A_PIXEL else at
        for at, step in zip(origin, steps, strict=True)
    ]
    halves = [
        math.ceil((max(at, side - 1 - at) + 0.5) / step - 0.5 - ON_A_PIXEL)
        for at, side, step in zip(origin, light.shape, steps, strict=True)
    ]
    check_size(2 * half + 1 for half in halves)
    return regridded(light, origin, steps, halves)


def regridded(
    light: np.ndarray, origin: Sequence[float], steps: Sequence[float], halves: Sequence[int]
) -> np.ndarray:
    """`light` on `halves` pixels to each side of `origin`, each of them `steps` old ones wide."""
    for axis, grid in enumerate(zip(origin, steps, halves, strict=True)):
        shares = _shares(light.shape[axis], *grid).astype(light.dtype)
        light = np.moveaxis(np.tensordot(shares, light, (1, axis)), 0, axis)
    return light


def _shares(side: int, origin: float, step: float, half: int) -> np.ndarray:
    """How much of each old pixel (a column) falls into each new one (a row)."""
    if step == 1 and origin == round(origin):
        return np.eye(2 * half + 1, side, round(origin) - half)
    from scipy.interpolate import CubicSpline  # slow to import, and most PSFs never need it

    # Interpolating the running sum keeps the total, and integrates over coarse pixels.
    running_sum = CubicSpline(np.arange(side + 1) - 0.5, np.tri(side + 1, side, -1), 0, "natural")
    edges = origin + (np.arange(-half, half + 2) - 0.5) * step
    return np.diff(running_sum(edges.clip(-0.5, side - 0.5)), axis=0)
