"""Point spread functions: descriptions of a blur, and the kernels that they turn into."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from photonwise.image import Image
from photonwise.physics.psf.analytic import Airy, Gaussian, Motion
from photonwise.physics.psf.base import PSF, Kernel
from photonwise.physics.psf.measured import Array, File

__all__ = ["PSF", "Airy", "AnyPSF", "Array", "File", "Gaussian", "Kernel", "Motion", "describe"]

AnyPSF = Annotated[Gaussian | Airy | Motion | File | Array, Field(discriminator="kind")]


def describe(psf: Any) -> PSF:
    """The description of a PSF that is given as an array, an `Image`, a path or a description."""
    if isinstance(psf, PSF):
        return psf
    if isinstance(psf, str | PathLike):
        return File(Path(psf))
    return Array(psf.data, psf.spacing) if isinstance(psf, Image) else Array(psf)
