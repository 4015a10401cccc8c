"""The `photonwise` command. Each subcommand is a module, imported only when it is named."""

import argparse
import importlib
import logging
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

COMMANDS = {
    "restore": "Restore images, or whole folders of them.",
    "simulate": "Blur a clean image and add photon noise.",
    "calibrate": "Estimate a detector's gain, offset, read noise and dispersion.",
    "psf": "Make a PSF from optics, a formula or an image of beads.",
    "compare": "Rank methods or recipes on one image.",
    "train": "Fit a method to a folder of images.",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"photonwise: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # `read` words what matters
    # A job scheduler ends a job with SIGTERM. As an interrupt, it lets drafts be removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        print("photonwise: interrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        from photonwise.errors import explain

        print(f"photonwise: {explain(error)}", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: list[str]) -> int:
    if not arguments:
        from photonwise.cli.window import open_window

        return open_window()
    if arguments[0] not in COMMANDS:
        parser = _overview()
        parser.parse_args(arguments)
        parser.error("name a command")
    name, *rest = arguments
    command = importlib.import_module(f"photonwise.cli.{name}")
    parser = _Parser(prog=f"photonwise {name}", description=COMMANDS[name], epilog=command.__doc__)
    command.add_arguments(parser)
    return command.run(parser.parse_intermixed_args(rest)) or 0


def _overview() -> _Parser:
    from importlib.metadata import version

    parser = _Parser(
        prog="photonwise",
        description="Restore blurred, photon-limited images. With no command, opens napari.",
    )
    parser.add_argument("--version", action="version", version=version("photonwise"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser
