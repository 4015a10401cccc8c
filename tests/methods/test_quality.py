import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage import data

import photonwise as pw

PSF = pw.psf.Gaussian(1.3)


@pytest.mark.parametrize(("peak", "gain"), [(5, 6), (60, 2), (5000, 1.5)])
def test_every_method_improves_on_its_input(method, peak, gain, camera, psnr):
    shot = pw.simulate(camera, PSF, peak=peak)
    result = pw.restore(shot.image, PSF, method=method, noise=shot.noise)
    assert psnr(shot, result.image) > psnr(shot, shot.image) + gain
    assert result.image.sum() == pytest.approx(shot.image.sum(), rel=0.02)


@pytest.mark.parametrize("name", ["ls", "wls", "learned-wls", "nb-lp"])
def test_the_papers_presets_improve_on_colour_input(name, psnr):
    shot = pw.simulate(data.astronaut()[:192:2, 128:320:2], PSF, peak=60)
    method = pw.methods.METHODS[name].paper()
    result = pw.restore(shot.image, PSF, method=method, noise=shot.noise)
    assert psnr(shot, result.image) > psnr(shot, shot.image) + (1 if name == "wls" else 2)


def test_every_method_restores_a_volume(method, psnr):
    clean = ndimage.gaussian_filter(np.random.default_rng(0).random((16, 40, 40)), 1.5)
    shot = pw.simulate(clean > 0.51, pw.psf.Gaussian((1.5, 1, 1)), peak=15)
    result = pw.restore(shot.image, shot.psf, method=method, noise=shot.noise)
    assert psnr(shot, result.image) > psnr(shot, shot.image) + 1.5


def test_every_method_denoises_without_a_psf(method, camera, psnr):
    shot = pw.simulate(ndimage.gaussian_filter(camera, 1), peak=20)
    assert psnr(shot, pw.restore(shot.image, method=method).image) > psnr(shot, shot.image) + 5


def test_more_strength_is_smoother(method, camera):
    shot = pw.simulate(camera, PSF, peak=300)
    recipe = pw.restore(shot.image, PSF, method=method, noise=shot.noise).recipe
    images = [
        pw.restore(shot.image, recipe=recipe, method=recipe.method.replace(strength=s)).image
        for s in (0.25, 1, 4)
    ]
    sharp, chosen, smooth = (np.abs(np.diff(image)).mean() for image in images)
    assert sharp > 1.02 * chosen > 1.04 * smooth


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_the_gpu_agrees_with_the_cpu(method, camera, psnr):
    shot = pw.simulate(camera, PSF, peak=60)
    cpu, gpu = (pw.restore(shot.image, PSF, method=method, device=d) for d in ("cpu", "cuda"))
    assert psnr(shot, gpu.image) == pytest.approx(psnr(shot, cpu.image), abs=0.02)
    assert np.abs(gpu.image - cpu.image).mean() < 0.1
