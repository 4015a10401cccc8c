import numpy as np
import pytest


@pytest.fixture(scope="session")
def spot():
    """Makes a Gaussian spot of height 1, by default in the middle."""

    def make(shape, sigma, centre=None):
        centre = (np.array(shape) - 1) / 2 if centre is None else centre
        offsets = (np.moveaxis(np.indices(shape), 0, -1) - centre) / sigma
        return np.exp(-0.5 * (offsets**2).sum(-1))

    return make


@pytest.fixture(scope="session")
def misplaced():
    """Measures the share of the light that differs between two centred kernels of any size."""

    def measure(first, second):
        shape = np.maximum(np.shape(first), np.shape(second))
        a, b = (
            np.pad(k / np.sum(k), [(gap // 2,) * 2 for gap in shape - np.shape(k)])
            for k in map(np.asarray, (first, second))
        )
        return np.abs(a - b).sum() / 2

    return measure
