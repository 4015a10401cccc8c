"""Lu and Marcia: the negative binomial likelihood with an lp penalty."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Literal, Self

import torch
from torch import Tensor

from photonwise.methods.base import Iterations, Method, decided
from photonwise.physics.filters import smooth
from photonwise.physics.measurement import Measurement
from photonwise.priors.proximal import forward_backward, local_steps
from photonwise.priors.shrinkage import lp_threshold
from photonwise.priors.wavelets import Wavelet, shrink_wavelets
from photonwise.settings import AUTO, Auto, Positive, setting

# The likelihood's curvature has no bound at zero, so the blurred estimate gets a floor, as a share
# of the typical level. One step for the whole image needs a higher floor than local steps do.
LEAST_MEAN = {"accelerated": 0.02, "paper": 0.1}
LEVEL_FACTOR = 0.7  # coarser details are less sparse, and by default are shrunk less
MOST_OVERSHOOT = 4.0


class NegativeBinomialLp(Method):
    """The negative binomial likelihood with an lp penalty.

    It minimises `sum((r + y) log(r + Hx) - y log(Hx)) + tau * |W^T x|_p^p` over x >= 0. The
    dispersion r is the noise's: `Noise(r=inf)` gives the Poisson likelihood.
    """

    name: Literal["nb-lp"] = "nb-lp"
    p: float = setting(0.8, "The penalty's exponent; 1 is the l1 norm.", ge=0.01, le=1)
    tau: Positive | Auto = setting(AUTO, "The weight of the penalty.", unit="1/photons^p")
    basis: Literal["wavelet", "identity"] = setting(
        "wavelet", "Where the image is sparse: identity suits isolated points."
    )
    wavelet: Wavelet = setting("sym4", "The wavelet family.")
    levels: int = setting(3, "Depth of the wavelet transform.", ge=1, le=6)
    iterations: Iterations = setting(16, "Proximal gradient steps.", unit="steps")
    algorithm: Literal["accelerated", "paper"] = setting(
        "accelerated",
        "Momentum, local steps and a shifting wavelet grid, or the published iteration.",
    )

    tuned: ClassVar = "tau"
    margin: ClassVar = 16

    @classmethod
    def paper(cls, **settings: Any) -> Self:
        """The published algorithm: Barzilai-Borwein steps, thresholding, then clipping."""
        preset = {"algorithm": "paper", "p": 0.5, "wavelet": "db2", "levels": 4, "iterations": 30}
        return cls(**{**preset, **settings})

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        return [self.filled(tau=0.3 / float(sample.typical_deviation.mean()) ** self.p)]

    def estimates(self, data: Measurement) -> Iterator[Tensor]:
        tau = decided(self.tau) * self.strength
        start = smooth(data.counts, 1.5).clamp(min=0)
        if self.algorithm == "paper":
            return self._barzilai_borwein(data, start, tau)

        def descend(x: Tensor) -> tuple[Tensor, Tensor]:
            blurred = data.blur.forward(x)
            weights = self.weights(data, blurred)
            step = local_steps(weights, data.blur)
            gradient = data.blur.adjoint(weights.mul_(data.valid).mul_(blurred.sub_(data.counts)))
            return torch.addcmul(x, step, gradient, value=-1), tau * step

        levels = self.levels if self.basis == "wavelet" else 0
        return forward_backward(
            start, descend, self._prox, self.iterations, accelerated=True, levels=levels
        )

    def _barzilai_borwein(self, data: Measurement, x: Tensor, tau: float) -> Iterator[Tensor]:
        def total(values: Tensor) -> Tensor:
            return values.sum(tuple(range(2, values.ndim)), keepdim=True)

        blurred = data.blur.forward(x)
        alpha = 1 / data.noise.variance(data.level)
        # The true curvature can be negative, so its expected value stands in for it.
        least = 1 / data.noise.variance(4 * data.level)
        most = self.weights(data, torch.zeros_like(data.level))
        for _ in range(self.iterations):
            weights = data.valid * self.weights(data, blurred)
            gradient = data.blur.adjoint(weights * (blurred - data.counts))
            while True:
                move = self._prox(x - gradient / alpha, tau / alpha) - x
                change = data.blur.forward(move)
                curvature = total(weights * change**2) / total(move**2).clamp(min=1e-30)
                curvature = curvature.clamp(least, most)
                # Dark pixels curve thousands of times more than bright ones. A step that was
                # measured on the bright ones alone would throw them far off, and is taken again.
                overshot = curvature > MOST_OVERSHOOT * alpha
                if not overshot.any():
                    break
                alpha = torch.where(overshot, curvature, alpha)
            x, blurred, alpha = x + move, blurred + change, curvature
            yield x

    def _prox(self, x: Tensor, weight: Tensor) -> Tensor:
        shrink = partial(lp_threshold, p=self.p)
        if self.basis == "identity":
            return shrink(x, weight).clamp_(min=0)
        decay = 1 if self.algorithm == "paper" else LEVEL_FACTOR
        factors = [decay**level for level in range(self.levels)]
        return shrink_wavelets(x, weight, factors, self.wavelet, shrink).clamp_(min=0)

    @property
    def steps(self) -> int:
        return self.iterations

    def finish(self, data: Measurement, last: Tensor) -> Tensor:
        return last if self.algorithm == "paper" else super().finish(data, last)

    def weights(self, data: Measurement, blurred: Tensor) -> Tensor:
        return super().weights(
            data, torch.maximum(blurred, LEAST_MEAN[self.algorithm] * data.level)
        )

    def grid_multiple(self) -> int:
        return 2**self.levels if self.basis == "wavelet" else 1

    def context(self, dimensions: int) -> int:
        return max(16, 3 * self.grid_multiple())
