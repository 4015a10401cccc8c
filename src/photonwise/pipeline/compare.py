"""`photonwise.compare`."""

import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from photonwise.errors import InputError
from photonwise.methods import METHODS, Method, as_method
from photonwise.physics.noise import Noise
from photonwise.pipeline.comparison import Comparison
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import load_recipe
from photonwise.pipeline.trial import Candidate, Trial, name_of
from photonwise.progress import Job, finish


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


def as_candidate(given: Any) -> Candidate:
    """A recipe or a function, from any of the ways to name one."""
    if isinstance(given, type) and issubclass(given, Method):
        given = given.model_validate({})
    if isinstance(given, Recipe) or callable(given):
        return given
    if _is_file(given):
        return load_recipe(Path(given))
    return Recipe(method=as_method(given))


def _named(methods: Any) -> dict[str, Candidate]:
    if isinstance(methods, Mapping):
        pairs = [(str(name), as_candidate(given)) for name, given in methods.items()]
    else:
        single = isinstance(methods, str | os.PathLike | Method | Recipe) or callable(methods)
        listed = [(given, as_candidate(given)) for given in ([methods] if single else methods)]
        pairs = [(Path(g).stem if _is_file(g) else name_of(c), c) for g, c in listed]
    if not pairs:
        raise InputError("There is nothing to compare; choose at least one method.")
    named: dict[str, Candidate] = {}
    for name, candidate in pairs:
        variants = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
        named[next(variant for variant in variants if variant not in named)] = candidate
    return named


def _is_file(given: Any) -> bool:
    return isinstance(given, os.PathLike) or (isinstance(given, str) and given.endswith(".toml"))
