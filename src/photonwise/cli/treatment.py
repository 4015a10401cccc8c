"""The options that make up a recipe. What is typed overrides the recipe file."""

import argparse
from pathlib import Path
from typing import Any

from photonwise.cli.blur import add_psf_options, chosen_psf
from photonwise.cli.detector import add_noise_options, chosen_noise
from photonwise.cli.options import add_settings, by_channel, flag, given
from photonwise.errors import InputError
from photonwise.io import read_annotations
from photonwise.methods import DEFAULT, METHODS, Method
from photonwise.physics.noise import Noise
from photonwise.pipeline.recipe import Recipe, collapsed
from photonwise.pipeline.recipe_file import SIMULATED, recipe_from_text
from photonwise.settings import AUTO


def add_physics_options(parser: argparse.ArgumentParser) -> None:
    add_psf_options(parser, "Without one the image is denoised only.")
    group = add_noise_options(parser, "What is not stated is measured from the image.", True)
    group.add_argument(
        "--poisson", action="store_true", help="Measure nothing: start from plain photon counts."
    )


def add_method_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("method")
    group.add_argument("--method", choices=METHODS, help=f"Default: {DEFAULT}.")
    group.add_argument("--paper", action="store_true", help="Run it exactly as it was published.")
    add_settings(group, METHODS)
    add_settings(group, Recipe)


def simulated(path: Path) -> Recipe:
    """A recipe with the PSF and the noise that `path` was simulated with, if it was."""
    if text := read_annotations(path).get(SIMULATED):
        return recipe_from_text(text, path)
    return Recipe()


def with_physics(arguments: argparse.Namespace, recipe: Recipe) -> tuple[Recipe, dict[str, Any]]:
    """`recipe` with the typed PSF and noise, and those values of a noise that is yet to measure."""
    recipe = recipe.replace(psf=chosen_psf(arguments, recipe.psf))
    typed = by_channel(given(arguments, Noise))
    complete = typed[0].keys() >= {"gain", "offset", "read_noise", "r"}
    present = Noise() if arguments.poisson or (complete and not recipe.noise) else recipe.noise
    if present:
        noise = chosen_noise(arguments, present)
        level = recipe.level if noise == recipe.noise else AUTO  # it is counted in photons
        return recipe.replace(noise=noise, level=level), {}
    if len(typed) > 1:
        raise InputError(
            "Noise that differs between channels must be stated whole; add --poisson, or use "
            "photonwise calibrate -o to make a recipe."
        )
    Noise(**typed[0])
    return recipe, typed[0]


def with_method(arguments: argparse.Namespace, recipe: Recipe) -> Recipe:
    """`recipe` with the typed method and settings."""
    methods = recipe.method if isinstance(recipe.method, tuple) else (recipe.method,)
    method = collapsed([_method(arguments, method) for method in methods])
    return recipe.replace(method=method, **given(arguments, Recipe))


def _method(arguments: argparse.Namespace, present: Method) -> Method:
    typed, name = given(arguments, *METHODS.values()), arguments.method or present.name
    if "model" in typed and not arguments.method:
        from photonwise.networks.model import Model

        name = Model.load(typed["model"]).method
    method = method_named(name, arguments.paper, typed)
    return present.replace(**typed) if name == present.name and not arguments.paper else method


def method_named(name: str, paper: bool, typed: dict[str, Any]) -> Method:
    """The method `name`, or its published form, with these settings."""
    kind: Any = METHODS[name]
    for key in typed.keys() - kind.model_fields.keys():
        takers = ", ".join(other for other in METHODS if key in METHODS[other].model_fields)
        raise InputError(f"{flag(key)} is no setting of {name}; it needs --method {takers}.")
    if paper and not hasattr(kind, "paper"):
        papers = ", ".join(other for other in METHODS if hasattr(METHODS[other], "paper"))
        raise InputError(f"--paper needs --method {papers}.")
    return kind.paper(**typed) if paper else kind(**typed)
