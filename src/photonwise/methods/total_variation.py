"""The full likelihood with a first- or second-order prior."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, ClassVar, Literal, Self

import torch
from pydantic import Field
from torch import Tensor

from photonwise.methods.base import Iterations, Method, decided
from photonwise.networks.ladder import ladder_steps
from photonwise.physics.filters import smooth
from photonwise.physics.measurement import Measurement
from photonwise.physics.richardson_lucy import momentum, richardson_lucy
from photonwise.priors.differences import variation_slope
from photonwise.priors.proximal import local_steps
from photonwise.settings import AUTO, Auto, Positive, setting

LEAST_MEAN = 0.02  # of the typical level; the likelihood's curvature has no bound at zero
KNEE = 0.1  # differences under this many noise deviations are penalised as their square
REWEIGHT_EVERY = 5


class TotalVariation(Method):
    """The likelihood with total variation or a Hessian prior; nothing is learned.

    The prior is `lam * sum(|Dx| / sigma)`, where D takes first or second differences and sigma is
    the local noise deviation, so that dark and bright regions are smoothed alike.
    """

    name: Literal["tv"] = "tv"
    lam: Positive | Auto = setting(AUTO, "The weight of the prior.")
    order: Literal["auto", "first", "second"] = setting(
        AUTO, "First keeps flat regions and edges; second keeps slopes, spots and filaments."
    )
    iterations: Iterations = setting(40, "Gradient steps.", unit="steps")

    head_start: Annotated[int, Field(ge=0, le=1000)] | Auto = setting(
        AUTO, "Richardson-Lucy steps to begin with, which clear haze far sooner.", unit="steps"
    )

    tuned: ClassVar = "lam"
    margin: ClassVar = 4

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        # Brighter images hold more detail above their noise, and want less of the prior.
        contrast = float((sample.level / sample.typical_deviation).mean())
        lam = min(1.0, 1.0 / contrast)
        orders = ["second", "first"] if self.order == AUTO else [self.order]
        head_start = ladder_steps(sample) // 2 if sample.dimensions == 3 else 0
        return [self.filled(order=order, lam=lam, head_start=head_start) for order in orders]

    def estimates(self, data: Measurement) -> Iterator[Tensor]:
        order = 1 if self.order == "first" else 2
        x = smooth(data.counts, 1.5).clamp_(min=0)
        deviation = self.weights(data, smooth(x, 2.0)).rsqrt_()
        for x in islice(richardson_lucy(data, x), decided(self.head_start)):  # noqa: B020
            yield x
        point = x
        penalty = decided(self.lam) * self.strength / deviation
        for axis in range(2, x.ndim):  # the differences are periodic; these would wrap around
            penalty.select(axis, 0).zero_()
            penalty.select(axis, -1).zero_()
        knee = KNEE * deviation
        for step in range(self.iterations):
            blurred = data.blur.forward(point)
            if step % REWEIGHT_EVERY == 0:
                weights = self.weights(data, blurred)
                data_curvature = 1 / local_steps(weights, data.blur)
                weights *= data.valid
            slope, curvature = variation_slope(point, penalty, knee, order)
            slope += data.blur.adjoint(blurred.sub_(data.counts).mul_(weights))
            previous, x = x, point.addcdiv(slope, curvature.add_(data_curvature), value=-1)
            point = torch.lerp(x.clamp_(min=0), previous, -momentum(step + 1))
            yield x

    @property
    def steps(self) -> int:
        return decided(self.head_start) + self.iterations

    def weights(self, data: Measurement, blurred: Tensor) -> Tensor:
        return super().weights(data, torch.maximum(blurred, LEAST_MEAN * data.level))
