"""A detector's noise, and the conversion between its units and photons.

A pixel reads `offset + gain * (n + e)`. The count n has mean m and is negative binomial with
dispersion r (Poisson when r is infinite); e is Gaussian read noise of standard deviation s.
In photons the variance is `V(m) = s**2 + m + m**2 / r`. The statistics are in `photons.py`.
"""

import math
from typing import Self

import numpy as np

from photonwise.settings import Finite, NonNegative, Positive, Settings, setting


class Noise(Settings):
    """A detector, completely described. `Noise()` is plain Poisson counts."""

    gain: Positive = setting(1.0, "What one photon adds to a pixel's value.", unit="units/photon")
    offset: Finite = setting(0.0, "A pixel's value in the dark.", unit="units")
    read_noise: NonNegative = setting(
        0.0, "Standard deviation of the noise added at readout.", unit="photons"
    )
    r: float = setting(
        math.inf, "Dispersion: the smaller, the noisier than Poisson; inf is Poisson.", gt=0
    )
    correlation: float = setting(
        0.0, "Correlation between the noise of neighbours in a plane.", ge=0, le=0.9
    )

    def to_photons(self, values: np.ndarray) -> np.ndarray:
        """Pixel values as float32 photons."""
        # In double precision, so that a large offset costs the counts none of their digits.
        return (np.subtract(values, self.offset, dtype=np.float64) / self.gain).astype(np.float32)

    def to_units(self, photons: np.ndarray) -> np.ndarray:
        """Photons as float32 pixel values."""
        return np.asarray(photons * self.gain + self.offset, dtype=np.float32)

    def variance(self, values: np.ndarray) -> np.ndarray:
        """The variance, in squared detector units, of pixels whose means are `values`."""
        signal = np.maximum(np.subtract(values, self.offset, dtype=np.float64), 0)
        return (self.gain * self.read_noise) ** 2 + self.gain * signal + signal**2 / self.r

    def with_headroom(self) -> Self:
        """The same detector, with part of its read noise counted as photons.

        Solvers keep their estimates above zero photons, which would brighten a dark region whose
        values straddle the offset. Moving zero a little below the offset removes that bias.
        """
        pedestal = min(self.read_noise**2, self.read_noise / 2)
        return self.replace(
            offset=self.offset - self.gain * pedestal,
            read_noise=math.sqrt(self.read_noise**2 - pedestal),
        )
