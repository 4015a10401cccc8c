"""Singh, Soubies and Chaux (2025): one solver for `|Hx - y|^2_w / 2 + lambda |Wx|_1`, and three
choices of the weights w."""

import copy
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, cast

import torch
from pydantic import InstanceOf
from torch import Tensor

from photonwise.methods.base import Iterations, Method, decided
from photonwise.networks.model import Model, SolverArchitecture, model_for, shipped
from photonwise.networks.unrolled import UnrolledSolver
from photonwise.physics.measurement import Measurement
from photonwise.settings import AUTO, Auto, Positive, setting


class Unrolled(Method):
    """The settings that the three share. "auto" follows the model, where there is one."""

    name: Literal["ls", "wls", "learned-wls"]
    lam: Positive | Auto = setting(
        AUTO, "Lambda, the weight of the wavelet penalty.", unit="noise deviations"
    )
    gamma: Positive | Auto = setting(AUTO, "The step, where 1 is always safe.")
    iterations: Iterations | Auto = setting(AUTO, "Forward-backward steps.", unit="steps")
    algorithm: Literal["auto", "accelerated", "paper"] = setting(
        AUTO, "Momentum, local steps and a shifting wavelet grid, or the published iteration."
    )
    model: Path | InstanceOf[Model] | None = setting(None, "A model made by training.")

    tuned: ClassVar = "lam"
    margin: ClassVar = 16

    @classmethod
    def paper(cls, **settings: Any) -> Self:
        """The published algorithm: ten plain steps, with a given model's lambda and gamma."""
        method = cls(**{"algorithm": "paper", "iterations": 10, **settings})
        if method.model is None:
            return method
        return method.filled(lam=float(method.template().log_lambda.detach().exp()))

    def architecture(self) -> SolverArchitecture:
        """The solver that these settings describe, before any training."""
        accelerated = self.algorithm != "paper"
        shape = SolverArchitecture(method=self.name, accelerated=accelerated)
        return shape if self.iterations == AUTO else shape.replace(iterations=self.iterations)

    def template(self) -> UnrolledSolver:
        """The solver before the settings are applied to it. It may be shared: do not change it."""
        if self.model is None:
            return self.architecture().build()
        return cast(UnrolledSolver, model_for(self.name, self.model).module)

    def solver(self, device: torch.device) -> UnrolledSolver:
        solver = copy.deepcopy(self.template()).requires_grad_(False).eval()
        solver.iterations, solver.accelerated = self.steps, self.algorithm == "accelerated"
        solver.log_lambda.fill_(math.log(decided(self.lam) * self.strength))
        solver.log_gamma.fill_(math.log(decided(self.gamma)))
        return solver.to(device)

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        template = self.template()
        trained_as = "accelerated" if template.accelerated else "paper"
        same_algorithm = self.algorithm in (AUTO, trained_as)
        return [
            self.filled(
                lam=float(template.log_lambda.detach().exp()),
                gamma=float(template.log_gamma.detach().exp()) if same_algorithm else 1.0,
                iterations=template.iterations,
                algorithm=trained_as,
            )
        ]

    def estimates(self, data: Measurement) -> Iterator[Tensor]:
        return self.solver(data.counts.device).steps(data)

    @property
    def steps(self) -> int:
        return decided(self.iterations)

    def finish(self, data: Measurement, last: Tensor) -> Tensor:
        return self.solver(last.device).finish(data, last)

    def weights(self, data: Measurement, blurred: Tensor) -> Tensor:
        return self.solver(blurred.device).weights(data)

    def joint_channels(self) -> int:
        return getattr(self.template().weight_network, "channels", 1)

    def grid_multiple(self) -> int:
        return max(4, 2 ** self.template().levels)

    def context(self, dimensions: int) -> int:
        return 3 * self.grid_multiple()


class LeastSquares(Unrolled):
    """Least squares with a wavelet prior: every pixel has weight 1."""

    name: Literal["ls"] = "ls"


class WeightedLeastSquares(Unrolled):
    """Least squares with the theoretical weights of Poisson noise, 1/y."""

    name: Literal["wls"] = "wls"
    floor: Positive | Auto = setting(AUTO, "Counts below this weigh no more.", unit="photons")

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        # The published step is 1 / the largest weight, which is that of the darkest pixel.
        darkest = float(sample.counts.min()) if self.algorithm == "paper" else 0.0
        floor = max(darkest, float(self.template().log_floor.detach().exp()))
        return [method.filled(floor=floor) for method in super().candidates(sample)]

    def solver(self, device: torch.device) -> UnrolledSolver:
        solver = super().solver(device)
        solver.log_floor.fill_(math.log(decided(self.floor)))
        return solver


class LearnedWeights(Unrolled):
    """Least squares with weights from a small trained network."""

    name: Literal["learned-wls"] = "learned-wls"

    def template(self) -> UnrolledSolver:
        if self.model is not None:
            return super().template()
        name = "learned-wls-paper" if self.algorithm == "paper" else "learned-wls"
        return cast(UnrolledSolver, shipped(name).module)
