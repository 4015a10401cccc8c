"""The image of a point behind a round lens, as a function of radius and focus.

This is the vectorial integral of Richards and Wolf for unpolarised light, with one flat step in
refractive index between the immersion and the sample. With theta the angle of a ray in the
immersion, theta' its angle in the sample and t the Fresnel coefficients of that step,

    I_m(r, z) = int sqrt(cos theta) sin theta  a_m  J_m(k n r sin theta)  exp(i phase) d theta
    phase     = k (n' depth cos theta' - n z cos theta)
    a_0, a_1, a_2 = ts + tp cos theta',  sqrt(2) tp sin theta',  ts - tp cos theta'

and the intensity is the sum of the three |I_m|^2. All lengths are in micrometres.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special


@dataclass(frozen=True)
class Lens:
    """An objective that looks at a point `depth` inside the sample."""

    na: float
    immersion_index: float
    sample_index: float
    depth: float

    def axial_width(self, wavelength: float) -> float:
        """About the full width at half maximum along the axis, without aberration."""
        n = self.immersion_index
        return 0.88 * wavelength / (n - math.sqrt(n**2 - self.na**2))

    def intensity(self, wavelength: float, radii: np.ndarray, foci: np.ndarray) -> np.ndarray:
        """The intensity at (radii, foci), scaled so that the light in a whole plane is 1."""
        k, n, n_sample = 2 * np.pi / wavelength, self.immersion_index, self.sample_index
        rim = math.asin(self.na / n)
        # Enough angles for a few samples in each turn of the integrand's phase.
        path = radii.max() * self.na + (np.abs(foci).max() + self.depth) * n * (1 - math.cos(rim))
        count = 200 + math.ceil(k * path)
        theta = (np.arange(count) + 0.5) * rim / count
        sin, cos = np.sin(theta), np.cos(theta)
        sin_sample = n * sin / n_sample
        cos_sample = np.emath.sqrt(1 - sin_sample**2)  # imaginary beyond the critical angle
        ts = 2 * n * cos / (n * cos + n_sample * cos_sample)
        tp = 2 * n * cos / (n_sample * cos + n * cos_sample)
        common = np.sqrt(cos) * sin * np.exp(1j * k * n_sample * self.depth * cos_sample)
        pupils = common * [ts + tp * cos_sample, 2**0.5 * tp * sin_sample, ts - tp * cos_sample]

        argument = k * n * np.outer(radii, sin) + 1e-9
        j0, j1 = special.j0(argument), special.j1(argument)
        defocus = np.exp(-1j * k * n * np.outer(cos, foci))
        light = sum(
            (bessel @ (pupil[:, None] * defocus).view(float)) ** 2  # real and imaginary parts
            for bessel, pupil in zip((j0, j1, 2 * j1 / argument - j0), pupils, strict=True)
        )
        # Parseval's theorem gives the light in a plane, however far defocus has spread it.
        whole = 2 * np.pi * np.sum(np.abs(pupils) ** 2 / (sin * cos)) / (k * n) ** 2 * count / rim
        return np.reshape(light, (len(radii), len(foci), 2)).sum(-1) / whole

    def focus(self, wavelength: float) -> float:
        """Where the point looks brightest, which a step in index moves away from its depth."""
        if self.immersion_index == self.sample_index:
            return self.depth
        paraxial = self.depth * self.immersion_index / self.sample_index
        margin = 0.6 * paraxial + 2 * self.axial_width(wavelength)
        foci = np.linspace(paraxial - margin, paraxial + margin, 1024)
        on_axis = self.intensity(wavelength, np.zeros(1), foci)[0]
        return float(np.average(foci, weights=(on_axis - on_axis.max() / 2).clip(0)))


def through_pinhole(light: np.ndarray, radii: np.ndarray, pinhole: float) -> np.ndarray:
    """How much of `light` passes a hole of radius `pinhole` that is centred at each radius."""
    # The area that the hole shares with a disc is two circular segments. Its differences from
    # disc to disc are the areas that it shares with the rings of light.
    offset, disc = radii[:, None] + 1e-9, radii + radii[1] / 2
    shared = _segment(disc, pinhole, offset) + _segment(pinhole, disc, offset)
    return np.diff(shared, prepend=0) @ light


def _segment(radius: ArrayLike, other: ArrayLike, apart: np.ndarray) -> np.ndarray:
    """The area of a circle beyond the chord where it meets another."""
    area = np.square(radius)
    angle = np.arccos(((apart**2 + area - np.square(other)) / (2 * apart * radius)).clip(-1, 1))
    return area * (angle - np.sin(2 * angle) / 2)


def on_pixels(
    light: np.ndarray, radii: np.ndarray, pixel: Sequence[float], halves: Sequence[int]
) -> np.ndarray:
    """`light` (radii, planes) integrated over each pixel, as (planes, Y, X) around the axis."""
    step, sides = radii[1], [half + 1 for half in halves]
    fine = [max(math.ceil(size / (2 * step)), 4) for size in pixel]  # samples across a pixel
    # One quadrant is enough, by symmetry. Samples beyond the last radius would add nothing.
    rows, columns = (
        np.flatnonzero((np.arange(side * count) + 0.5) / count - 0.5 < radii[-1] / size)
        for side, count, size in zip(sides, fine, pixel, strict=True)
    )
    y, x = ((rows + 0.5) / fine[0] - 0.5) * pixel[0], ((columns + 0.5) / fine[1] - 0.5) * pixel[1]
    at = np.hypot.outer(y, x).ravel() / step
    owner = np.add.outer(rows // fine[0] * sides[1], columns // fine[1]).ravel()
    inside = at < len(radii) - 1
    owner, (fraction, below) = owner[inside], np.modf(at[inside])
    shares = sparse.coo_array(
        (np.r_[1 - fraction, fraction], (np.r_[owner, owner], np.r_[below, below + 1].astype(int))),
        (math.prod(sides), len(radii)),
    ).tocsr()
    quadrant = (shares @ light).T.reshape(-1, *sides) * (math.prod(pixel) / math.prod(fine))
    return np.pad(quadrant, [(0, 0), (halves[0], 0), (halves[1], 0)], "reflect")
