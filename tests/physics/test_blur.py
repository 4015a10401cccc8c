import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, signal

from photonwise.physics.blur import Blur, Grid
from photonwise.physics.filters import correlate

CPU = torch.device("cpu")
geometries = st.lists(st.tuples(st.integers(1, 20), st.integers(0, 6)), min_size=2, max_size=3)


def problem(geometry):
    rng = np.random.default_rng(0)
    size, radii = zip(*geometry, strict=True)
    kernel = rng.random([2 * radius + 1 for radius in radii]) + 0.5
    kernel /= kernel.sum()
    grid = Grid.around(size, [kernel])
    return rng, size, kernel, grid, Blur.of([kernel], grid.shape, CPU)


@given(geometries)
def test_blur_is_a_convolution_that_never_wraps(geometry):
    rng, size, kernel, grid, blur = problem(geometry)
    image = rng.random(size)
    blurred = grid.crop(blur.forward(grid.embed(torch.from_numpy(image)[None, None])))
    np.testing.assert_allclose(blurred[0, 0], signal.convolve(image, kernel, "same"), atol=1e-6)


@given(geometries)
def test_adjoint(geometry):
    rng, _, _, grid, blur = problem(geometry)
    x, y = torch.from_numpy(rng.random((2, 1, 1, *grid.shape)))
    assert torch.isclose((blur.forward(x) * y).sum(), (x * blur.adjoint(y)).sum(), rtol=1e-6)


@given(st.sampled_from([1, 2, 33, 160, 161, 300]), st.sampled_from([1, 7, 200]), st.integers(0, 9))
def test_short_filters_match_scipy(rows, columns, radius):
    rng = np.random.default_rng(0)
    image, taps = rng.random((2, rows, columns)), rng.random(2 * radius + 1)
    expected = ndimage.correlate1d(ndimage.correlate1d(image, taps, 1), taps, 2)
    np.testing.assert_allclose(correlate(torch.from_numpy(image), taps, (1, 2)), expected)


def test_a_prime_side_gets_a_fast_grid():
    assert Grid.around((1009, 127), [np.full((9, 9), 1 / 81)]).shape == (1024, 135)
