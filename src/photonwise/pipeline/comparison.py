"""What a comparison returns: its entries, their ranking and their table."""

import csv
import math
import os
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from photonwise.image import Image, Layout
from photonwise.io.atomic import atomic_path, refuse_existing
from photonwise.pipeline.display import pictures
from photonwise.pipeline.recipe import Recipe, per_channel
from photonwise.tuning.metrics import Scores

DECIMALS = {"PSNR (dB)": 2, "SSIM": 3, "RMSE (%)": 2, "held-out (%)": 2, "misfit": 2, "seconds": 2}


@dataclass(frozen=True, eq=False)
class Entry:
    """One restoration. A plain function has neither weights nor a recipe."""

    image: np.ndarray = field(repr=False)
    weights: np.ndarray | None = field(repr=False)
    recipe: Recipe | None = field(repr=False)
    seconds: float
    misfit: float  # the mean squared residual; near 1 when the result explains the data
    scores: Scores | None = None  # given a reference
    held_out: float = math.nan  # without one; lower is better

    @property
    def figures(self) -> dict[str, float]:
        """This entry's numbers by their headings. The first decides the ranking."""
        quality = {"held-out (%)": self.held_out}
        if scores := self.scores:
            quality = {
                "PSNR (dB)": scores.psnr,
                "SSIM": scores.ssim,
                "RMSE (%)": scores.rmse_percent,
            }
        return quality | {"misfit": self.misfit, "seconds": self.seconds}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Restorations of one image, by name, in the order in which they were given."""

    entries: dict[str, Entry]
    input: Image = field(repr=False)
    recipe: Recipe = field(repr=False)  # holds the PSF and the noise that the entries share
    notes: tuple[str, ...]

    @property
    def ranking(self) -> list[str]:
        """The names, best first: by PSNR given a reference, else by the held-out score."""

        def badness(name: str) -> float:
            entry = self.entries[name]
            value = -entry.scores.psnr if entry.scores else entry.held_out
            return math.inf if math.isnan(value) else value

        return sorted(self.entries, key=badness)

    @property
    def columns(self) -> list[str]:
        return ["name", *next(iter(self.entries.values())).figures]

    def rows(self) -> list[tuple]:
        """A name and its figures for each entry, best first, rounded to what is meaningful."""
        return [
            (name, *(round(x, DECIMALS[key]) for key, x in self.entries[name].figures.items()))
            for name in self.ranking
        ]

    def photons(self) -> np.ndarray:
        """The input in photons."""
        layout = Layout(self.input.axes, "YX")
        channels = layout.gather(self.input.data).swapaxes(0, 1)
        noises: list[Any] = per_channel(self.recipe.noise, len(channels), "The noise")
        counts = [noise.to_photons(each) for noise, each in zip(noises, channels, strict=True)]
        return layout.scatter(np.stack(counts, 1), self.input.data.shape)

    def to_csv(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the table for a spreadsheet."""
        refuse_existing(Path(path), overwrite)
        with atomic_path(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            rows = [(_as_text(name), *figures) for name, *figures in self.rows()]
            csv.writer(file).writerows([self.columns, *rows])

    def __str__(self) -> str:
        width = max(map(len, [*self.entries, "name"]))
        return "\n".join(
            name.ljust(width) + "".join(f"{cell:>14}" for cell in cells)
            for name, *cells in [self.columns, *self.rows()]
        )

    def _repr_html_(self) -> str:
        images = {name: self.entries[name].image for name in self.ranking}
        return f"<pre>{escape(str(self))}</pre>{pictures(self.input, images)}"


def _as_text(name: str) -> str:
    """`name` such that no spreadsheet takes it for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
