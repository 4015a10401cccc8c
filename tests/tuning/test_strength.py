import numpy as np
import pytest
from skimage import data, metrics

import photonwise as pw
from photonwise.tuning.metrics import scores

NOISES = [pw.Noise(), pw.Noise(r=3), pw.Noise(gain=2, offset=100, read_noise=3)]


@pytest.mark.parametrize("method", pw.methods.METHODS)
def test_the_automatic_strength_is_nearly_the_best(method):
    losses = []
    for noise in NOISES:
        shot = pw.simulate(data.camera()[60:220, 170:330], pw.psf.Gaussian(1.3), noise=noise)
        recipe = pw.restore(shot.image, shot.psf, method=method, noise=noise).recipe
        methods = [recipe.method.replace(strength=s) for s in (1, 0.5, 0.7, 1.4, 2)]
        images = [pw.restore(shot.image, recipe=recipe, method=m).image for m in methods]
        psnrs = [scores(image, shot.truth).psnr for image in images]
        losses.append(max(psnrs) - psnrs[0])
    assert np.mean(losses) < 0.2


def test_rl_does_not_chase_what_a_wrong_psf_cannot_explain():
    shot = pw.simulate(data.camera()[60:220, 170:330], pw.psf.Gaussian(1.5), peak=50_000)
    result = pw.restore(shot.image, pw.psf.Gaussian(2.5), method="rl", noise=pw.Noise())
    assert result.recipe.method.iterations < 150  # the score itself goes on falling to 300


def test_scores_follow_their_definitions():
    truth = data.camera()[:64, :64].astype(float)
    guess, span = truth + np.random.default_rng(0).normal(0, 2, truth.shape), np.ptp(truth)
    ours = scores(guess, truth)
    assert ours.psnr == pytest.approx(
        metrics.peak_signal_noise_ratio(truth, guess, data_range=span)
    )
    assert ours.rmse_percent == pytest.approx(100 * metrics.normalized_root_mse(truth, guess))
    ssim = metrics.structural_similarity(truth, guess, data_range=span)
    assert ours.ssim == pytest.approx(ssim, abs=1e-3)
