"""The noise in small blocks of an image, read from their highest spatial frequencies."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from scipy.fft import dct
from scipy.linalg import toeplitz

from photonwise.physics.photons import correlation_taps

SIDE = 8
MOST_BLOCKS = 2**14
_BASIS = dct(np.eye(SIDE), norm="ortho", axis=0)
_COSINES = np.kron(_BASIS, _BASIS)
_U, _V = np.indices((SIDE, SIDE)).reshape(2, -1)
# Cosines along one axis alone pick up slopes, edges and scan lines, so no band has them.
_OBLIQUE = np.minimum(_U, _V) >= 1
BANDS = {
    "low": _OBLIQUE & (_U + _V >= 3) & (_U + _V <= 5),
    "middle": _OBLIQUE & (_U + _V >= 6) & (_U + _V <= 7),
    "high": _OBLIQUE & (_U + _V >= 8) & (_U + _V <= 10),
    "top": _U + _V >= 11,
}
BANDS["fine"] = BANDS["high"] | BANDS["top"]
BANDS["central"] = BANDS["middle"] | BANDS["high"]
BANDS["all"] = _U + _V >= 1
CORRELATIONS = np.arange(0, 0.81, 0.02).round(2).tolist()


@dataclass(frozen=True)
class Blocks:
    """Each block's pixels and the power of its cosine coefficients, as (blocks, SIDE * SIDE)."""

    pixels: np.ndarray
    power: np.ndarray
    around: np.ndarray  # the mean of the blocks to the left and right

    @cached_property
    def means(self) -> np.ndarray:
        return self.pixels.mean(1)

    @classmethod
    def of(cls, planes: np.ndarray) -> Self:
        """The blocks of (..., Y, X) that hold no NaN, thinned evenly if there are many."""
        rows, columns = (side // SIDE for side in planes.shape[-2:])
        whole = planes[..., : rows * SIDE, : columns * SIDE]
        if not whole.size:
            return cls(np.empty((0, SIDE * SIDE)), np.empty((0, SIDE * SIDE)), np.empty(0))
        tiles = whole.reshape(-1, SIDE, columns, SIDE).swapaxes(1, 2)
        count = len(tiles) * columns
        index = np.linspace(0, count - 1, min(count, MOST_BLOCKS)).astype(int)
        pixels = tiles[np.divmod(index, columns)].reshape(-1, SIDE * SIDE).astype(float)
        means = np.pad(tiles.mean((2, 3), dtype=float), ((0, 0), (1, 1)), "reflect")
        around = (means[:, :-2] + means[:, 2:]).ravel()[index] / 2
        usable = np.isfinite(pixels).all(1)
        pixels, around = pixels[usable], around[usable]
        around = np.where(np.isfinite(around), around, pixels.mean(1))
        centred = pixels - pixels.mean(1, keepdims=True)
        return cls(pixels, (centred @ _COSINES.T) ** 2 + 1e-100, around)

    def moments(self, band: str) -> tuple[np.ndarray, np.ndarray]:
        """Each block's mean and variance, with pixels weighed as `band` weighs their noise.

        Fast cosines are small at a block's edge, and barely see the light there.
        """
        weights = np.mean(_COSINES[BANDS[band]] ** 2, axis=0)
        means = self.pixels @ weights
        return means, (self.pixels - means[:, None]) ** 2 @ weights

    def energy(self, band: str, correlation: float = 0.0) -> np.ndarray:
        """Each block's pixel variance, if `band` holds only noise of this correlation."""
        return self.power[:, BANDS[band]].mean(1) / spectrum(correlation)[BANDS[band]].mean()

    def only(self, chosen: np.ndarray) -> Self:
        return type(self)(self.pixels[chosen], self.power[chosen], self.around[chosen])

    def _by_brightness(self) -> list[np.ndarray]:
        groups = int(np.clip(len(self.means) // 16, 1, 24))
        return np.array_split(np.argsort(self.means, kind="stable"), groups)

    def flattest(self) -> Self:
        """The third of the blocks with least slope and shading, at each brightness."""
        shading = self.power[:, (_U + _V >= 1) & (_U + _V <= 2)].sum(1)
        ranked = (g[np.argsort(shading[g], kind="stable")] for g in self._by_brightness())
        return self.only(np.concatenate([group[: 1 + len(group) // 3] for group in ranked]))

    def gains(self, darkness: float) -> np.ndarray:
        """The gain of photon noise that would explain each lit block's finest detail, dim first."""
        light = self.moments("top")[0] - darkness
        lit = np.argsort(light, kind="stable")[np.sum(light <= 1e-6 * light.max(initial=0)) :]
        return self.energy("top")[lit] / light[lit]

    def ratio(self, band: str, to: str) -> float:
        """The typical power of one band over that of another: 1 for white noise."""
        above, below = self.energy(band), self.energy(to)
        return float(np.sum(above / (above + below)) / np.sum(below / (above + below)))

    def scatter(self, band: str) -> float:
        """How much log energy varies between equally bright blocks. Noise gives 0.3 to 0.45."""
        logs = np.log(self.energy(band))
        return float(np.median([logs[group].std() for group in self._by_brightness()]))

    def correlation(self, band: str, to: str) -> float:
        """The correlation of noise that would give these two bands their ratio."""
        spectra = np.array([spectrum(correlation) for correlation in CORRELATIONS])
        ratios = spectra[:, BANDS[band]].mean(1) / spectra[:, BANDS[to]].mean(1)
        seen = np.exp(np.mean(np.log(self.energy(band) / self.energy(to))))
        return float(np.interp(seen, ratios, CORRELATIONS))


@lru_cache(maxsize=256)
def spectrum(correlation: float) -> np.ndarray:
    """The power that noise of unit variance gives each coefficient of a block."""
    taps = correlation_taps(correlation)
    lags = np.correlate(taps, taps, "full")[len(taps) - 1 :][:SIDE]
    along_one_axis = np.diag(_BASIS @ toeplitz(lags) @ _BASIS.T)
    return np.outer(along_one_axis, along_one_axis).ravel()
