import numpy as np
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st

from photonwise.priors.differences import differences, differences_adjoint, variation_slope
from photonwise.priors.shrinkage import lp_threshold, soft_threshold
from photonwise.priors.wavelets import analyse, coarse_band, shrink_wavelets, synthesise

wavelets = st.sampled_from(["haar", "db2", "db4", "sym4"])
even_shapes = st.lists(st.sampled_from([2, 6, 32]), min_size=1, max_size=2).flatmap(
    lambda sides: st.sampled_from([4, 50, 202]).flatmap(lambda n: st.permutations([*sides, n]))
)


def random(*shape):
    return torch.from_numpy(np.random.default_rng(0).normal(size=(1, 1, *shape)))


@given(even_shapes, wavelets)
def test_wavelets_are_orthonormal_even_on_sides_shorter_than_the_filter(shape, wavelet):
    x = random(*shape)
    coefficients = analyse(x, wavelet)
    assert torch.isclose(coefficients.norm(), x.norm(), rtol=1e-6)
    torch.testing.assert_close(synthesise(coefficients, wavelet), x, atol=1e-5, rtol=0)


@given(even_shapes, wavelets)
def test_wavelets_match_pywavelets(shape, wavelet):
    x = random(*shape)
    bands = pywt.dwtn(x[0, 0].numpy(), wavelet, "periodization")
    ours = analyse(x, wavelet)[0, 0].numpy()
    for name, expected in bands.items():
        band = tuple(slice("ad".index(letter), None, 2) for letter in name)
        np.testing.assert_allclose(ours[band], expected, atol=1e-5)


def test_wavelet_shrinkage_has_the_right_gradients():
    def shrink(x, threshold):
        return shrink_wavelets(x, threshold, [1, 0.5], "db2", soft_threshold)

    threshold = torch.tensor(0.3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(shrink, (random(8, 4).requires_grad_(), threshold))


def test_shrinkage_leaves_the_coarsest_band():
    x = random(16, 16)
    before, after = (
        analyse(image, "db4")[coarse_band(x)]
        for image in (x, shrink_wavelets(x, torch.tensor(99.0), [1], "db4", soft_threshold))
    )
    torch.testing.assert_close(after, before, atol=1e-5, rtol=0)


@given(st.floats(0.05, 1), st.floats(0.01, 3))
def test_lp_threshold_is_the_minimiser(p, weight):
    x = torch.linspace(-8, 8, 41, dtype=torch.float64)
    tried = torch.arange(-8000, 8001, dtype=torch.float64)[:, None] / 1000

    def cost(z):
        return (z - x) ** 2 / 2 + weight * z.abs() ** p

    ours = lp_threshold(x, torch.tensor(weight, dtype=torch.float64), p)
    assert (cost(ours) <= cost(tried).min(0).values + 1e-7).all()


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("shape", [(7, 9), (4, 5, 6)])
def test_differences_and_the_slope_of_the_variation(order, shape):
    x = random(*shape)
    parts = differences(x, order)
    assert torch.isclose(
        (x * differences_adjoint(parts, order)).sum(), (torch.stack(parts) ** 2).sum()
    )
    weight, knee = x.abs() + 1, torch.tensor(0.1, dtype=torch.float64)
    point = x.clone().requires_grad_()
    (weight * (sum(d**2 for d in differences(point, order)) + knee**2).sqrt()).sum().backward()
    torch.testing.assert_close(variation_slope(x, weight, knee, order)[0], point.grad)
