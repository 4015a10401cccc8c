"""Running several restorations of one image under the same conditions."""

import itertools
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, as_array
from photonwise.methods import RichardsonLucy
from photonwise.pipeline.comparison import Comparison, Entry
from photonwise.pipeline.fallback import Setbacks, running_within_memory
from photonwise.pipeline.held_out import HeldOut, blurred, channels_of, for_kept
from photonwise.pipeline.parts import as_part
from photonwise.pipeline.plan import Plan, planning
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.restore import restoring
from photonwise.progress import Job, Progress
from photonwise.settings import AUTO
from photonwise.tuning.metrics import scores
from photonwise.tuning.verdict import judge

Function = Callable[[np.ndarray, np.ndarray], Any]
Candidate = Recipe | Function

MOST_PIXELS = 2**28  # of all entries together, which are held in memory


@dataclass(frozen=True)
class Trial:
    """One image, calibrated once, and the yardstick that all its restorations are held to."""

    plan: Plan
    block: np.ndarray  # the image as (frames, channels, *space)
    reference: np.ndarray | None
    held_out: HeldOut

    @classmethod
    def preparing(
        cls, image: Any, psf: Any, reference: Any, count: int, **options: Any
    ) -> Job[Self]:
        shape = _pixels(image).shape
        if math.prod(shape) * count > MOST_PIXELS:
            raise InputError(
                f"{count} results of shape {shape} are over the limit of {MOST_PIXELS:,} pixels; "
                "compare on a smaller region."
            )
        # A method with nothing to tune, so that only what all entries share is worked out.
        plan = yield from planning(image, psf, method=RichardsonLucy(iterations=1), **options)
        plan = replace(plan, image=replace(plan.image, data=np.asarray(plan.image.data)))
        if reference is not None:
            reference = np.asarray(_pixels(reference))
            scores(plan.image.data, reference, plan.image.axes)  # a wrong one fails before the work
        block = plan.layout.gather(plan.image.data)
        return cls(plan, block, reference, HeldOut.of(plan, block))

    def completed(self, recipe: Recipe) -> Recipe:
        """`recipe` with what it leaves open taken from the calibration."""
        shared = self.plan.recipe
        return recipe.replace(
            psf=recipe.psf or shared.psf,
            noise=recipe.noise or shared.noise,
            saturation=shared.saturation if recipe.saturation == AUTO else recipe.saturation,
            axes=shared.axes,
        )

    def running(self, candidates: Mapping[str, Candidate]) -> Job[Comparison]:
        entries = {}
        for done, (name, candidate) in enumerate(candidates.items()):
            job = (
                self._recipe(candidate) if isinstance(candidate, Recipe) else self._call(candidate)
            )
            entry = yield from as_part(job, name, done, len(candidates))
            if self.reference is not None:
                axes = self.plan.image.axes
                entry = replace(entry, scores=scores(entry.image, self.reference, axes))
            entries[name] = entry
        return Comparison(entries, self.plan.image, self.plan.recipe, self.plan.notes)

    def _recipe(self, recipe: Recipe) -> Job[Entry]:
        image, device = self.plan.image, self.plan.device
        recipe = self.completed(recipe)
        result = yield from restoring(image, recipe=recipe, mask=self.plan.mask, device=device)
        entry = Entry(result.image, result.weights, result.recipe, result.seconds, result.misfit)
        if self.reference is not None:
            return entry
        kept, valid = self._scattered(self.held_out.kept), self._scattered(self.held_out.valid)
        dimmer = for_kept(result.recipe)
        plan = yield from planning(replace(image, data=kept), recipe=dimmer, device=device)
        gather = plan.layout.gather  # a recipe's own PSF may span other axes than the trial's
        maps = yield from running_within_memory(plan, gather(kept), gather(valid), Setbacks())
        predicted = self.plan.layout.gather(plan.layout.scatter(maps.predicted, kept.shape))
        return replace(entry, held_out=self.held_out.score(predicted))

    def _call(self, function: Function) -> Job[Entry]:
        start = time.perf_counter()
        estimate = yield from self._applying(function, self.block)
        seconds = time.perf_counter() - start
        entry = Entry(self._scattered(estimate), None, None, seconds, self._misfit(estimate))
        if self.reference is not None:
            return entry
        again = yield from self._applying(function, self.held_out.kept)
        return replace(entry, held_out=self.held_out.score(blurred(again, self.plan)))

    def _applying(self, function: Function, block: np.ndarray) -> Job[np.ndarray]:
        estimate = np.empty(block.shape, np.float32)
        for frame, channel in itertools.product(range(len(block)), channels_of(self.plan)):
            yield Progress("Restoring", frame, len(block))
            # Copies, since the other entries must not see what a function does in place.
            part = block[frame, channel.index].astype(np.float32)
            returned = np.asarray(as_array(function(part, channel.kernel.copy())))
            if returned.shape != part.shape:
                raise InputError(
                    f"{name_of(function)} must return an array of its input's shape "
                    f"{part.shape}, not {returned.shape}."
                )
            lost = ~np.isfinite(returned) & self.held_out.valid[frame, channel.index]
            if lost.any():  # or it would be scored on the rest alone
                raise InputError(f"{name_of(function)} returned NaN or infinite values.")
            estimate[frame, channel.index] = returned
        return estimate

    def _misfit(self, estimate: np.ndarray) -> float:
        mean = blurred(estimate, self.plan)
        variance = np.stack([c.noise.variance(mean[:, c.index]) for c in channels_of(self.plan)], 1)
        counts = self.held_out.valid & (variance > 0)
        residual = np.divide(self.block - mean, variance**0.5, np.zeros(mean.shape), where=counts)
        return judge(self._scattered(residual), self.plan.image.axes, self.plan.recipe.noise).misfit

    def _scattered(self, block: np.ndarray) -> np.ndarray:
        return self.plan.layout.scatter(block, self.plan.image.data.shape)


def name_of(candidate: Candidate) -> str:
    if isinstance(candidate, Recipe):
        method = candidate.method
        return method[0].name if isinstance(method, tuple) else method.name
    function = getattr(candidate, "func", candidate)  # inside a functools.partial
    return getattr(function, "__name__", type(function).__name__)


def _pixels(image: Any) -> Any:
    return as_array(image.data if isinstance(image, Image) else image)
