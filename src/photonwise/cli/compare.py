"""Example: photonwise compare cell.tif --sigma 1.3 --method rl --method tv -o table.csv"""

import argparse
from pathlib import Path

from photonwise.cli.display import say, watch
from photonwise.cli.options import add_device, add_image_options, add_overwrite, check_suffix
from photonwise.cli.treatment import add_physics_options, simulated, with_physics
from photonwise.io import read
from photonwise.methods import METHODS
from photonwise.pipeline.calibrate import calibrate
from photonwise.pipeline.compare import comparing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, help="The image to restore.")
    parser.add_argument(
        "--methods",
        "--method",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"Any of {', '.join(METHODS)}, or recipe files. Default: every method.",
    )
    parser.add_argument(
        "--reference", type=Path, metavar="FILE", help="The truth, in the image's units."
    )
    parser.add_argument("-o", "--output", type=Path, help="Write the table as .csv.")
    add_overwrite(parser)
    add_image_options(parser)
    add_device(parser)
    add_physics_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.output:
        check_suffix(arguments.output, ".csv", arguments.overwrite)
    image = read(arguments.image, arguments.scene)
    stated, detector = with_physics(arguments, simulated(arguments.image))
    names = [name for typed in arguments.methods or () for name in typed.split(",")]
    job = comparing(
        image,
        stated.psf,
        methods=[Path(name) if Path(name).suffix else name for name in names] or None,
        reference=arguments.reference and read(arguments.reference),
        noise=calibrate(image, axes=arguments.axes, **detector) if detector else stated.noise,
        axes=arguments.axes,
        device=arguments.device,
    )
    comparison = watch(job)
    say(comparison.notes)
    print(comparison)
    if arguments.output:
        comparison.to_csv(arguments.output, overwrite=arguments.overwrite)
