"""The options that describe a PSF."""

import argparse
from typing import Any

from photonwise.cli.options import add_settings, by_channel, flag, given
from photonwise.errors import InputError
from photonwise.physics.psf import PSF, Airy, File, Gaussian, Motion, Optics

KINDS: dict[str, type[PSF]] = {
    "gaussian": Gaussian,
    "airy": Airy,
    "motion": Motion,
    "optics": Optics,
}
NONE = "none"


def add_psf_options(
    parser: argparse.ArgumentParser, default: str = "", per_channel: bool = True
) -> None:
    repeat = " Repeat an option to give each channel its own." * per_channel
    group = parser.add_argument_group(
        "PSF", f"A file, or a kind with its settings; --sigma or --na alone names the kind.{repeat}"
    )
    group.add_argument(
        "--psf",
        action="append" if per_channel else "store",
        default=argparse.SUPPRESS,
        metavar="|".join(["FILE", *KINDS, NONE]),
        help=f"The blur. {default}",
    )
    add_settings(group, {**KINDS, "file": File}, without=["path"], per_channel=per_channel)


def chosen_psf(arguments: argparse.Namespace, present: Any = None) -> Any:
    """The PSF that was typed, one or a tuple, else `present` with any settings that were."""
    typed = given(arguments, *KINDS.values(), File)
    if "psf" in arguments:
        typed["psf"] = arguments.psf
    if not typed:
        return present
    typed["present"] = list(present) if isinstance(present, tuple) else present
    psfs = tuple(_described(**settings) for settings in by_channel(typed))
    return psfs if len(psfs) > 1 else psfs[0]


def _described(psf: str | None = None, present: PSF | None = None, **settings: Any) -> PSF | None:
    def takes(kind: type[PSF]) -> bool:
        return settings.keys() <= kind.model_fields.keys()

    flags = " ".join(map(flag, settings))
    if psf is None:
        if present is not None and takes(type(present)):
            return present.replace(**settings)
        psf = next((name for name, kind in KINDS.items() if takes(kind)), None)
        if psf is None:
            raise InputError(f"No one kind of PSF takes {flags}; choose one with --psf.")
    if not takes(KINDS.get(psf, PSF if psf == NONE else File)):
        raise InputError(f"--psf {psf} does not take {flags}; leave out what is not its own.")
    if psf == NONE:
        return None
    return KINDS[psf](**settings) if psf in KINDS else File(psf, **settings)
