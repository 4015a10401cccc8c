"""`photonwise.compare`."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, as_array
from photonwise.methods import METHODS, Method, RichardsonLucy, as_method
from photonwise.physics.noise import Noise
from photonwise.pipeline.comparison import Comparison, Entry
from photonwise.pipeline.held_out import HeldOut, blurred, channels_of, for_kept
from photonwise.pipeline.plan import Plan, planning
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import load_recipe
from photonwise.pipeline.restore import restoring
from photonwise.progress import Job, Progress, finish
from photonwise.settings import AUTO
from photonwise.tuning.metrics import scores
from photonwise.tuning.verdict import judge

T = TypeVar("T")
Function = Callable[[np.ndarray, np.ndarray], Any]
Candidate = Recipe | Function

MOST_PIXELS = 2**28  # of all entries together, which are held in memory


def compare(
    image: Any,
    psf: Any = None,
    *,
    methods: Iterable[Any] | Mapping[str, Any] | None = None,
    reference: Any = None,
    noise: Noise | list[Noise] | None = None,
    axes: str | None = None,
    mask: Any = None,
    device: str | None = None,
) -> Comparison:
    """Restore one image in several ways, and rank the results.

    Parameters
    ----------
    methods
        Names, methods' settings, recipes, recipe files or functions; by default every method.
        A mapping gives them names. A function is called as `function(image, psf)` with the
        arrays of one frame and channel, and returns its restoration in the same units.
    reference
        The clean image, in the same units. Without one, the ranking is by held-out photons.

    The other arguments are those of `restore`. A recipe's own PSF and noise take precedence.
    """
    options = {"noise": noise, "axes": axes, "mask": mask, "device": device}
    return finish(comparing(image, psf, methods=methods, reference=reference, **options))


def comparing(
    image: Any, psf: Any = None, *, methods: Any = None, reference: Any = None, **options: Any
) -> Job[Comparison]:
    """`compare` as a job that reports its progress."""
    candidates = _named(METHODS if methods is None else methods)
    trial = yield from Trial.preparing(image, psf, reference, len(candidates), **options)
    return (yield from trial.running(candidates))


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
            entry = yield from _announced(job, Progress(name, done, len(candidates)))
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
        kept = replace(image, data=self._scattered(self.held_out.kept))
        mask = self._scattered(self.held_out.valid)
        plan = yield from planning(kept, recipe=for_kept(result.recipe), mask=mask, device=device)
        again = yield from restoring(kept, recipe=plan.recipe, mask=mask, device=device)
        predicted = self._scattered(blurred(plan.layout.gather(again.image), plan), plan)
        return replace(entry, held_out=self.held_out.score(self.plan.layout.gather(predicted)))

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
                    f"{_name_of(function)} must return an array of its input's shape "
                    f"{part.shape}, not {returned.shape}."
                )
            lost = ~np.isfinite(returned) & self.held_out.valid[frame, channel.index]
            if lost.any():  # or it would be scored on the rest alone
                raise InputError(f"{_name_of(function)} returned NaN or infinite values.")
            estimate[frame, channel.index] = returned
        return estimate

    def _misfit(self, estimate: np.ndarray) -> float:
        mean = blurred(estimate, self.plan)
        variance = np.stack([c.noise.variance(mean[:, c.index]) for c in channels_of(self.plan)], 1)
        counts = self.held_out.valid & (variance > 0)
        residual = np.divide(self.block - mean, variance**0.5, np.zeros(mean.shape), where=counts)
        return judge(self._scattered(residual), self.plan.image.axes, self.plan.recipe.noise).misfit

    def _scattered(self, block: np.ndarray, plan: Plan | None = None) -> np.ndarray:
        return (plan or self.plan).layout.scatter(block, self.plan.image.data.shape)


def as_candidate(given: Any) -> Candidate:
    """A recipe or a function, from any of the ways to name one."""
    if isinstance(given, type) and issubclass(given, Method):
        given = given.model_validate({})
    if isinstance(given, Recipe) or callable(given):
        return given
    if _is_file(given):
        return load_recipe(Path(given))
    return Recipe(method=as_method(given))  # type: ignore[arg-type]


def _named(methods: Any) -> dict[str, Candidate]:
    if isinstance(methods, Mapping):
        pairs = [(str(name), as_candidate(given)) for name, given in methods.items()]
    else:
        single = isinstance(methods, str | os.PathLike | Method | Recipe) or callable(methods)
        listed = [(given, as_candidate(given)) for given in ([methods] if single else methods)]
        pairs = [(Path(g).stem if _is_file(g) else _name_of(c), c) for g, c in listed]
    if not pairs:
        raise InputError("There is nothing to compare; choose at least one method.")
    named: dict[str, Candidate] = {}
    for name, candidate in pairs:
        variants = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
        named[next(variant for variant in variants if variant not in named)] = candidate
    return named


def _is_file(given: Any) -> bool:
    return isinstance(given, os.PathLike) or (isinstance(given, str) and given.endswith(".toml"))


def _name_of(candidate: Candidate) -> str:
    if isinstance(candidate, Recipe):
        method = candidate.method
        return method[0].name if isinstance(method, tuple) else method.name
    function = getattr(candidate, "func", candidate)  # inside a functools.partial
    return getattr(function, "__name__", type(function).__name__)


def _pixels(image: Any) -> Any:
    return as_array(image.data if isinstance(image, Image) else image)


def _announced(job: Job[T], report: Progress) -> Job[T]:
    """`job`, with `report` in place of each of its own, which would start over for each entry."""
    with closing(job):
        while True:
            yield report
            try:
                next(job)
            except StopIteration as end:
                return end.value
