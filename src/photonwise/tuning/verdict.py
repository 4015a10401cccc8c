"""Whether a residual looks like noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from photonwise.image import Layout
from photonwise.physics.filters import correlate, gaussian_taps
from photonwise.physics.noise import Noise
from photonwise.physics.photons import correlation_taps

MOST_PLANES, MOST_SIDE = 16, 1024  # of each channel; a lazy residual is not computed whole
MOST_MISFIT = 1.3
MOST_STRUCTURE = 1.1


@dataclass(frozen=True)
class Fit:
    """Both numbers are 1 for pure noise, and the worst channel's."""

    misfit: float  # the mean squared residual
    structure: float  # how much of it survives smoothing, relative to noise
    explains: bool
    verdict: str


def judge(residual: Any, axes: str, noise: Noise | tuple[Noise, ...] | None) -> Fit:
    """Judge a residual in noise deviations, which is zero at excluded pixels."""
    planes = Layout(axes, "YX").gather(residual)
    rows, columns = (
        slice(max(0, (n - MOST_SIDE) // 2), (n + MOST_SIDE) // 2) for n in planes.shape[2:]
    )
    sample = np.array(planes[:: -(-len(planes) // MOST_PLANES), :, rows, columns], np.float32)
    noises = noise if isinstance(noise, tuple) else (noise or Noise(),) * sample.shape[1]
    misfits, structures = zip(*map(_measure, sample.swapaxes(0, 1), noises), strict=True)
    misfit, structure = max(misfits), max(structures)
    # Small images stray further by chance.
    slack = 12 / np.sqrt(max(1, int(np.count_nonzero(sample[:, 0]))))
    patterned, too_large = structure > MOST_STRUCTURE + slack, misfit > MOST_MISFIT + slack
    if patterned:
        verdict = (
            f"The result does not explain the data: the residual has {structure:.1f} times the "
            "structure of noise; check that the PSF is not too wide, or lower the strength."
        )
    elif too_large:
        verdict = (
            f"The result does not explain the data: the residual's variance is {misfit:.1f} times "
            "the noise's; check the noise settings."
        )
    else:
        verdict = f"The result explains the data to within the noise (misfit {misfit:.2f})."
    return Fit(misfit, structure, not (patterned or too_large), verdict)


def _measure(residual: np.ndarray, noise: Noise) -> tuple[float, float]:
    residual = residual.clip(-8, 8)  # one photon where almost none was expected is no misfit
    energy = float(np.square(residual, dtype=float).sum())
    taps = gaussian_taps(1.0)
    smoothed = correlate(torch.from_numpy(residual), taps, (-2, -1)).numpy()
    survives = np.sum(np.convolve(taps, correlation_taps(noise.correlation)) ** 2) ** 2
    pixels = max(1, int(np.count_nonzero(residual)))
    # Against the larger of the two, so that neither faint structure nor plain excess noise counts.
    structure = np.square(smoothed, dtype=float).sum() / survives / max(energy, pixels)
    return energy / pixels, float(structure)
