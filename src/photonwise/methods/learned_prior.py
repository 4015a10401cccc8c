"""A small network around the real physics."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self, cast

from pydantic import Field, InstanceOf
from torch import Tensor

from photonwise.errors import InputError
from photonwise.methods.base import Method, decided
from photonwise.networks.ladder import climb, ladder_lengths
from photonwise.networks.model import Model, PriorArchitecture, model_for, shipped
from photonwise.networks.prior import PriorNetwork
from photonwise.networks.residuals import overruled
from photonwise.networks.tempering import tempered
from photonwise.physics.filters import smooth
from photonwise.physics.flux import keep_faint_signal
from photonwise.physics.measurement import Measurement
from photonwise.physics.points import refit_points
from photonwise.progress import relayed
from photonwise.settings import AUTO, Auto, setting


class LearnedPrior(Method):
    """Richardson-Lucy, with a trained network that chooses how far to trust it at each pixel.

    The network was trained to be best at strength 1, so there is nothing to search for. Other
    strengths overstate or understate the noise to it.
    """

    name: Literal["learned-prior"] = "learned-prior"
    iterations: Annotated[int, Field(ge=5, le=1000)] | Auto = setting(
        AUTO, "Richardson-Lucy steps before the network; more light needs more.", unit="steps"
    )
    model: Path | InstanceOf[Model] | None = setting(None, "A fine-tuned model.")

    def trained(self, dimensions: int) -> Model:
        """The model for images of so many spatial dimensions."""
        if self.model is None:
            return shipped(f"learned-prior-{dimensions}d")
        model = model_for(self.name, self.model)
        if cast(PriorArchitecture, model.architecture).dimensions != dimensions:
            raise InputError(
                f"This model is not for {dimensions}-D restoration; "
                f"choose one that was trained with a {dimensions}-D PSF."
            )
        return model

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        return [self.filled(iterations=steps) for steps in ladder_lengths(sample)]

    def estimates(self, data: Measurement) -> Iterator[Tensor]:
        network = cast(PriorNetwork, self.trained(data.dimensions).module)
        if data.counts.device.type != "cpu":  # the shipped module is shared, so it stays put
            network = copy.deepcopy(network).to(data.counts.device)
        steps = decided(self.iterations)
        climbed, rungs = data.stages.get(self.name, (None, None))
        if climbed != steps:  # the strength plays no part in the ladder
            yield from climb(data, steps, rungs := [])
            data.stages[self.name] = steps, rungs
        yield rungs[-1]
        length = data.level.new_tensor(steps)
        job = network.refining(data, rungs, length, self.strength**0.5)
        refined = yield from relayed(job, lambda _: rungs[-1])
        if data.blurred:
            yield rungs[-1]
            refined = overruled(refined, data, rungs, length, self.strength)
            if data.dimensions == 3:
                yield rungs[-1]
                refined = tempered(refined, data, rungs)
        yield refined

    @property
    def steps(self) -> int:
        return decided(self.iterations) + 2

    def finish(self, data: Measurement, last: Tensor) -> Tensor:
        if data.blurred:
            if data.dimensions == 2:  # in a volume's haze, everything passes for a point
                last = refit_points(last, data)
            return super().finish(data, keep_faint_signal(last, data))
        # Where the network removed far more than there is noise, the excess was the scene's.
        removed = (data.counts - last) * data.valid
        misfit = smooth(removed**2 / data.noise.variance(data.counts.maximum(last)), 2.0)
        return last + removed * (1 - 1.8 / misfit.clamp(min=1.8))

    def context(self, dimensions: int) -> int:
        return 40 if dimensions == 2 else 24  # in a volume the last bit of reach is too dear
