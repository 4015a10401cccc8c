"""The PSF of a fluorescence microscope, from its objective and wavelengths."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.physics.psf.base import PSF, Shape, Spacing, differ, known
from photonwise.physics.psf.kernel import Kernel
from photonwise.settings import AUTO, Auto, setting

if TYPE_CHECKING:
    from photonwise.physics.psf.microscope import Microscope

Wavelength = Annotated[float, Field(ge=200, le=2500)]
Index = Annotated[float, Field(ge=1, le=2)]
Length = Annotated[float, Field(ge=0.001, le=100)]

MOST_PLANES = 32  # on each side of focus, unless more are asked for
STOKES_SHIFT = 0.94  # excitation over emission, for a typical dye


class Optics(PSF):
    """A widefield, confocal or two-photon microscope. "auto" takes what the image's file says."""

    kind: Literal["optics"] = "optics"
    modality: Literal["auto", "widefield", "confocal", "two-photon"] = setting(
        AUTO, "The kind of microscope; widefield unless the file says otherwise."
    )
    na: Annotated[float, Field(ge=0.01, le=1.8)] | Auto = setting(
        AUTO, "Numerical aperture, as engraved on the objective."
    )
    emission: Wavelength | Auto = setting(AUTO, "Wavelength of the detected light.", unit="nm")
    excitation: Wavelength | Auto = setting(
        AUTO, "Wavelength of the laser; widefield ignores it.", unit="nm"
    )
    pinhole: Annotated[float, Field(ge=0.2, le=20)] | Auto = setting(
        AUTO, "Diameter of the confocal pinhole; 1 unless the file says.", unit="Airy units"
    )
    immersion_index: Index | Auto = setting(
        AUTO, "Refractive index of the immersion; else air, water or oil, by the NA."
    )
    sample_index: Index | Auto = setting(
        AUTO, "Refractive index of the sample; the immersion's unless the file says."
    )
    depth: float = setting(
        0.0,
        "Distance of the object from the coverslip; negative if the stack runs towards it.",
        unit="µm",
        ge=-500,
        le=500,
    )
    pixel_size: Length | tuple[Length, Length] | Auto = setting(
        AUTO, "Width of a pixel in the sample.", unit="µm"
    )
    z_step: Length | Auto = setting(AUTO, "Distance between planes.", unit="µm")
    planes: Annotated[int, Field(ge=0, le=256)] | Auto = setting(
        AUTO, "Most planes on each side of focus; 0 gives a 2-D PSF."
    )
    radius: int = setting(48, "Most pixels on each side of the axis.", unit="px", ge=1, le=512)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        na, index = self.na, self.immersion_index
        if na != AUTO and index != AUTO and na >= index:
            raise ValueError(f"An NA of {na} needs an immersion_index above it, not {index}")
        return self

    @property
    def dimensions(self) -> int:
        flat = self.z_step == AUTO if self.planes == AUTO else self.planes == 0
        return 2 if flat else 3

    def settled(self, image: Image, channel: int = 0) -> Self:
        stated = image.optics[min(channel, len(image.optics) - 1)] if image.optics else {}
        found = {name: stated[name] for name in self.undecided() if name in stated}
        return self.replace(**found)._completed(known(image.spacing), image.size("Z"))

    def _completed(self, spacing: Spacing, stack_depth: int) -> Self:
        """With a value for every "auto" that matters."""
        now = {name: value for name, value in self if value != AUTO}
        now.setdefault("modality", "widefield")
        if "Y" in spacing and "X" in spacing:
            y, x = spacing["Y"], spacing["X"]
            now.setdefault("pixel_size", (y, x) if differ(y, x) else x)
        if stack_depth == 1:
            now["planes"] = 0
        elif "Z" in spacing:
            now.setdefault("z_step", spacing["Z"])
        colour = "excitation" if now["modality"] == "two-photon" else "emission"
        needed = ["na", colour, "pixel_size", *["z_step"] * (now.get("planes") != 0)]
        if missing := [name for name in needed if name not in now]:
            raise InputError(
                f"Give the optics' {' and '.join(missing)}, which the image does not state."
            )
        na = now["na"]
        medium = 1.0 if na <= 0.95 else 1.333 if na <= 1.27 else max(1.515, na + 0.02)
        now.setdefault("sample_index", now.setdefault("immersion_index", medium))
        if now["modality"] == "confocal":
            now.setdefault("excitation", round(STOKES_SHIFT * now["emission"]))
            now.setdefault("pinhole", 1.0)
        if "planes" not in now:
            core = _microscope(dict(self.replace(**now))).axial_width / now["z_step"]
            now["planes"] = min(max(stack_depth // 2, math.ceil(2 * core)), MOST_PLANES)
        return self.replace(**now)

    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        if shape:
            stack_depth = shape[0] if len(shape) == 3 else 1
        else:
            stack_depth = 2 * MOST_PLANES if self.dimensions == 3 or "Z" in spacing else 1
        kernel = _microscope(dict(self._completed(spacing, stack_depth))).kernel()
        if any(differ(size, spacing.get(axis, size)) for axis, size in kernel.spacing.items()):
            note = "The optics' pixel_size or z_step is not the one that the image states."
            return replace(kernel, notes=(*kernel.notes, note))
        return kernel


def _microscope(settings: dict[str, Any]) -> "Microscope":
    from photonwise.physics.psf.microscope import Microscope  # `--help` must not load SciPy

    return Microscope(**{name: value for name, value in settings.items() if name != "kind"})
