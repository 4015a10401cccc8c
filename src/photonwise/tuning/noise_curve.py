"""Fitting the noise model's parabola to measured variances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar, nnls

BINS = 24
# What each free value must gain in chi-squared to be preferred to its simplest explanation. The
# price of r is high because an unknown gain, or a trace of texture, looks like overdispersion.
PRICES = {"r": 25.0, "offset": 7.0, "gain": 3.0}
LEAST_OVERDISPERSION = 0.2  # r's share of the variance at the bright end
FARTHEST_OFFSET = 4.0  # below the darkest bin, in ranges of the data


@dataclass(frozen=True)
class Curve:
    """Variance against mean, in bins of blocks."""

    means: np.ndarray
    spreads: np.ndarray  # the variance of the signal inside each bin, which r acts on too
    variances: np.ndarray
    errors: np.ndarray

    @classmethod
    def of(
        cls, means: np.ndarray, energies: np.ndarray, unevenness: np.ndarray, around: np.ndarray
    ) -> Self:
        """Bin blocks, given their mean, their noise's and signal's variance, and their surround."""
        # In a faint scene, ranking blocks by their own noisy means would flatten the curve.
        faint = means.var() < np.median(energies)
        ranks = around if faint else means
        order = np.argsort(ranks, kind="stable")
        # Half the edges follow the blocks and half the brightness, since bright blocks are rare.
        by_light = np.searchsorted(ranks[order], np.linspace(ranks.min(), ranks.max(), BINS // 2))
        edges = [0]
        for edge in sorted({*np.linspace(0, len(order), BINS // 2).astype(int), *by_light}):
            if min(edge - edges[-1], len(order) - edge) >= 12:
                edges.append(edge)
        rows = []
        for members in np.split(order, edges[1:]):
            members = members[energies[members] <= 4 * np.quantile(energies[members], 0.9)]
            energy = energies[members]
            chance = max(energy.std() / energy.mean(), 0.27) / math.sqrt(len(members))
            spread = means[members].var() + max(0, unevenness[members].mean())
            error = energy.mean() * math.hypot(chance, 0.005)
            rows.append((means[members].mean(), spread, energy.mean(), error))
        centres, spreads, variances, errors = np.array(rows).T
        # In nearly empty blocks the least stray light is a large share of a tiny variance.
        return cls(centres, spreads, variances, np.hypot(errors, 0.0005 * energies.mean()))


@dataclass(frozen=True)
class Parabola:
    """`dark_variance + gain * d + inverse_r * d**2`, where d is the mean above `offset`."""

    offset: float
    dark_variance: float
    gain: float
    inverse_r: float
    chi_squared: float


def fit(curve: Curve, stated: Mapping[str, float], hints: Mapping[str, float]) -> Parabola:
    """The simplest parabola that explains `curve`, and keeps to what is `stated`.

    The simplest has no r, and the offset and gain in `hints`, which the data's values suggest.
    """
    simplest = {"r": math.inf, **hints}
    free = [name for name in simplest if name not in stated]
    options = []
    for loose in product((False, True), repeat=len(free)):
        fixed = {name: simplest[name] for name, freed in zip(free, loose, strict=True) if not freed}
        if "offset" not in stated and "dark_variance" not in stated:
            fixed["read_noise"] = 0.0  # it cannot be told from the offset
        parabola = _solve(curve, {**fixed, **stated})
        bright = curve.means[-1] - parabola.offset
        faint = parabola.inverse_r * bright**2 < LEAST_OVERDISPERSION * curve.variances[-1]
        if not (faint and "r" in free and "r" not in fixed):
            options.append((parabola, sum(PRICES[name] for name in free if name not in fixed)))
    # Real detectors stray from any parabola; the stray sets the scale of what is significant.
    scale = max(1, min(p.chi_squared for p, _ in options) / max(1, len(curve.means) - 3))
    return min(options, key=lambda option: option[0].chi_squared / scale + option[1])[0]


def _solve(curve: Curve, known: Mapping[str, float]) -> Parabola:
    if "offset" in known:
        return _solve_at(curve, known["offset"], known)
    span = np.ptp(curve.means) + math.sqrt(curve.variances.max())

    def below_darkest(root: float) -> Parabola:
        return _solve_at(curve, curve.means[0] - span * root**3, known)

    roots = np.linspace(0, FARTHEST_OFFSET ** (1 / 3), 17)
    best = int(np.argmin([below_darkest(root).chi_squared for root in roots]))
    bounds = roots[max(0, best - 1)], roots[min(len(roots) - 1, best + 1)]
    found = minimize_scalar(lambda x: below_darkest(x).chi_squared, bounds=bounds, method="bounded")
    return below_darkest(found.x)


def _solve_at(curve: Curve, offset: float, known: Mapping[str, float]) -> Parabola:
    signal = (curve.means - offset).clip(min=0)
    terms = np.stack([signal**0, signal, signal**2 + curve.spreads], 1) / curve.errors[:, None]
    target, read_noise = curve.variances / curve.errors, known.get("read_noise")
    given = np.array(
        [
            known.get("dark_variance", np.nan) if read_noise is None else 0.0,
            known.get("gain", np.nan),
            1 / known.get("r", np.nan),
        ]
    )
    free, values = np.isnan(given), np.nan_to_num(given)
    norms = np.linalg.norm(terms, axis=0) + 1e-300
    # Read noise is stated in photons, so its variance follows the gain that is being sought.
    for _ in range(12 if read_noise else 1):
        if free.any():
            rest = target - terms[:, ~free] @ values[~free]
            values[free] = nnls(terms[:, free] / norms[free], rest)[0] / norms[free]
        if read_noise:
            aim = (values[1] * read_noise) ** 2
            values[0] = (values[0] + aim) / 2 if free[1] else aim
    dark_variance, gain, inverse_r = values.tolist()
    chi_squared = float(np.sum((terms @ values - target) ** 2))
    return Parabola(float(offset), dark_variance, gain, inverse_r, chi_squared)
