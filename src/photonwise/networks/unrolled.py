"""The differentiable solver behind `ls`, `wls` and `learned-wls`."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal

import torch
from torch import Tensor, nn

from photonwise.physics.blur import Operator
from photonwise.physics.filters import gaussian_taps, smooth
from photonwise.physics.flux import keep_signal
from photonwise.physics.measurement import Measurement
from photonwise.priors.proximal import Prox, forward_backward, local_steps
from photonwise.priors.shrinkage import soft_threshold
from photonwise.priors.wavelets import Wavelet, shrink_wavelets

Weighting = Literal["uniform", "reciprocal"] | Callable[[Tensor], Tensor]
SMOOTHING = 1.5


class WaveletProx(nn.Module):
    """Soft thresholding of wavelet details, with a trainable factor for each level."""

    def __init__(self, wavelet: Wavelet = "sym4", levels: int = 3) -> None:
        super().__init__()
        self.wavelet = wavelet
        self.log_factors = nn.Parameter(-0.7 * torch.arange(levels))

    def forward(self, x: Tensor, threshold: Tensor) -> Tensor:
        factors = self.log_factors.exp().unbind()
        return shrink_wavelets(x, threshold, factors, self.wavelet, soft_threshold)


class UnrolledSolver(nn.Module):
    """Steps of `x <- prox(x - gamma * A^T w (A x - y), gamma * lambda)`, with trainable parts.

    Parameters
    ----------
    weight_network
        "uniform" (w = 1), "reciprocal" (w = 1/y), or a module that maps (planes, channels, Y, X)
        to weights of that shape. Its input is 1/y, in the form that `network_input` gives.
    prox
        Called as `prox(x, threshold)`; the threshold broadcasts against x. The default is
        `WaveletProx()`.
    operator
        Has `forward` and `adjoint`, and takes the place of the blur.
    accelerated
        Start from smoothed data, use momentum, give each pixel the step that the weights around
        it allow, shift the image between steps and average the later ones. Without it, this is
        the published algorithm.

    Lambda is in units of the noise's standard deviation at the image's typical level.
    """

    def __init__(
        self,
        weight_network: Weighting = "uniform",
        prox: Prox | None = None,
        operator: Operator | None = None,
        *,
        iterations: int = 12,
        accelerated: bool = True,
    ) -> None:
        super().__init__()
        self.weight_network = weight_network
        self.prox = WaveletProx() if prox is None else prox
        self.operator = operator
        self.iterations, self.accelerated = iterations, accelerated
        self.log_lambda = nn.Parameter(torch.tensor(0.4))
        self.log_gamma = nn.Parameter(torch.tensor(0.0))
        if weight_network == "reciprocal":
            self.log_floor = nn.Parameter(torch.tensor(0.0))  # photons under 1/y

    @property
    def levels(self) -> int:
        """The prox is given sides that divide by `2**levels`."""
        return len(self.prox.log_factors) if isinstance(self.prox, WaveletProx) else 3

    def weights(self, data: Measurement) -> Tensor:
        """The weight of every pixel of the grid, before the margin and exclusions are zeroed."""
        if isinstance(self.weight_network, str):
            if self.weight_network == "uniform":
                return torch.ones_like(data.counts)
            if self.accelerated:
                return 1 / data.noise.variance(
                    _neighbours(data.counts).clamp(min=self.log_floor.exp())
                )
            return 1 / data.counts.clamp(min=self.log_floor.exp())
        planes = network_input(data).movedim(1, -3)
        weights = self.weight_network(planes.flatten(end_dim=-4))
        return weights.reshape(planes.shape).movedim(-3, 1)

    def steps(self, data: Measurement) -> Iterator[Tensor]:
        """The estimate on the padded grid after each step."""
        operator = data.blur if self.operator is None else self.operator
        weights = self.weights(data)
        step = self.log_gamma.exp()
        penalty = self.log_lambda.exp() * data.typical_deviation
        if self.weight_network == "reciprocal":
            penalty = penalty / data.noise.variance(data.level.clamp(min=self.log_floor.exp()))
        if self.accelerated and self.weight_network != "uniform":
            step = step * local_steps(weights, operator)
        elif self.weight_network == "reciprocal":
            step = step * self.log_floor.exp()
        weights, threshold = weights * data.valid, step * penalty
        pull = -weights * data.counts

        def descend(x: Tensor) -> tuple[Tensor, Tensor]:
            gradient = operator.adjoint(torch.addcmul(pull, weights, operator.forward(x)))
            return torch.addcmul(x, step, gradient, value=-1), threshold

        return forward_backward(
            smooth(data.counts, SMOOTHING) if self.accelerated else data.counts,
            descend,
            self.prox,
            self.iterations,
            accelerated=self.accelerated,
            levels=self.levels,
        )

    def finish(self, data: Measurement, last_step: Tensor) -> Tensor:
        """The final estimate on the padded grid."""
        blurs = self.operator is None  # other operators need not keep light where it was
        return keep_signal(last_step, data) if self.accelerated and blurs else last_step

    def estimate(self, data: Measurement) -> Tensor:
        """All the steps, and `finish`."""
        return self.finish(data, deque(self.steps(data), maxlen=1).pop())

    def forward(self, data: Measurement) -> Tensor:
        """The final estimate of the observed field, in photons."""
        return data.grid.crop(self.estimate(data))


def network_input(data: Measurement) -> Tensor:
    """1/y with the typical level as its floor and unit, so that one network serves any exposure."""
    return 8 * data.level / (data.counts.clamp(min=0) + data.level) - 5


def _neighbours(counts: Tensor) -> Tensor:
    # Weights that depend on a pixel's own noise favour low counts, and lose a photon a pixel.
    own_share = max(gaussian_taps(SMOOTHING)) ** (counts.ndim - 2)
    return (smooth(counts, SMOOTHING) - own_share * counts) / (1 - own_share)
