import numpy as np
import pytest
import torch

import photonwise as pw
from photonwise.physics.photons import sample, split

NOISES = [
    pw.Noise(),
    pw.Noise(r=3),
    pw.Noise(gain=2.2, offset=100, read_noise=1.5),
    pw.Noise(gain=0.5, offset=-7, read_noise=3, r=20),
    pw.Noise(correlation=0.6),
]


@pytest.mark.parametrize("noise", NOISES, ids=str)
@pytest.mark.parametrize("peak", [0.5, 40, 5000])
def test_simulated_mean_and_variance(noise, peak):
    shot = pw.simulate(np.ones((500, 500)), pw.psf.Airy(), peak=peak, noise=noise)
    variance = noise.gain**2 * (noise.read_noise**2 + peak + peak**2 / noise.r)
    np.testing.assert_allclose(shot.truth, noise.offset + noise.gain * peak, rtol=1e-6)
    assert shot.image.mean(dtype=float) == pytest.approx(shot.truth[0, 0], abs=variance**0.5 / 50)
    assert shot.image.var(dtype=float) == pytest.approx(variance, rel=0.03)
    neighbours = np.corrcoef(shot.image[1:].ravel(), shot.image[:-1].ravel())[0, 1]
    assert neighbours == pytest.approx(noise.correlation, abs=0.01)


def test_the_seed_decides_the_noise():
    first, again, other = (pw.simulate(np.ones((20, 20)), seed=s).image for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("psf", [pw.psf.Gaussian(3), pw.psf.Motion(), np.ones((5, 5))])
def test_simulated_light_does_not_wrap(psf):
    scene = np.zeros((64, 64))
    scene[:4, :4] = 1
    image = pw.simulate(scene, psf, peak=1e4).image
    assert image[:4, :4].min() > 0 and image[40:].max() == image[:, 40:].max() == 0


@pytest.mark.parametrize("noise", NOISES, ids=str)
def test_split_parts_are_uncorrelated_images_of_the_same_scene(noise):
    generator = torch.Generator().manual_seed(0)
    counts = sample(torch.full((500, 500), 20.0), noise, generator)
    kept, held = split(counts, noise, generator)
    variance = noise.read_noise**2 + 20 + 400 / noise.r
    torch.testing.assert_close(kept + held, counts)
    assert float(kept.mean()) == pytest.approx(16, rel=0.01)
    assert float(kept.var()) == pytest.approx(0.8 * variance, rel=0.08)
    assert abs(np.corrcoef(kept.ravel(), held.ravel())[0, 1]) < 0.015
