"""Example: photonwise psf --na 1.4 --emission 520 --like stack.tif -o psf.ome.tif"""

import argparse
from pathlib import Path

from photonwise.cli.blur import add_psf_options, chosen_psf
from photonwise.cli.display import say
from photonwise.cli.options import add_image_options, add_overwrite, add_settings, given
from photonwise.errors import InputError
from photonwise.image import as_image
from photonwise.io import read, write
from photonwise.io.writing import check_output
from photonwise.physics.psf import Beads, Optics, find_beads, from_beads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="The file to write.")
    add_overwrite(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--like", type=Path, metavar="IMAGE", help="Take the voxel size and the optics from it."
    )
    source.add_argument("--beads", type=Path, metavar="IMAGE", help="Average the beads in it.")
    parser.add_argument("--channel", type=int, default=0, help="Of that image, counted from 0.")
    add_image_options(parser)
    add_settings(parser, Beads, without=Optics.model_fields)
    add_psf_options(parser, per_channel=False)


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, arguments.overwrite, [arguments.like, arguments.beads])
    source, channel = arguments.beads or arguments.like, arguments.channel
    image = source and as_image(read(source, arguments.scene), arguments.axes, psf_dimensions=3)
    if image and not 0 <= channel < image.size("C"):
        raise InputError(f"{source} has no channel {channel}; they count from 0.")
    if arguments.beads:
        points = find_beads(image, channel)
        kernel = from_beads(image, points, channel=channel, **given(arguments, Beads)).kernel()
        say([f"Averaged {len(points)} beads."])
    elif (psf := chosen_psf(arguments, Optics() if image else None)) is None:
        raise InputError("Describe the PSF, as with --sigma or --na, or give --beads or --like.")
    elif image:
        shape = tuple(image.size(axis) for axis in "ZYX" if axis in image.axes)
        kernel = psf.settled(image, channel).kernel(image.spacing, shape)
    else:
        kernel = psf.kernel()
    say([*kernel.notes, *write(arguments.output, kernel.as_image(), overwrite=arguments.overwrite)])
    print(f"{arguments.output}: {kernel.summary()}")
