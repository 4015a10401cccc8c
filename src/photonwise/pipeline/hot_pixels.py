"""Single pixels that are brighter than light can make them."""

import math

import numpy as np
import torch

from photonwise.physics.filters import correlate
from photonwise.physics.noise import Noise

SIGNIFICANCE = 7.0  # noise deviations; chance exceeds this in under one pixel of 10**11
LEAST_SPILL = 0.2  # a PSF that sends its neighbours less than this can explain any spike
LEAST_PLANES = 8


def hot_pixels(counts: np.ndarray, noise: Noise, kernel: np.ndarray) -> np.ndarray:
    """Where (frames, *space) photons stand far above neighbours that real light would have lit.

    Without a PSF that rules out a point of light, a spike is hot only if it is in nearly all the
    planes of a volume, as no object is.
    """
    hot = np.zeros(counts.shape, bool)
    spill, deep = _spill(kernel), counts.ndim == 4 and counts.shape[1] >= LEAST_PLANES
    if min(counts.shape[-2:]) < 5 or (spill < LEAST_SPILL and not deep):
        return hot
    values = torch.from_numpy(counts)
    around = correlate(values, (1, 1, 1), (-2, -1)).sub_(values).div_(8)
    spikes = (_stabilised(values, noise) - _stabilised(around, noise) > SIGNIFICANCE).numpy()
    if not spikes.any():
        return hot
    *plane, row, column = np.nonzero(spikes)
    offsets = np.arange(-2, 3)
    rows, columns = (
        # Reflected at the border, where the pixel must not become its own neighbour.
        last - np.abs(last - np.abs(at[:, None] + offsets))
        for at, last in ((row, counts.shape[-2] - 1), (column, counts.shape[-1] - 1))
    )
    patches = counts[(*(at[:, None, None] for at in plane), rows[:, :, None], columns[:, None, :])]
    background = np.quantile(patches, 0.25, axis=(1, 2))
    height = patches[:, 2, 2] - background
    spilt = patches[:, (1, 3, 2, 2), (2, 2, 1, 3)].mean(1) - background
    expected = background.clip(min=0) + spill * height
    doubt = 0.5 * np.sqrt(noise.read_noise**2 + expected.clip(min=0) + expected**2 / noise.r)
    hot[spikes] = (spill >= LEAST_SPILL) & (
        spilt < np.minimum(0.3 * spill * height, spill * height - 3 * doubt)
    )
    if deep:
        spikes[spikes] = spilt < 0.05 * height
        hot |= spikes.mean(1, keepdims=True) >= 0.9
    return hot


def _spill(kernel: np.ndarray) -> float:
    """What a point of light gives the four pixels next to its brightest, as a share of that."""
    *plane, row, column = np.unravel_index(kernel.argmax(), kernel.shape)
    core = np.pad(kernel[tuple(plane)], 1)[row : row + 3, column : column + 3]
    return float(core[(0, 2, 1, 1), (1, 1, 0, 2)].mean() / core[1, 1])


def _stabilised(counts: torch.Tensor, noise: Noise) -> torch.Tensor:
    """Counts on a scale where the noise has unit variance and light tails."""
    root = (counts + noise.read_noise**2).clamp_(min=0).add_(0.375).sqrt_()
    if math.isinf(noise.r):
        return root.mul_(2)
    return root.div_(math.sqrt(noise.r)).asinh_().mul_(2 * math.sqrt(noise.r))
