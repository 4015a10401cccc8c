"""Blurs given by a formula, in pixels."""

import math
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from photonwise.physics.psf.base import PSF, Shape, Spacing, check_size
from photonwise.physics.psf.kernel import Kernel
from photonwise.settings import Finite, setting

WIDEST = 500  # pixels
Width = Annotated[float, Field(ge=0.01, le=WIDEST, allow_inf_nan=False)]


class Gaussian(PSF):
    """A Gaussian blur. One sigma for each of Y and X, or of Z, Y and X, may be given."""

    kind: Literal["gaussian"] = "gaussian"
    sigma: Width | tuple[Width, Width] | tuple[Width, Width, Width] = setting(
        1.3, "Standard deviation of the blur.", unit="px"
    )

    def __init__(self, sigma: Any = 1.3, **settings: Any) -> None:
        super().__init__(**settings | {"sigma": sigma})

    @property
    def dimensions(self) -> int:
        return len(self.sigma) if isinstance(self.sigma, tuple) else 2

    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        sigmas = self.sigma if isinstance(self.sigma, tuple) else (self.sigma,) * 2
        check_size(8 * sigma + 1 for sigma in sigmas)
        profiles = [np.exp(-0.5 * (_offsets(4 * sigma) / sigma) ** 2) for sigma in sigmas]
        return Kernel(reduce(np.multiply.outer, profiles))


class Airy(PSF):
    """The diffraction pattern of a round aperture in focus, out to its sixth dark ring."""

    kind: Literal["airy"] = "airy"
    radius: float = setting(3.0, "Radius of the first dark ring.", unit="px", ge=0.1, le=100)

    def __init__(self, radius: float = 3.0, **settings: Any) -> None:
        super().__init__(**settings | {"radius": radius})

    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        from scipy.special import j1, jn_zeros  # slow to import, and `--help` lists this class

        first, *_, last = jn_zeros(1, 6)
        pixels = _offsets(self.radius * last / first)
        fine = math.ceil(16 / self.radius)  # samples across a pixel, which collects their light
        at = np.add.outer(pixels, (np.arange(fine) + 0.5) / fine - 0.5).ravel()
        v = np.hypot.outer(at, at) * (first / self.radius) + 1e-12
        light = np.where(v < last, (2 * j1(v) / v) ** 2, 0)
        return Kernel(light.reshape(len(pixels), fine, len(pixels), fine).sum((1, 3)))


class Motion(PSF):
    """A straight streak, as from steady movement during the exposure."""

    kind: Literal["motion"] = "motion"
    length: Width = setting(9.0, "Length of the streak.", unit="px")
    angle: Finite = setting(
        0.0, "Direction, anticlockwise from the X axis on screen.", unit="degrees", ge=-360, le=360
    )

    def __init__(self, length: float = 9.0, angle: float = 0.0, **settings: Any) -> None:
        super().__init__(**settings | {"length": length, "angle": angle})

    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        # The path of a pixel-sized square, so that a level streak of 9 pixels is 9 equal values.
        steps = 64 * math.ceil(self.length)
        along = ((np.arange(steps) + 0.5) / steps - 0.5) * self.length
        angle = math.radians(self.angle)
        half = math.ceil(self.length / 2)
        edges = np.arange(-half, half + 2) - 0.5
        light, _, _ = np.histogram2d(-along * math.sin(angle), along * math.cos(angle), [edges] * 2)
        return Kernel(light + light[::-1, ::-1])


def _offsets(reach: float) -> np.ndarray:
    return np.arange(-math.ceil(reach), math.ceil(reach) + 1)
