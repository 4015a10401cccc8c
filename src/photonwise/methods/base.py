"""What every method provides."""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, Self, TypeVar

from pydantic import Field
from torch import Tensor

from photonwise.physics.flux import keep_signal
from photonwise.physics.measurement import Measurement
from photonwise.settings import AUTO, Auto, Settings, setting

T = TypeVar("T")
Iterations = Annotated[int, Field(ge=1, le=100_000)]


class Method(Settings):
    """A method's settings and its algorithm. The algorithm runs once no setting is "auto"."""

    name: str
    strength: float = setting(
        1.0, "Factor on the automatic choice: more is smoother, less is sharper.", ge=0.01, le=100
    )

    # The setting that photon splitting chooses when it is "auto": a penalty, or "iterations".
    tuned: ClassVar[str | None] = None
    # Pixels of margin that the prior needs to keep opposite borders apart.
    margin: ClassVar[int] = 0

    def candidates(self, sample: Measurement) -> Sequence[Self]:
        """Copies with every "auto" filled in, for splitting to refine and choose between."""
        return [self]

    def estimates(self, data: Measurement) -> Iterator[Tensor]:
        """Successive estimates on the padded grid, in photons."""
        raise NotImplementedError

    @property
    def steps(self) -> int:
        """How many estimates there are. A long step may repeat one, so that it can be stopped."""
        raise NotImplementedError

    def finish(self, data: Measurement, last: Tensor) -> Tensor:
        """The result, given the last estimate."""
        return keep_signal(last, data)

    def weights(self, data: Measurement, blurred: Tensor) -> Tensor:
        """What the data term gives each pixel, given the blurred result."""
        return 1 / data.noise.variance(blurred)

    def joint_channels(self) -> int:
        """An image with this many channels is restored as a whole, not channel by channel."""
        return 1

    def grid_multiple(self) -> int:
        """What the sides of the padded grid must divide by."""
        return 1

    def context(self, dimensions: int) -> int:
        """How many pixels the prior sees, beyond what the PSF reaches."""
        return 16

    def filled(self, **values: object) -> Self:
        """A copy with `values` in place of those of them that are "auto"."""
        return self.replace(**{name: values[name] for name in self.undecided() if name in values})


def decided(value: T | Auto) -> T:
    """`value`, which planning has resolved."""
    if value == AUTO:
        raise ValueError('A setting is still "auto"; photonwise.restore resolves them.')
    return value
