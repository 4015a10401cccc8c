"""Example: photonwise simulate clean.png --sigma 1.3 --peak 60 -o shot.tif. A TIFF or Zarr output
remembers its PSF and noise, so "photonwise restore shot.tif -o restored.tif" needs neither."""

import argparse
from dataclasses import replace
from pathlib import Path

from photonwise.cli.blur import add_psf_options, chosen_psf
from photonwise.cli.detector import add_noise_options, chosen_noise
from photonwise.cli.display import progress_bar, say
from photonwise.cli.options import add_image_options, add_overwrite, add_settings, given
from photonwise.errors import InputError
from photonwise.io import read, write
from photonwise.io.writing import check_output
from photonwise.physics.noise import Noise
from photonwise.physics.psf import Gaussian
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import SIMULATED, psf_files, recipe_as_text
from photonwise.pipeline.simulate import Exposure, simulate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, help="The clean image.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The file to write.")
    parser.add_argument(
        "--truth", type=Path, metavar="FILE", help="Also write the clean image in the same units."
    )
    add_overwrite(parser)
    add_image_options(parser)
    add_settings(parser, Exposure)
    add_psf_options(parser, f"Default: a Gaussian of sigma {Gaussian().sigma}.")
    add_noise_options(parser, "Plain Poisson counts, unless stated.", per_channel=True)


def run(arguments: argparse.Namespace) -> None:
    output, truth, overwrite = arguments.output, arguments.truth, arguments.overwrite
    psf, noise = chosen_psf(arguments, Gaussian()), chosen_noise(arguments, Noise())
    if truth and truth.resolve() == output.resolve():
        raise InputError("--truth and --output are the same file; give each its own.")
    for path in filter(None, (output, truth)):
        check_output(path, overwrite, [arguments.image, *psf_files(psf)])
    with progress_bar() as show:
        show("Simulating", 0, 2)
        clean = read(arguments.image, arguments.scene)
        noises = list(noise) if isinstance(noise, tuple) else noise
        shot = simulate(clean, psf, noise=noises, axes=arguments.axes, **given(arguments, Exposure))
        show("Writing", 1, 2)
        known = {SIMULATED: recipe_as_text(Recipe(psf=shot.psf, noise=shot.noise))}
        image = replace(clean, data=shot.image, axes=shot.axes)
        notes = write(output, image, annotations=known, overwrite=overwrite)
        if truth:
            notes += write(truth, replace(image, data=shot.truth), overwrite=overwrite)
    say(notes)
    print(output)
