"""Combine excitation and detection into the kernel of a microscope."""

import math
from dataclasses import dataclass

import numpy as np

from photonwise.physics.psf.base import left_out, undersampled
from photonwise.physics.psf.diffraction import Lens, on_pixels, through_pinhole
from photonwise.physics.psf.kernel import Kernel, trimmed, width_at

FAINT = 0.005  # the share of the light that may be trimmed along one axis
WIDEST = 80  # in wavelength / NA, and
DEEPEST = 100  # in axial widths: the range over which the diffraction integral is evaluated


@dataclass(frozen=True)
class Microscope:
    """The settings of `Optics`, once all that its modality uses are numbers."""

    modality: str
    na: float
    emission: float
    excitation: float
    pinhole: float
    immersion_index: float
    sample_index: float
    depth: float
    pixel_size: float | tuple[float, float]
    z_step: float
    planes: int
    radius: int

    @property
    def lens(self) -> Lens:
        return Lens(self.na, self.immersion_index, self.sample_index, abs(self.depth))

    @property
    def wavelength(self) -> float:
        """The one that sets the resolution, in micrometres."""
        return (self.emission if self.modality == "widefield" else self.excitation) / 1000

    @property
    def axial_width(self) -> float:
        return self.lens.axial_width(self.wavelength)

    def kernel(self) -> Kernel:
        pixel = self.pixel_size if isinstance(self.pixel_size, tuple) else (self.pixel_size,) * 2
        light, radii, whole = self._profiles(self.radius * math.hypot(*pixel))
        halves = [min(self.radius, math.ceil(radii[-1] / size)) for size in pixel]
        values = trimmed(on_pixels(light, radii, pixel, halves), FAINT)

        focal = light[:, light.shape[1] // 2]
        lateral = width_at(np.r_[focal[:0:-1], focal], len(focal) - 1) * radii[1]
        spacing = dict(zip("YX", pixel, strict=True))
        cores = {axis: lateral / size for axis, size in spacing.items()}
        if self.planes:
            spacing["Z"], cores["Z"] = self.z_step, width_at(light[0], int(light[0].argmax()))
        else:
            values = values[0]
        notes = left_out(values.shape, 1 - values.sum() / whole) + undersampled(cores)
        return Kernel(values, (self._in_words(), *notes), spacing)

    def _profiles(self, reach: float) -> tuple[np.ndarray, np.ndarray, float]:
        """The PSF as (radii, planes), those radii, and all the light that these planes receive."""
        unit, foci = self.wavelength / self.na, self._foci()
        if self.modality == "confocal":
            pinhole = self.pinhole * 0.61 * self.emission / 1000 / self.na  # as a radius
            reach += pinhole
        radii = np.arange(0, np.clip(reach, 10 * unit, WIDEST * unit), unit / 32)
        light = self.lens.intensity(self.wavelength, radii, foci)
        if self.modality == "widefield":
            return light, radii, len(foci)
        if self.modality == "confocal":
            emitted = self.lens.intensity(self.emission / 1000, radii, foci)
            light = light * through_pinhole(emitted, radii, pinhole)
        else:
            light = light**2
        return light, radii, 2 * np.pi * radii[1] * (radii @ light).sum()

    def _foci(self) -> np.ndarray:
        """Where the objective is focused for each plane of the kernel."""
        middle = self.lens.focus(self.wavelength)
        if not self.planes:
            return np.array([middle])
        half = min(self.planes, math.ceil(DEEPEST * self.axial_width / self.z_step))
        return middle + np.arange(-half, half + 1) * math.copysign(self.z_step, self.depth)

    def _in_words(self) -> str:
        """The settings that shaped the PSF, since some of them may have been assumed."""
        if self.modality == "confocal":
            light = f"{self.excitation:g} to {self.emission:g} nm, pinhole {self.pinhole:.2g} AU"
        else:
            light = f"{1000 * self.wavelength:g} nm"
        return (
            f"The PSF is that of a {self.modality} microscope: NA {self.na:g}, {light}, index "
            f"{self.immersion_index:g} in the immersion and {self.sample_index:g} in the sample."
        )
