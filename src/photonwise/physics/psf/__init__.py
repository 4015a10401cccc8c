"""Point spread functions: descriptions of a blur, and the kernels that they turn into."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.physics.psf.analytic import Airy, Gaussian, Motion
from photonwise.physics.psf.base import PSF
from photonwise.physics.psf.beads import Beads, find_beads, from_beads
from photonwise.physics.psf.kernel import Kernel
from photonwise.physics.psf.measured import Array, File, per_channel
from photonwise.physics.psf.optics import Optics

__all__ = [
    "PSF",
    "Airy",
    "AnyPSF",
    "Array",
    "Beads",
    "File",
    "Gaussian",
    "Kernel",
    "Motion",
    "Optics",
    "describe",
    "find_beads",
    "from_beads",
    "per_channel",
]

AnyPSF = Annotated[Gaussian | Airy | Motion | Optics | File | Array, Field(discriminator="kind")]


def describe(psf: Any) -> PSF:
    """The description of a PSF that is given as an array, an `Image`, a path or a description."""
    if isinstance(psf, PSF):
        return psf
    if isinstance(psf, str | PathLike):
        return File(Path(psf))
    if isinstance(psf, Kernel):
        return Array(
            psf.values, psf.spacing, origin=[n // 2 for n in psf.values.shape], clean=False
        )
    if not isinstance(psf, Image):
        return Array(psf)
    first, *others = per_channel(psf)
    if others:
        raise InputError(
            f"This PSF has {len(others) + 1} channels; give psf.per_channel(it), a list of them."
        )
    return first
