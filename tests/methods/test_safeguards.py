"""The steps around the network of `learned-prior` that keep it to the data."""

import numpy as np
import pytest
import torch
from scipy import ndimage

import photonwise as pw
from photonwise.networks.ladder import MOST_STEPS, RUNGS
from photonwise.networks.residuals import filtered_residuals, overruled
from photonwise.networks.tempering import without_cell_pattern
from photonwise.physics.blur import Blur, Grid
from photonwise.physics.measurement import Measurement
from photonwise.physics.points import refit_points

KERNEL = pw.psf.Gaussian(1.5).kernel().values
STEPS = torch.tensor(40.0)


def measured(scene):
    """A measurement of `scene`, and that scene on its grid."""
    grid = Grid.around(scene.shape, [KERNEL])
    blur = Blur.of([KERNEL], grid.shape, torch.device("cpu"))
    truth = grid.mirror(torch.tensor(scene, dtype=torch.float32)[None, None])
    mean = grid.crop(blur.forward(truth)).clamp(min=0)
    counts = torch.poisson(mean, torch.Generator().manual_seed(0))
    return Measurement.of(counts, None, blur, [pw.Noise()], [float(mean.mean())], grid), truth


def bands():
    return np.tile(2000 + 1000 * np.sin(np.arange(128) / 1.5), (128, 1))


def test_the_filtered_residuals_of_the_truth_have_unit_variance():
    data, truth = measured(np.full((256, 256), 50.0))
    residuals = filtered_residuals(data, truth, truth.sqrt(), STEPS)
    np.testing.assert_allclose(residuals.var((0, 2, 3)), 1, rtol=0.06)


def test_an_estimate_that_explains_the_data_is_not_overruled():
    data, truth = measured(bands())
    rungs = [data.counts] * RUNGS
    assert torch.equal(overruled(truth, data, rungs, STEPS, 1), truth)


def test_an_estimate_is_overruled_only_where_it_lost_real_detail():
    data, truth = measured(bands())
    estimate, rung = truth.clone(), truth + 3
    estimate[..., :48, :] = 2000
    error = (overruled(estimate, data, [rung] * RUNGS, STEPS, 1) - truth).abs()
    assert error[..., 8:40, :].mean() < 10
    assert error[..., 88:112, :].max() == 0


def test_the_cells_pattern_is_removed_and_a_point_is_not():
    volume = torch.zeros(1, 1, 24, 12, 40)
    volume[..., :20] = 100 + 20 * (torch.arange(24) % 2)[:, None, None]
    volume[..., 12, 6, 32] = 500
    result = without_cell_pattern(volume)[0, 0]
    np.testing.assert_allclose(result[4:20, :, :12], 110, rtol=1e-5)
    assert result[12, 6, 32] == 500


def test_refitting_corrects_a_point_and_leaves_a_smooth_region():
    scene = np.full((64, 128), 0.01)
    scene[32, 24], scene[:, 80:] = 20_000, 100
    data, truth = measured(scene)
    before, after = (data.grid.crop(x)[0, 0] for x in (truth, refit_points(0.7 * truth, data)))
    assert after[32, 24] == pytest.approx(20_000, rel=0.03)
    np.testing.assert_allclose(after[:, 90:], 0.7 * before[:, 90:], rtol=1e-5)


@pytest.mark.parametrize(("sigma", "longer"), [(1.3, True), (1.6, False)])
def test_a_bright_stack_gets_a_longer_ladder_only_if_its_psf_is_exact(sigma, longer):
    noise = np.random.default_rng(0).normal(size=(20, 48, 48))
    scene = ndimage.gaussian_filter(noise, 1.2) > 0.05
    shot = pw.simulate(scene * 1.0, pw.psf.Gaussian((1.8, 1.3, 1.3)), peak=200_000)
    result = pw.restore(shot.image, pw.psf.Gaussian((1.8, sigma, sigma)), noise=pw.Noise())
    assert (result.recipe.method.iterations > MOST_STEPS[3]) == longer
