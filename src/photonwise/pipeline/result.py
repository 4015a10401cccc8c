"""What a restoration returns."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

from photonwise.image import Image
from photonwise.pipeline.display import pictures
from photonwise.pipeline.recipe import Recipe
from photonwise.tuning.verdict import Fit, judge


@dataclass(frozen=True, eq=False)
class Result:
    """Three float32 arrays of the input's shape, and how they were made."""

    image: Any = field(repr=False)  # the reconstruction, in the input's units
    weights: Any = field(repr=False)  # what the data term gave each pixel; 0 where excluded
    residual: Any = field(repr=False)  # (data - blurred estimate) / the noise's deviation
    recipe: Recipe  # with the value used for each "auto"
    input: Image = field(repr=False)
    notes: tuple[str, ...] = ()
    seconds: float = 0.0

    @cached_property
    def _fit(self) -> Fit:
        return judge(self.residual, self.input.axes, self.recipe.noise)

    @property
    def misfit(self) -> float:
        """The mean squared residual: near 1 when the result explains the data."""
        return self._fit.misfit

    @property
    def verdict(self) -> str:
        """One line on whether the result explains the data."""
        return self._fit.verdict

    def to_napari(self, viewer: Any = None) -> Any:
        """Open the input, the reconstruction and its maps in `viewer`, or in a new window."""
        from photonwise.gui.notebook import open_result

        return open_result(self, viewer)

    def _repr_html_(self) -> str:
        shown = pictures(self.input, {"reconstruction": self.image}, self.weights)
        return f"{shown}<p>{escape(' '.join((self.verdict, *self.notes)))}</p>"
