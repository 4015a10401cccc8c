"""How long to train, and on how much at a time."""

from typing import Annotated

from pydantic import Field

from photonwise.settings import AUTO, Auto, Positive, Settings, setting


class Schedule(Settings):
    """The length and pace of a training run."""

    steps: int = setting(2000, "Optimisation steps.", unit="steps", ge=1, le=10**8)
    minutes: float = setting(
        0.0, "If not 0, train for this long instead of counting steps.", unit="min", ge=0, le=10**5
    )
    batch: Annotated[int, Field(ge=1, le=1024)] | Auto = setting(
        AUTO, "Crops in each step: 8 planes or 2 volumes.", unit="crops"
    )
    patch: int = setting(48, "Width and height of a crop.", unit="px", ge=16, le=1024)
    learning_rate: Positive | Auto = setting(AUTO, "The largest step of the optimiser.")
    seed: int = setting(0, "The same seed and steps give the same model on a CPU.", ge=0, lt=2**31)

    def fraction(self, step: int, seconds: float) -> float:
        """How much of the run is over."""
        return min(1.0, seconds / (60 * self.minutes) if self.minutes else step / self.steps)

    def batch_size(self, dimensions: int) -> int:
        return self.batch if isinstance(self.batch, int) else 8 if dimensions == 2 else 2

    def rate(self, step: int, seconds: float, default: float) -> float:
        """The learning rate: a short rise, a plateau, and a fall to zero over the last 60%."""
        peak = default if isinstance(self.learning_rate, str) else self.learning_rate
        rise = (step + 1) / (30 if self.minutes else min(30, 1 + self.steps // 10))
        return peak * min(1.0, rise, (1 - self.fraction(step, seconds)) / 0.6)
