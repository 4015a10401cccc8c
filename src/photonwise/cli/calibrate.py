"""Example: photonwise calibrate frame.tif --dark dark.tif -o camera.toml"""

import argparse
from pathlib import Path

from photonwise.cli.detector import add_noise_options
from photonwise.cli.display import progress_bar
from photonwise.cli.options import add_image_options, add_overwrite, check_suffix, given
from photonwise.io import read
from photonwise.physics.noise import Noise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, help="A raw image, as the detector gave it.")
    parser.add_argument(
        "repeats", type=Path, nargs="*", default=[], help="More frames of the very same scene."
    )
    parser.add_argument("--dark", type=Path, metavar="FILE", help="Frames taken without light.")
    parser.add_argument("-o", "--output", type=Path, help="Write a .toml recipe with this noise.")
    add_overwrite(parser)
    add_image_options(parser)
    add_noise_options(parser, "Values that you know are kept.", per_channel=False)


def run(arguments: argparse.Namespace) -> None:
    from photonwise.pipeline.calibrate import noise_reports  # loads torch, which --help need not
    from photonwise.pipeline.recipe import Recipe, collapsed
    from photonwise.pipeline.recipe_file import save_recipe

    if arguments.output:
        check_suffix(arguments.output, ".toml", arguments.overwrite)
    with progress_bar() as show:
        show("Measuring the noise", 0, 1)
        image = read(arguments.image, arguments.scene)
        reports = noise_reports(
            image,
            dark=arguments.dark and read(arguments.dark),
            repeats=[read(path, arguments.scene) for path in arguments.repeats] or None,
            axes=arguments.axes,
            **given(arguments, Noise),
        )
    for channel, report in enumerate(reports):
        name = image.channel_names[channel] if image.channel_names else f"Channel {channel}"
        print(f"{name}: {report.summary}" if len(reports) > 1 else report.summary)
    if arguments.output:
        save_recipe(Recipe(noise=collapsed([r.noise for r in reports])), arguments.output)
