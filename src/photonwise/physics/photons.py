"""The statistics of photon counts: variance, sampling and splitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import torch
from torch import Tensor

from photonwise.physics.filters import correlate
from photonwise.physics.noise import Noise

KEPT = 0.8  # the share of the photons that splitting leaves to be restored
LEAST_VARIANCE = 1e-3  # keeps the weight of a pixel that expects no photons finite


@dataclass(frozen=True)
class PhotonNoise:
    """`Noise` in photons, as tensors that broadcast against (frames, channels, *space)."""

    read_variance: Tensor
    inverse_r: Tensor
    correlation: Tensor

    @classmethod
    def of(cls, channels: Sequence[Noise], dimensions: int, device: torch.device) -> Self:
        rows = [(noise.read_noise**2, 1 / noise.r, noise.correlation) for noise in channels]
        table = torch.tensor(rows).to(device, non_blocking=True)
        return cls(*table.T.reshape(3, 1, -1, *[1] * dimensions))

    def variance(self, mean: Tensor) -> Tensor:
        """`V(m) = s**2 + m + m**2 / r`."""
        mean = mean.clamp(min=0)
        variance = torch.addcmul(mean + self.read_variance, mean * self.inverse_r, mean)
        return variance.clamp(min=LEAST_VARIANCE)


def sample(mean: Tensor, noise: Noise, generator: torch.Generator) -> Tensor:
    """Photon counts, read noise included, drawn around `mean` on the generator's device."""
    rate = expected = mean.to(generator.device).clamp(min=0)
    if np.isfinite(noise.r):
        rate = rate * _gamma(noise.r, rate, generator) / noise.r
    counts = torch.poisson(rate, generator)
    if noise.read_noise:
        counts += torch.empty_like(counts).normal_(0, noise.read_noise, generator=generator)
    if noise.correlation:
        counts = expected + _correlated(counts - expected, noise.correlation)
    return counts.to(mean.device)


def split(counts: Tensor, noise: Noise, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Deal the photons into two independent images, holding `KEPT` of the light and the rest.

    For whole counts the draw is binomial, or beta-binomial when r is finite, and is exact. Read
    noise is dealt as that many more photons, and fractions are shared out in proportion: the
    parts are then uncorrelated, which is all that a squared distance between them needs.
    """
    values = counts.to(generator.device)
    dither = torch.empty_like(values).uniform_(0.001, 0.999, generator=generator)
    whole = (values + noise.read_noise**2 + dither).floor().clamp(min=0)
    chance = torch.full_like(values, KEPT)
    if np.isfinite(noise.r):
        kept, held = (_gamma(share * noise.r, values, generator) for share in (KEPT, 1 - KEPT))
        # Only the true photons are overdispersed, not those that stand in for the read noise.
        light = (1 - noise.read_noise**2 / whole.clamp(min=1)).clamp(min=0)
        chance = torch.lerp(chance, kept / (kept + held), light)
    luck = torch.binomial(whole, chance, generator) - KEPT * whole
    if noise.correlation:
        luck = _correlated(luck, noise.correlation)
    kept = (KEPT * values + luck).to(counts.device)
    return kept, counts - kept


def kept_noise(noise: Noise) -> Noise:
    """The noise of the larger part of a `split`, once that is scaled to the original's units."""
    return noise.replace(
        gain=noise.gain / KEPT, read_noise=noise.read_noise * KEPT**0.5, r=noise.r * KEPT
    )


@lru_cache(maxsize=256)
def correlation_taps(correlation: float) -> tuple[float, ...]:
    """The Gaussian filter of unit energy that gives white noise this neighbour correlation."""
    offsets = np.arange(-5, 6)
    decays = np.linspace(0, 0.95, 200)
    bank = decays[:, None] ** offsets**2
    reached = (bank[:, 1:] * bank[:, :-1]).sum(1) / (bank**2).sum(1)
    taps = (np.interp(correlation, reached, decays) ** offsets**2).round(6)  # no slow denormals
    return tuple(taps / np.linalg.norm(taps))


def _correlated(white: Tensor, correlation: float) -> Tensor:
    return correlate(white, correlation_taps(correlation), (-2, -1))


def _gamma(shape: float, like: Tensor, generator: torch.Generator) -> Tensor:
    # torch.distributions.Gamma calls this too, but cannot be given a generator.
    return torch._standard_gamma(torch.full_like(like, shape), generator)
