"""Each published algorithm against a plain implementation or its optimality condition."""

import numpy as np
import pytest
import pywt
import torch
from scipy import ndimage, optimize

import photonwise as pw
from photonwise.methods import LeastSquares, NegativeBinomialLp, RichardsonLucy
from photonwise.physics.blur import Blur, Grid
from photonwise.physics.measurement import Measurement

KERNEL = np.outer([1, 4, 2], [2, 5, 1]) / 56
LEVEL = 30.0


def periodic(counts, noise):
    """A measurement with no margin, so that the blur is plainly circular."""
    grid = Grid(counts.shape, tuple(map(slice, (0, 0), counts.shape)))
    blur = Blur.of([KERNEL], grid.shape, torch.device("cpu"))
    return Measurement.of(torch.from_numpy(counts)[None, None], None, blur, [noise], [LEVEL], grid)


def blurred(x):
    return ndimage.convolve(x, KERNEL, mode="wrap")


def adjoint(x):
    return ndimage.correlate(x, KERNEL, mode="wrap")


def last(method, data):
    return list(method.estimates(data))[-1][0, 0].numpy()


@pytest.fixture
def counts(camera):
    return np.random.default_rng(0).poisson(blurred(camera[:64, :64] / 6 + 10)).astype(float)


@pytest.mark.parametrize("name", ["ls", "wls"])
def test_singh_is_ten_steps_of_forward_backward_splitting(name, counts):
    lam, gamma = 0.5, 0.9
    weights, step, penalty = np.ones_like(counts), gamma, lam * LEVEL**0.5
    settings = {}
    if name == "wls":
        settings = {"floor": 2}
        weights, step, penalty = 1 / counts.clip(2), gamma * 2, penalty / LEVEL
    x = counts
    for _ in range(10):
        moved = x - step * adjoint(weights * (blurred(x) - counts))
        coarse, *details = pywt.wavedec2(moved, "sym4", "periodization", 3)
        shrunk = [
            tuple(pywt.threshold(band, step * penalty * np.exp(-0.7 * level)) for band in bands)
            for level, bands in zip((2, 1, 0), details, strict=True)
        ]
        x = pywt.waverec2([coarse, *shrunk], "sym4", "periodization")
    method = pw.methods.METHODS[name].paper(lam=lam, gamma=gamma, **settings)
    np.testing.assert_allclose(last(method, periodic(counts, pw.Noise())), x, atol=2e-3)


@pytest.mark.parametrize("r", [5, np.inf])
def test_lu_and_marcia_reaches_the_minimum_of_its_objective(r, counts):
    counts, tau = counts[:12, :12].copy(), 0.01

    def objective(x):
        m = blurred(x.reshape(counts.shape))
        cost = m if np.isinf(r) else (r + counts) * np.log(r + m)
        slope = adjoint((m - counts) / (m + m**2 / r)) + tau
        return np.sum(cost - counts * np.log(m)) + tau * x.sum(), slope.ravel()

    bounds = [(1e-6, None)] * counts.size
    best = optimize.minimize(objective, counts.ravel(), jac=True, bounds=bounds, tol=1e-12)
    method = NegativeBinomialLp.paper(p=1, tau=tau, basis="identity", iterations=400)
    ours = last(method, periodic(counts, pw.Noise(r=r)))
    assert objective(ours.ravel())[0] == pytest.approx(best.fun, abs=0.01)


def test_plain_richardson_lucy_is_the_textbook_iteration(counts):
    x = ndimage.gaussian_filter(counts, 3, truncate=3)
    for _ in range(20):
        x = x * adjoint(counts / blurred(x))
    method = RichardsonLucy(iterations=20, momentum=False)
    np.testing.assert_allclose(last(method, periodic(counts, pw.Noise())), x, rtol=1e-4)


def test_thirty_steps_with_momentum_fit_as_well_as_a_hundred_without(camera):
    shot = pw.simulate(camera, pw.psf.Gaussian(2), peak=5000)
    methods = RichardsonLucy(iterations=30), RichardsonLucy(iterations=100, momentum=False)
    fast, plain = (pw.restore(shot.image, shot.psf, method=m, noise=shot.noise) for m in methods)
    assert fast.misfit <= plain.misfit


def test_weight_maps_are_what_the_methods_say(camera):
    shot = pw.simulate(camera + 80, pw.psf.Gaussian(1.3), peak=200, noise=pw.Noise(r=9))

    def restored(method):
        return pw.restore(shot.image, shot.psf, method=method, noise=shot.noise)

    assert (restored(LeastSquares()).weights == 1).all()
    reciprocal = restored(pw.methods.WeightedLeastSquares.paper()).weights
    np.testing.assert_allclose(reciprocal, 1 / shot.image.clip(1), rtol=1e-5)
    for name, r in (("nb-lp", 9), ("tv", 9), ("learned-prior", 9), ("rl", np.inf)):
        result, inner = restored(name), (slice(8, -8),) * 2
        mean = ndimage.convolve(result.image, shot.psf.kernel().values)
        residual = (shot.image - mean) / np.sqrt(mean + mean**2 / 9)
        np.testing.assert_allclose(
            1 / result.weights[inner], (mean + mean**2 / r)[inner], rtol=1e-3
        )
        np.testing.assert_allclose(result.residual[inner], residual[inner], atol=1e-3)
