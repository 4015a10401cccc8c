"""What a batch does to each image, and how a later run knows that it has been done."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from photonwise.errors import InputError
from photonwise.io import read_annotations
from photonwise.pipeline.cluster import alone
from photonwise.pipeline.export import Output, exporting
from photonwise.pipeline.inventory import Item
from photonwise.pipeline.pooling import contradictions, planning_with
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import recipe_as_text
from photonwise.pipeline.tiles import TileSize
from photonwise.progress import Job, finish

STAMP = "batch"  # the annotation that says which request and which image a file came from


@dataclass(frozen=True)
class Order:
    """The treatment of every image in a batch."""

    recipe: Recipe
    detector: Mapping[str, Any]
    output: Output
    axes: str | None
    mask: Any
    tile: TileSize
    device: Any
    digest: str = ""  # of what the user asked for, before any "auto" was resolved
    spacing: Mapping[str, float] | None = None  # at which the recipe was resolved for all
    measured: bool = False  # whether its noise was, rather than stated
    notes: tuple[str, ...] = ()  # that the user has been given for all

    def signed(self, each: bool) -> Self:
        """With the digest of whatever decides the pixels."""
        stated = (sorted(self.detector.items()), each, self.output.dtype, self.axes)
        digest = hashlib.sha256(f"{recipe_as_text(self.recipe)}{stated}".encode())
        digest.update(b"" if self.mask is None else np.asarray(self.mask).tobytes())
        return replace(self, digest=digest.hexdigest()[:16])

    def _stamp(self, item: Item) -> str:
        return f"{self.digest} {item.fingerprint()}"

    def finished(self, item: Item) -> bool:
        """Whether this order has made all of the item's files. Anyone else's are refused."""
        files = self.output.files(item.target).values()
        present = [file for file in files if file.exists()]
        if self.output.overwrite or not present:
            return False
        stamp = self._stamp(item)
        for file in present:
            with suppress(InputError):
                if read_annotations(file).get(STAMP) == stamp:
                    continue
            raise InputError(
                f"{file} exists, and is not from this image and these settings; "
                "choose another folder, or ask to overwrite it."
            )
        return len(present) == len(files)

    def restoring(self, item: Item) -> Job[list[str]]:
        """Restore one image into its files, and return what the user should know of it."""
        if self.finished(item):  # by a worker that died before it could say so
            return []
        image = item.image(self.axes, self.recipe.axes)
        plan = yield from planning_with(
            image, self.recipe, self.detector, mask=self.mask, device=self.device
        )
        notes = [note for note in plan.notes if note not in self.notes]
        if self.spacing is not None:
            notes += contradictions(plan, self.spacing, self.measured)
        fit, more = yield from exporting(
            plan,
            item.target,
            self.output.replace(overwrite=True),  # whatever is there is this order's own
            tile=self.tile,
            device=self.device,
            annotations={STAMP: self._stamp(item)},
        )
        return notes + more + [fit.verdict] * (not fit.explains)

    def on_worker(self, item: Item) -> list[str]:
        with alone():
            return finish(self.restoring(item))
