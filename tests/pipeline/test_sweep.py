import math

import numpy as np
import pytest
from pydantic import ValidationError
from skimage import data

import photonwise as pw

PSF, NOISE = pw.psf.Gaussian(1.3), pw.Noise(r=20)


@pytest.fixture(scope="module")
def shot():
    return pw.simulate(data.camera()[100:164, 200:264], PSF, peak=300, noise=NOISE)


def test_strength_is_swept_around_one_automatic_choice(shot):
    found = pw.sweep(shot.image, PSF, method="rl", noise=NOISE, reference=shot.truth)
    assert found.values == (0.125, 0.25, 0.5, 1, 2, 4, 8)
    assert len({entry.recipe.method.iterations for entry in found.entries.values()}) == 1
    assert 0.5 <= found.best <= 2
    plain = pw.restore(shot.image, PSF, method="rl", noise=NOISE)
    np.testing.assert_array_equal(found.entries["strength = 1"].image, plain.image)


def test_iterations_are_whole_numbers_around_the_usual(shot):
    method = pw.methods.RichardsonLucy(iterations=4)
    found = pw.sweep(shot.image, PSF, setting="iterations", method=method, noise=NOISE)
    assert found.values == (1, 2, 4, 8, 16, 32)


def test_r_belongs_to_the_noise(shot):
    method = pw.methods.RichardsonLucy(iterations=4)
    found = pw.sweep(
        shot.image, PSF, setting="r", values=[math.inf, 20], method=method, noise=NOISE
    )
    matched, poisson = found.entries.values()
    assert (matched.recipe.noise.r, poisson.recipe.noise.r) == (20, math.inf)
    assert poisson.misfit > 3 * matched.misfit


def test_each_p_gets_its_own_tau(shot):
    options = {"method": "nb-lp", "noise": NOISE, "reference": shot.truth}
    found = pw.sweep(shot.image, PSF, setting="p", values=[0.3, 1], **options)
    sparse, convex = (entry.recipe.method for entry in found.entries.values())
    assert (sparse.p, convex.p) == (0.3, 1) and sparse.tau != convex.tau


def test_bad_sweeps_name_the_cause(shot):
    with pytest.raises(pw.InputError, match="choose from strength, iterations"):
        pw.sweep(shot.image, PSF, setting="p", method="rl")
    with pytest.raises(pw.InputError, match="at least one value"):
        pw.sweep(shot.image, PSF, values=[])
    with pytest.raises(ValidationError, match="strength"):
        pw.sweep(shot.image, PSF, values=[1, -1])
