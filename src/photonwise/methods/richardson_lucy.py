"""Richardson-Lucy, with momentum and automatic stopping."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar, Literal, Self

from torch import Tensor

from photonwise.methods.base import Iterations, Method, decided
from photonwise.physics.filters import smooth
from photonwise.physics.measurement import Measurement
from photonwise.physics.photons import LEAST_VARIANCE
from photonwise.physics.richardson_lucy import richardson_lucy, smooth_start
from photonwise.settings import AUTO, Auto, setting


class RichardsonLucy(Method):
    """Richardson-Lucy: the Poisson likelihood, kept from fitting the noise by stopping early."""

    name: Literal["rl"] = "rl"
    iterations: Iterations | Auto = setting(
        AUTO, "Steps to take; they are divided by the strength.", unit="steps"
    )
    momentum: bool = setting(True, "Extrapolate, so that 30 steps do the work of 100 plain ones.")

    tuned: ClassVar = "iterations"

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        return [self.filled(iterations=300 if self.momentum else 3000)]

    def estimates(self, data: Measurement) -> Iterator[Tensor]:
        sieve = None if data.blurred else _Sieve()
        seen = replace(data, blur=sieve) if sieve else data
        steps = islice(richardson_lucy(seen, smooth_start(data), self.momentum), self.steps)
        return map(sieve.forward, steps) if sieve else steps

    @property
    def steps(self) -> int:
        return max(1, round(decided(self.iterations) / self.strength))

    def weights(self, data: Measurement, blurred: Tensor) -> Tensor:
        return 1 / (blurred + data.noise.read_variance).clamp(min=LEAST_VARIANCE)


class _Sieve:
    """With no PSF the first step returns the data, so the image is built of small blobs instead."""

    def forward(self, x: Tensor) -> Tensor:
        return smooth(x, 1.0)

    adjoint = forward
