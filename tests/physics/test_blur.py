import numpy as np
import pytest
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


def test_a_volumes_borders_share_its_haze_and_the_field_still_never_wraps():
    kernel, image = np.full((61, 3, 3), 1 / 549), np.random.default_rng(0).random((30, 4, 4))
    grid = Grid.around(image.shape, [kernel])
    blurred = Blur.of([kernel], grid.shape, CPU).forward(
        grid.embed(torch.tensor(image[None, None]))
    )
    assert grid.shape[0] == 60
    expected = signal.convolve(image, kernel, "same")
    np.testing.assert_allclose(grid.crop(blurred)[0, 0], expected, atol=1e-6)


@given(geometries)
def test_adjoint(geometry):
    rng, _, _, grid, blur = problem(geometry)
    x, y = torch.from_numpy(rng.random((2, 1, 1, *grid.shape)))
    assert torch.isclose((blur.forward(x) * y).sum(), (x * blur.adjoint(y)).sum(), rtol=1e-6)


@given(st.sampled_from([5, 40, 130]), st.integers(0, 16), st.integers(1, 16))
def test_a_separable_blur_is_the_same_without_ffts(side, tall, wide):
    rng = np.random.default_rng(0)
    kernel = np.outer(rng.random(2 * tall + 1), rng.random(2 * wide + 1))
    direct = Blur.of([kernel / kernel.sum()] * 2, (side, side + 3), CPU)
    by_ffts, x = Blur(direct.transfer), torch.from_numpy(rng.random((2, 2, side, side + 3)))
    assert direct.factors
    torch.testing.assert_close(direct.forward(x), by_ffts.forward(x), atol=1e-6, rtol=0)
    torch.testing.assert_close(direct.adjoint(x), by_ffts.adjoint(x), atol=1e-6, rtol=0)


@pytest.mark.parametrize("kernel", [np.outer([1, 2, 5], [3, 1, 0]), np.triu(np.ones((3, 3)))])
def test_the_blurs_gradient(kernel):
    blur = Blur.of([kernel / kernel.sum()], (5, 6), CPU)
    x = torch.rand(1, 1, 5, 6, dtype=torch.float64, requires_grad=True)
    assert all(torch.autograd.gradcheck(way, x) for way in (blur.forward, blur.adjoint))


@given(st.sampled_from([1, 2, 33, 96, 97, 300]), st.sampled_from([1, 7, 200]), st.integers(0, 9))
def test_short_filters_match_scipy(rows, columns, radius):
    rng = np.random.default_rng(0)
    image, taps = rng.random((2, rows, columns)), rng.random(2 * radius + 1)
    expected = ndimage.correlate1d(ndimage.correlate1d(image, taps, 1), taps, 2)
    np.testing.assert_allclose(correlate(torch.from_numpy(image), taps, (1, 2)), expected)


def test_a_prime_side_gets_a_fast_grid_with_an_even_last_axis():
    assert Grid.around((1009, 127), [np.full((9, 9), 1 / 81)]).shape == (1024, 144)
