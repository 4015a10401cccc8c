"""Weight maps made comparable between methods, whose own scales are arbitrary."""

import numpy as np

BINS = 24
MOST_PIXELS = 2**18  # that a curve is drawn from


def relative(weights: np.ndarray, axes: str) -> np.ndarray:
    """`weights` over their mean in each channel, leaving excluded pixels out of that mean."""
    others = tuple(i for i, axis in enumerate(axes) if axis != "C")
    counted = np.count_nonzero(weights, axis=others, keepdims=True)
    mean = weights.sum(others, dtype=float, keepdims=True) / np.maximum(counted, 1)
    return (weights / np.where(mean > 0, mean, 1)).astype(np.float32)


def inverse_counts(photons: np.ndarray) -> np.ndarray:
    """The textbook weights 1/y, with a floor of one photon."""
    return np.where(np.isfinite(photons), 1 / np.maximum(photons, 1), 0)


def against_intensity(weights: np.ndarray, photons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean brightness and the mean weight of pixels of like brightness, from one photon up."""
    step = weights.size // MOST_PIXELS | 1
    weights, photons = weights.flat[::step], np.maximum(photons.flat[::step], 1)
    counted = (weights > 0) & np.isfinite(photons)
    weights, photons = weights[counted], photons[counted]
    edges = np.geomspace(1, photons.max(initial=1) + 1, BINS + 1)
    pixels, light, weight = (
        np.histogram(photons, edges, weights=w)[0] for w in (None, photons, weights)
    )
    return light[pixels > 0] / pixels[pixels > 0], weight[pixels > 0] / pixels[pixels > 0]
