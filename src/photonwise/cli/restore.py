"""Examples: photonwise restore stack.tif --psf bead.tif -o restored.ome.tif; photonwise restore
experiment/ --recipe recipe.toml -o restored/"""

import argparse
from pathlib import Path
from typing import Any

from photonwise.cli.display import say, watch
from photonwise.cli.options import (
    add_device,
    add_image_options,
    add_settings,
    check_suffix,
    given,
    parse_value,
)
from photonwise.cli.treatment import (
    add_method_options,
    add_physics_options,
    simulated,
    with_method,
    with_physics,
)
from photonwise.errors import InputError
from photonwise.io import read
from photonwise.io.source import FORMATS
from photonwise.pipeline.batch import Batch, restoring_files
from photonwise.pipeline.cluster import connected
from photonwise.pipeline.export import Output, exporting
from photonwise.pipeline.inventory import is_folder
from photonwise.pipeline.pooling import planning_with
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import load_recipe, psf_files, save_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="IN", help="Files or folders.")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="A .ome.tif, .tif, .ome.zarr or .png for one image; a folder for any number.",
    )
    parser.add_argument(
        "--recipe", type=Path, metavar="FILE", help="A .toml file, or an earlier output."
    )
    parser.add_argument(
        "--save-recipe", type=Path, metavar="FILE", help="Write the settings used, as .toml."
    )
    group = parser.add_argument_group("input")
    add_image_options(group)
    group.add_argument("--mask", type=Path, metavar="FILE", help="Zero where pixels do not count.")
    add_physics_options(parser)
    add_method_options(parser)
    group = parser.add_argument_group("output")
    add_settings(group, Output)
    add_settings(group, Batch)
    group = parser.add_argument_group("computing")
    add_device(group)
    group.add_argument(
        "--tile",
        type=parse_value,
        metavar="N",
        help="Side of a tile, or Z,Y,X. Default: as needed.",
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")


def run(arguments: argparse.Namespace) -> int:
    inputs, target = arguments.inputs, Path(arguments.output)
    for path in inputs:
        path.stat()
    single = len(inputs) == 1 and not is_folder(inputs[0])
    to_folder = is_folder(target) or not target.suffix or arguments.output.endswith(("/", "\\"))
    to_folder &= target.suffix.lower() != ".zarr"
    if not single and not to_folder and target.suffix.lower() in FORMATS:
        raise InputError(f"{target} names a file; several images need a folder for their outputs.")
    output = Output(**given(arguments, Output))
    if arguments.save_recipe:
        check_suffix(arguments.save_recipe, ".toml", output.overwrite)

    recipe = load_recipe(arguments.recipe) if arguments.recipe else Recipe()
    if single and not arguments.recipe:
        recipe = simulated(inputs[0])
    recipe, detector = with_physics(arguments, with_method(arguments, recipe))
    options = {
        "axes": arguments.axes,
        "mask": arguments.mask and read(arguments.mask).data,
        "device": arguments.device,
    }
    restore = _restore_one if single and not to_folder else _restore_many
    with connected(arguments.scheduler):
        return restore(arguments, recipe, detector, output, options)


def _restore_one(
    arguments: argparse.Namespace, recipe: Recipe, detector: Any, output: Output, options: Any
) -> int:
    source, target = arguments.inputs[0], Path(arguments.output)
    output.check(target, [source, arguments.mask, *psf_files(recipe.psf)])
    plan = watch(planning_with(read(source, arguments.scene), recipe, detector, **options))
    job = exporting(plan, target, output, tile=arguments.tile, device=arguments.device)
    fit, notes = watch(job, [*_about(recipe), *plan.notes])
    say([*notes, fit.verdict])
    if arguments.save_recipe:
        save_recipe(plan.recipe, arguments.save_recipe)
    print(target)
    return 0


def _restore_many(
    arguments: argparse.Namespace, recipe: Recipe, detector: Any, output: Output, options: Any
) -> int:
    job = restoring_files(
        arguments.inputs,
        Path(arguments.output),
        recipe,
        output=output,
        batch=Batch(**given(arguments, Batch)),
        detector=detector,
        scene=arguments.scene,
        tile=arguments.tile,
        **options,
    )
    report = watch(job)
    say([*_about(recipe), *report.notes, *report.failures])
    if arguments.save_recipe:
        save_recipe(report.recipe or recipe, arguments.save_recipe)
    print(report.summary)
    return 1 if report.failed else 0


def _about(recipe: Recipe) -> list[str]:
    return [] if recipe.psf else ["There is no PSF, so the image is denoised only."]
