"""Pixels that say nothing about the light: missing, masked, saturated, dead and hot ones."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from photonwise.errors import InputError
from photonwise.physics.filters import smooth
from photonwise.physics.noise import Noise
from photonwise.pipeline.hot_pixels import hot_pixels

MOST_PHOTONS = 1e12  # a pixel's; single precision overflows not far above


@dataclass(frozen=True)
class Screened:
    """Photons as (frames, channels, *space), with a guess in place of each excluded pixel."""

    counts: Tensor
    valid: Tensor
    excluded: Counter[str]  # how many pixels, by reason

    @classmethod
    def joined(cls, channels: Sequence[Self]) -> Self:
        if len(channels) == 1:
            return channels[0]
        return cls(
            torch.cat([channel.counts for channel in channels], 1),
            torch.cat([channel.valid for channel in channels], 1),
            sum((channel.excluded for channel in channels), Counter()),
        )


def saturation_level(values: np.ndarray) -> float:
    """The value at which a detector clipped, seen as a pile-up at the maximum; else infinity."""
    finite = values[np.isfinite(values)]
    if not finite.size or (pile := np.count_nonzero(finite == (top := finite.max()))) < 4:
        return math.inf
    # Few distinct values below the top mean a drawing or a handful of photons, not clipping.
    _, below = np.unique(
        finite[(finite < top) & (finite > top / 2 + finite.min() / 2)], return_counts=True
    )
    return float(top) if len(below) >= 8 and pile > 3 * below[-8:].mean() + 3 else math.inf


def screen(
    values: np.ndarray,
    mask: np.ndarray | None,
    noise: Noise,
    saturation: float,
    kernel: np.ndarray | None,
) -> Screened:
    """Convert one channel's (frames, *space) to photons. Hot pixels are sought given a kernel."""
    counts = noise.to_photons(values)
    missing = ~np.isfinite(values)
    reasons = {"missing": missing, "saturated": (values >= saturation) & ~missing}
    if mask is not None:
        reasons["masked"] = mask == 0
    # No noise reaches this far below the offset: these are dead pixels, or padding.
    reasons["dead"] = (counts < -7 * math.sqrt(noise.read_noise**2 + 1)) & ~missing
    invalid = np.logical_or.reduce(list(reasons.values()))
    if counts.max(initial=0, where=~invalid) > MOST_PHOTONS:
        raise InputError(f"Pixels hold over {MOST_PHOTONS:.0e} photons; state a larger gain.")
    # A saturated pixel's own value is the best guess at it.
    unknown = invalid & ~reasons["saturated"] | missing
    counts = _filled(counts, unknown)
    if kernel is not None:
        reasons["hot"] = hot_pixels(counts, noise, kernel) & ~invalid
        counts = _filled(counts, reasons["hot"])
        invalid |= reasons["hot"]
    excluded = +Counter({reason: int(np.count_nonzero(where)) for reason, where in reasons.items()})
    return Screened(
        torch.from_numpy(counts)[:, None], torch.from_numpy(~invalid)[:, None], excluded
    )


def _filled(counts: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """`counts` with the mean of the nearest known pixels in place of each unknown one."""
    if not unknown.any():
        return counts
    known = torch.from_numpy(~unknown)[:, None].float()
    light = torch.from_numpy(np.where(unknown, 0, counts))[:, None]
    guess = light.sum() / known.sum().clamp(min=1)
    for sigma in (8.0, 1.0):
        guess = (smooth(light, sigma) + 1e-4 * guess) / (smooth(known, sigma) + 1e-4)
    return np.where(unknown, guess[:, 0].numpy(), counts)
