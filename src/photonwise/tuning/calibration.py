"""Measuring a detector's noise from an image, and saying what was found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from photonwise.errors import InputError
from photonwise.physics.noise import Noise
from photonwise.tuning.noise_blocks import Blocks
from photonwise.tuning.noise_curve import Curve, fit

Kind = Literal["poisson", "overdispersed", "correlated", "quantised", "unknown"]
LEAST_BLOCKS = 12
NOISE_SCATTER = 0.6  # texture varies more than this between equally bright blocks; noise does not
FINDINGS: dict[Kind, str] = {
    "poisson": "The noise is Poisson: {values}.",
    "overdispersed": "The noise is overdispersed, with r {noise.r:.3g}: {values}.",
    "correlated": "Neighbours' noise is correlated, at {noise.correlation:.2f}: {values}.",
    "quantised": "The image is coarsely quantised, which hides the gain; assuming {values}.",
    "unknown": "Cannot tell the noise: the image is clean, processed or tiny; assuming {values}.",
}


@dataclass(frozen=True, eq=False)
class NoiseReport:
    """The noise that was found, and the measurements behind it, in detector units."""

    noise: Noise
    kind: Kind
    means: np.ndarray = field(repr=False)
    variances: np.ndarray = field(repr=False)

    @property
    def fitted(self) -> np.ndarray:
        return self.noise.variance(self.means)

    @property
    def summary(self) -> str:
        values = f"gain {self.noise.gain:.3g}, offset {self.noise.offset:.5g}"
        if self.noise.read_noise:
            values += f", read noise {self.noise.read_noise:.3g} photons"
        return FINDINGS[self.kind].format(noise=self.noise, values=values)


def assess(
    planes: np.ndarray,
    stated: Mapping[str, float] | None = None,
    *,
    saturation: float = math.inf,
    dark: np.ndarray | None = None,
    repeats: np.ndarray | None = None,
) -> NoiseReport:
    """The noise of one channel's (..., Y, X). `stated` holds known fields of `Noise`.

    `dark` frames give the offset and the read noise. `repeats` are (frames, ..., Y, X) of one
    scene, whose differences show the noise even where the image is sharp.
    """
    stated = dict(stated or {})
    Noise(**stated)
    known = (_from_dark(dark) if dark is not None else {}) | stated
    planes = np.where(planes < saturation, planes, np.nan)
    values = planes.ravel()[:: 1 + 2 * (planes.size >> 19)]
    levels = np.unique(values[np.isfinite(values)]).astype(float)
    if len(levels) < 2:
        return _assumed("unknown", levels[0] if len(levels) else 0.0, 1.0, 0.0, stated)
    lowest = float(planes.min(initial=np.inf, where=np.isfinite(planes)))
    quantum = float(np.diff(levels).min())
    brightness = float(np.mean(values, where=np.isfinite(values), dtype=float)) - lowest
    least = (1e-4 * (levels[-1] - lowest)) ** 2  # the variance assumed of a perfectly clean image

    everywhere = Blocks.of(planes) if repeats is None else _differences(repeats, saturation)
    blocks = everywhere.only(everywhere.energy("fine") > 1e-4 * min(least, quantum**2))
    if len(blocks.means) < LEAST_BLOCKS:
        steps = np.diff(values, 2) if not len(everywhere.means) else np.zeros(1)
        steps = np.abs(steps[np.isfinite(steps)])
        variance = (1.48 * np.median(steps)) ** 2 / 6 if len(steps) else 0.0
        return _assumed("unknown", lowest, brightness, max(least, variance), stated)
    empty = np.mean((everywhere.means == lowest) & (everywhere.energy("all") < 1e-4 * least))
    darkness = lowest if empty > 0.02 else None
    reading = _read(blocks, stated.get("correlation"), signal_free=repeats is not None)
    doubtful = reading is None or (reading[1] and "correlation" not in stated)
    if doubtful and darkness is not None and _counts_photons(blocks.gains(darkness) / quantum):
        counts = Noise(**{"gain": quantum, "offset": lowest, **stated})
        return NoiseReport(counts, "poisson", np.empty(0), np.empty(0))
    if reading is None:
        # The quietest blocks bound whatever noise there is; empty ones say nothing of it.
        bounds = (
            everywhere.energy("fine")
            if darkness is None
            else everywhere.gains(darkness) * brightness
        )
        variance = float(np.quantile(bounds, 0.05))
        return _assumed("unknown", lowest, brightness, max(least, variance), stated)

    curve, correlation = reading
    hints = {}
    if np.mean(values == lowest) > 2e-4:
        hints["offset"] = lowest  # too common for the tail of read noise: it may be no photon
    steps = (levels[:64] - lowest) / quantum
    if np.allclose(steps, steps.round(), atol=0.05):
        hints["gain"] = quantum  # the values are evenly spaced: they may count photons
    parabola = fit(curve, known, hints)
    if "offset" not in known and parabola.offset < lowest and darkness is not None:
        parabola = fit(curve, known | {"offset": lowest}, hints)
    typical = float(np.median(curve.variances))
    coarse = typical < 0.5 * quantum**2 and parabola.gain < 0.7 * quantum
    # Where the read noise or r explains everything, the gain is merely small.
    gain = max(parabola.gain, 1e-3 * typical / max(brightness, math.sqrt(typical)))
    if coarse and "gain" not in stated:
        report = _assumed("quantised", lowest, brightness, typical, stated)
        return replace(report, means=curve.means, variances=curve.variances)
    found = {
        "gain": gain,
        "offset": parabola.offset,
        "read_noise": math.sqrt(parabola.dark_variance) / gain,
        "r": 1 / parabola.inverse_r if parabola.inverse_r else math.inf,
        "correlation": correlation,
    }
    noise = Noise(**found | stated)
    kind: Kind = "overdispersed" if math.isfinite(noise.r) else "poisson"
    return NoiseReport(noise, "correlated" if correlation else kind, curve.means, curve.variances)


def _read(
    blocks: Blocks, correlation: float | None, signal_free: bool
) -> tuple[Curve, float] | None:
    """The noise's variance curve and correlation; None if only the scene is to be seen."""
    flat = blocks if signal_free else blocks.flattest()
    if correlation is None:
        correlation = 0.0
        if flat.ratio("middle", "top") > 2.2 and flat.scatter("central") < NOISE_SCATTER:
            # What is left of the scene can only steepen the spectrum.
            slopes = flat.correlation("low", "middle"), flat.correlation("middle", "high")
            correlation = round(min(slopes), 2)
    if signal_free:
        chosen, band = blocks, "all"
    elif correlation:
        chosen, band = flat, "middle"
    elif flat.scatter("fine") > NOISE_SCATTER and flat.ratio("middle", "top") > 1.5:
        return None
    elif blocks.energy("high").mean() > 1.12 * blocks.energy("top").mean():
        # The scene reaches the highest frequencies.
        chosen, band = flat, "top"
    else:
        chosen, band = blocks, "fine"
    (means, variances), energies = chosen.moments(band), chosen.energy(band, correlation)
    return Curve.of(means, energies, variances - energies, chosen.around), correlation


def _counts_photons(gains: np.ndarray) -> bool:
    """Whether blocks, dimmest first, are as noisy as if each step between values were a photon.

    Small bright objects in the dark leave no flat block to measure, but their rims span decades
    of brightness, over which neither detail nor rounding keeps in proportion to the light.
    """
    thirds = np.array_split(gains, 3)[:2]
    return len(gains) >= LEAST_BLOCKS and all(0.5 < np.median(third) < 1.7 for third in thirds)


def _assumed(
    kind: Kind, lowest: float, brightness: float, variance: float, stated: Mapping[str, float]
) -> NoiseReport:
    """Photon noise that starts at the lowest value and has this variance at the mean."""
    gain = variance / brightness if variance and brightness > 0 else 1.0
    noise = Noise(**{"gain": gain, "offset": lowest, **stated})
    return NoiseReport(noise, kind, np.empty(0), np.empty(0))


def _from_dark(dark: np.ndarray) -> dict[str, float]:
    values = dark[np.isfinite(dark)].astype(float)
    if values.size < 64:
        raise InputError("The dark frames hold too few pixels; give at least 64.")
    # Hot pixels and cosmic rays are no part of the read noise.
    low, high = np.quantile(values, (0.005, 0.995))
    values = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    return {"offset": float(values.mean()), "dark_variance": float(values.var())}


def _differences(repeats: np.ndarray, saturation: float) -> Blocks:
    if len(repeats) < 2:
        raise InputError("Repeated frames must be two or more images of the same scene.")
    repeats = np.where(repeats < saturation, repeats, np.nan)
    first, second = repeats[:-1], repeats[1:]
    return replace(Blocks.of((first + second) / 2), power=Blocks.of(second - first).power / 2)
