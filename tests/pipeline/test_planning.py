import dask.array as da
import numpy as np
import pytest
import torch
from skimage import data

import photonwise as pw
from photonwise.pipeline.plan import planning
from photonwise.progress import finish

PSF = pw.psf.Gaussian(1.3)
COLOUR = pw.simulate(data.astronaut()[:128:2, 160:288:2], PSF, peak=60).image


@pytest.mark.parametrize("method", pw.methods.METHODS)
def test_a_recipe_leaves_nothing_open_and_gives_the_same_pixels(method):
    result = pw.restore(COLOUR, PSF, method=method)
    assert "'auto'" not in repr(result.recipe)
    np.testing.assert_array_equal(pw.restore(COLOUR, recipe=result.recipe).image, result.image)
    np.testing.assert_array_equal(pw.restore(COLOUR, PSF, method=method).image, result.image)


@pytest.mark.parametrize("method", pw.methods.METHODS)
def test_the_order_of_the_axes_does_not_matter(method):
    stack = np.random.default_rng(0).poisson(np.linspace(5, 50, 20), (2, 2, 6, 18, 20))
    options = {"method": method, "noise": pw.Noise(), "psf": pw.psf.Gaussian((1, 1, 1))}
    expected = pw.restore(stack, axes="TCZYX", **options).image
    shuffled = pw.restore(stack.transpose(4, 2, 0, 3, 1), axes="XZTYC", **options).image
    np.testing.assert_allclose(shuffled, expected.transpose(4, 2, 0, 3, 1), atol=1e-3)


def test_channels_are_restored_apart_each_with_its_own_psf_and_noise():
    psfs, noises = [pw.psf.Gaussian(s) for s in (1, 1.3, 2)], [pw.Noise(gain=g) for g in (1, 2, 1)]
    together = pw.restore(torch.from_numpy(COLOUR), psfs, noise=noises).image
    alone = pw.restore(COLOUR[..., 1], psfs[1], noise=noises[1]).image
    np.testing.assert_array_equal(together[..., 1], alone)


def test_planning_reads_a_bounded_part_of_a_lazy_image():
    read = []

    def chunk(block):
        read.append(block.size)
        return np.random.default_rng(len(read)).poisson(30, block.shape).astype(block.dtype)

    image = da.zeros((50, 8192, 8192), chunks=(1, 512, 512), dtype="u2").map_blocks(chunk)
    plan = finish(planning(image, PSF, method="rl"))
    assert sum(read) < 2**23 and plan.recipe.level == pytest.approx(
        30 / plan.recipe.noise.gain, 0.8
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "wiener"}, "choose from ls, wls"),
        ({"psf": [PSF, PSF]}, "2 channels but the image has 3"),
        ({"mask": np.ones((5, 5))}, "mask's shape"),
        ({"device": "tpu"}, "no device 'tpu'"),
        ({"image": "photo.tif"}, "photonwise.read"),
        ({"image": np.zeros(9)}, "rows and columns"),
        ({"image": COLOUR * 1e15, "noise": pw.Noise()}, "larger gain"),
    ],
)
def test_bad_arguments_say_what_to_change(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.restore(**{"image": COLOUR, "psf": PSF, **options})


def left_out(image, psf, **settings):
    recipe = pw.Recipe(method=pw.methods.RichardsonLucy(iterations=1), **settings)
    return np.argwhere(pw.restore(image, psf, recipe=recipe).weights == 0).tolist()


def test_a_spike_is_hot_only_where_the_psf_rules_out_light():
    image = np.random.default_rng(0).poisson(10, (64, 64))
    image[20, 30] = 500
    assert left_out(image, PSF) == [[20, 30]]
    assert left_out(image, PSF, hot_pixels=False) == []
    assert left_out(image, pw.psf.Gaussian(0.4)) == left_out(image, None) == []


def test_a_spike_in_every_plane_is_hot_whatever_the_psf():
    stack = np.random.default_rng(0).poisson(10, (10, 32, 32))
    stack[:, 5, 6], stack[3, 20, 20] = 500, 500
    assert left_out(stack, pw.psf.Gaussian((1, 0.4, 0.4))) == [[z, 5, 6] for z in range(10)]


def test_real_points_and_overdispersed_noise_are_not_hot():
    scene = np.zeros((256, 256))
    scene[8::16, 8::16] = np.geomspace(1e-3, 1, 16)
    for noise in (pw.Noise(), pw.Noise(r=2)):
        shot = pw.simulate(scene + 1e-4, pw.psf.Gaussian(0.8), peak=1e5, noise=noise)
        assert left_out(shot.image, shot.psf, noise=noise) == []


def test_real_bright_voxels_are_kept_and_real_saturation_is_found(shared):
    stack = pw.read(shared / "stacks" / "nucleus_confocal_widefield" / "data.tif").data[:, 0]
    psf = pw.psf.Gaussian((0.7, 0.4, 0.4))
    assert left_out(stack, psf, saturation=np.inf) == []
    for file in (shared / "fluorescence" / "bbbc022").glob("*.tif"):
        image = pw.read(file).data
        if np.count_nonzero(image == 4095) > 10:
            assert left_out(image, None) == np.argwhere(image == 4095).tolist()
