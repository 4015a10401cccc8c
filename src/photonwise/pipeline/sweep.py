"""`photonwise.sweep`: a comparison in which one setting varies."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.methods import DEFAULT
from photonwise.physics.noise import Noise
from photonwise.pipeline.compare import as_candidate
from photonwise.pipeline.comparison import Comparison
from photonwise.pipeline.plan import planning
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.trial import Trial
from photonwise.progress import Job, finish
from photonwise.settings import Declaration, declarations

DISPERSIONS = (1, 3, 10, 30, 100, 1000, math.inf)
FACTORS = 2.0 ** np.arange(-3, 4)


@dataclass(frozen=True, eq=False)
class Sweep(Comparison):
    """Has one entry for each of `values`, which rise."""

    setting: str
    values: tuple[float, ...]

    @property
    def best(self) -> float:
        """The value that ranks first."""
        return self.values[list(self.entries).index(self.ranking[0])]


def sweep(
    image: Any,
    psf: Any = None,
    *,
    setting: str = "strength",
    values: Iterable[float] | None = None,
    method: Any = DEFAULT,
    **options: Any,
) -> Sweep:
    """Restore `image` at each of several values of one setting, and score the results.

    `setting` is a number of `method` (a name, settings or a recipe), or the noise's "r". Without
    `values`, seven around the usual one are tried. The other arguments are those of `compare`.
    """
    return finish(sweeping(image, psf, setting=setting, values=values, method=method, **options))


def sweeping(
    image: Any,
    psf: Any = None,
    *,
    setting: str = "strength",
    values: Iterable[float] | None = None,
    method: Any = DEFAULT,
    reference: Any = None,
    **options: Any,
) -> Job[Sweep]:
    """`sweep` as a job that reports its progress."""
    recipe = as_candidate(method)
    if not isinstance(recipe, Recipe):
        raise InputError("A function has no settings to sweep; give a method or a recipe.")
    allowed = sweepable(recipe)
    if setting not in allowed:
        raise InputError(f"{setting!r} cannot be swept; choose from {', '.join(allowed)}.")
    chosen = None if values is None else sorted(set(values))
    if chosen == []:
        raise InputError("There is nothing to sweep; give at least one value.")
    for value in chosen or ():  # a value out of range fails before the work
        _with(recipe.replace(noise=Noise()), setting, value)

    trial = yield from Trial.preparing(image, psf, reference, len(chosen or FACTORS), **options)
    recipe, shared = trial.completed(recipe), trial.plan
    if setting == "strength" or (chosen is None and setting != "r"):
        plan = yield from planning(
            shared.image, recipe=recipe, mask=shared.mask, device=shared.device
        )
        usual = getattr(_each(plan.recipe.method)[0], setting)
        chosen = chosen or _around(usual, allowed[setting])
        # Strength is a factor on the automatic choice; any other setting changes that choice.
        recipe = plan.recipe if setting == "strength" else recipe
    chosen = chosen or list(DISPERSIONS)
    variants = {f"{setting} = {value:.12g}": _with(recipe, setting, value) for value in chosen}
    result = yield from trial.running(variants)
    return Sweep(result.entries, result.input, result.recipe, result.notes, setting, tuple(chosen))


def sweepable(recipe: Recipe) -> dict[str, Declaration]:
    """The numeric settings of the recipe's method, and the noise's r."""
    method = type(_each(recipe.method)[0])
    numbers = [each for each in declarations(method) if {int, float} & set(each.types)]
    numbers += [each for each in declarations(Noise) if each.name == "r"]
    return {each.name: each for each in numbers}


def _around(usual: float, declared: Declaration) -> list[float]:
    low, high = declared.limits.get("ge", 0), declared.limits.get("le", math.inf)
    if high <= 2 * usual:  # a short range, such as an exponent's, is crossed in even steps
        values = np.linspace(low, high, len(FACTORS) + 1)[1:]
    else:
        values = np.clip(usual * FACTORS, low, high)
    whole = float not in declared.types
    return sorted({round(value) if whole else float(f"{value:.3g}") for value in values})


def _with(recipe: Recipe, setting: str, value: float) -> Recipe:
    part = "noise" if setting == "r" else "method"
    stated = getattr(recipe, part)
    changed = tuple(each.replace(**{setting: value}) for each in _each(stated))
    return recipe.replace(**{part: changed if isinstance(stated, tuple) else changed[0]})


def _each(value: Any) -> tuple:
    return value if isinstance(value, tuple) else (value,)
