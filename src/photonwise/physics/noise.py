"""The one noise model: sampling, variance, likelihood and photon splitting.

A pixel reads `offset + gain * (n + e)`. The count n has mean m and is negative binomial with
dispersion r (Poisson when r is infinite); e is Gaussian read noise of standard deviation s.
In photons the variance is `V(m) = s**2 + m + m**2 / r`.
"""

import math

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
