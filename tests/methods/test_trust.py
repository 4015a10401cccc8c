"""What a scientist must be able to rely on in `learned-prior`."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import photonwise as pw

PSF = pw.psf.Gaussian(1.5)


def restore(shot, psf=None, method="learned-prior"):
    return pw.restore(shot.image, shot.psf if psf is None else psf, method=method)


@pytest.mark.parametrize("background", [0, 2])
def test_the_brightness_of_isolated_spots_is_linear(background):
    totals, pitch = np.geomspace(200, 20_000, 5), 24
    scene = np.full((12 * pitch, 5 * pitch), float(background))
    scene[pitch // 2 :: pitch, pitch // 2 :: pitch] += totals
    restored = restore(pw.simulate(scene, PSF, peak=scene.max())).image - background
    apertures = restored.reshape(12, pitch, 5, pitch)[:, 7:18, :, 7:18].sum((1, 3))
    np.testing.assert_allclose(apertures.mean(0), totals, rtol=0.05)


@pytest.mark.parametrize("photons", [1, 30, 3000])
@pytest.mark.parametrize("shape", [(192, 192), (16, 64, 64)])
def test_a_flat_field_comes_out_flat(photons, shape):
    shot = pw.simulate(np.ones(shape), pw.psf.Gaussian((1.5,) * len(shape)), peak=photons)
    error = (restore(shot).image - photons) / photons**0.5
    assert error.std() < 0.1 and np.abs(error).max() < 1


def text():
    return 255 - data.page()[40:168, 120:248].astype(float)


def grating():
    y, x = np.mgrid[:128, :128]
    return 1 + np.sin((x + y / 3) ** 2 / 330)


def stars():
    rng, scene = np.random.default_rng(0), np.full((128, 128), 0.002)
    scene[tuple(rng.integers(128, size=(2, 150)))] = rng.pareto(2, 150).clip(0.1, 3)
    return ndimage.gaussian_filter(scene, 0.5)


def comet():
    y, x = np.mgrid[-10:11, -10:11]
    return np.exp(-(x**2 + y**2) / 3) + 0.15 * np.exp(-((x - 3) ** 2 + (y - 2) ** 2) / 14)


@pytest.mark.parametrize("scene", [text, grating, stars])
@pytest.mark.parametrize(
    ("psf", "statistic", "photons"),
    [
        (PSF, np.mean, 0.05),
        (PSF, np.mean, 5),
        (PSF, np.max, 2000),
        (PSF, np.max, 50_000),
        (pw.psf.Motion(length=9, angle=30), np.max, 300),
        (comet(), np.max, 300),
    ],
)
def test_it_is_no_worse_than_rl_on_unfamiliar_scenes(scene, psf, statistic, photons, psnr):
    clean = scene()
    shot = pw.simulate(clean, psf, peak=photons * clean.max() / statistic(clean))
    ours, classical = (psnr(shot, restore(shot, method=m).image) for m in ("learned-prior", "rl"))
    assert ours > classical - 0.05


WIDEFIELD = pw.psf.Optics(na=1.2, emission=520, pixel_size=0.1, z_step=0.3)
CONFOCAL = pw.psf.Gaussian((1.8, 1.3, 1.3))
KNOWN_FAILURE = pytest.mark.xfail(strict=True, reason="listed in docs/learned-prior.md")


def beads():
    rng, scene = np.random.default_rng(0), np.zeros((24, 64, 64))
    scene[tuple(rng.integers((6, 8, 8), (18, 56, 56), (30, 3)).T)] = rng.uniform(0.2, 1, 30)
    return ndimage.gaussian_filter(scene, 0.6)


def extruded_text():
    return text()[:64, :64] * (np.abs(np.arange(24) - 12) < 4)[:, None, None]


def chirp():
    z, y, x = np.mgrid[:24, :64, :64]
    return 1 + np.sin((x + y / 3 + z) ** 2 / 220)


WORSE_THAN_RL = [
    (beads, WIDEFIELD, 5e4),
    (extruded_text, CONFOCAL, 5e4),
    (extruded_text, WIDEFIELD, 0.05),
    (chirp, WIDEFIELD, 0.05),
]


@pytest.mark.parametrize("scene", [beads, extruded_text, chirp])
@pytest.mark.parametrize("psf", [WIDEFIELD, CONFOCAL], ids=["widefield", "confocal"])
@pytest.mark.parametrize(("statistic", "photons"), [(np.mean, 0.05), (np.max, 300), (np.max, 5e4)])
def test_it_is_no_worse_than_rl_on_unfamiliar_stacks(scene, psf, statistic, photons, psnr, request):
    if (scene, psf, photons) in WORSE_THAN_RL:
        request.applymarker(KNOWN_FAILURE)
    clean = scene()
    shot = pw.simulate(clean, psf, peak=photons * clean.max() / statistic(clean), axes="ZYX")
    ours, classical = (psnr(shot, restore(shot, method=m).image) for m in ("learned-prior", "rl"))
    assert ours > classical - 0.05


@pytest.mark.parametrize("scene", [beads, extruded_text, chirp])
@pytest.mark.parametrize("psf", [WIDEFIELD, CONFOCAL], ids=["widefield", "confocal"])
def test_a_stack_keeps_the_signal_of_its_specimen(scene, psf, request):
    if (scene, psf) == (chirp, WIDEFIELD):
        request.applymarker(KNOWN_FAILURE)
    shot = pw.simulate(scene(), psf, peak=2000, axes="ZYX")
    assert restore(shot).image.sum() == pytest.approx(shot.truth.sum(), rel=0.02)


def test_the_verdict_notices_a_psf_twice_too_wide(camera):
    shot = pw.simulate(camera, PSF, peak=500)
    assert "explains the data" in restore(shot).verdict
    assert "does not explain" in restore(shot, pw.psf.Gaussian(3)).verdict
