import csv
from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from skimage.restoration import richardson_lucy

import photonwise as pw
from photonwise.methods import RichardsonLucy
from photonwise.pipeline.recipe_file import save_recipe

PSF = pw.psf.Gaussian(1.3)
STEPS = {f"{n} steps": RichardsonLucy(iterations=n) for n in (80, 1, 8)}


def exposure(shape=(96, 96), psf=PSF, peak=200, noise=None, axes=None):
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2.5)
    return pw.simulate(0.1 + (texture > 0), psf, peak=peak, noise=noise or pw.Noise(), axes=axes)


@pytest.fixture(scope="module")
def shot():
    return exposure()


def unchanged(image, psf):
    return image


@pytest.mark.parametrize("noise", [pw.Noise(), pw.Noise(gain=2, offset=100, read_noise=2, r=300)])
def test_held_out_photons_rank_as_psnr_does(noise):
    shot = exposure(noise=noise)
    judged = pw.compare(shot.image, PSF, methods=STEPS, noise=noise, reference=shot.truth)
    blind = pw.compare(shot.image, PSF, methods=STEPS, noise=noise)
    assert judged.ranking[0] == blind.ranking[0] == "8 steps"
    assert judged.columns == ["name", "PSNR (dB)", "SSIM", "RMSE (%)", "misfit", "seconds"]
    assert blind.columns == ["name", "held-out (%)", "misfit", "seconds"]


def test_the_held_out_score_is_100_for_the_noisy_image_and_0_for_the_truth():
    shot = exposure((256, 256), None)
    methods = {"noisy": unchanged, "true": lambda image, psf: shot.truth}
    entries = pw.compare(shot.image, methods=methods, noise=pw.Noise()).entries
    assert entries["noisy"].held_out == pytest.approx(100, abs=0.01)
    assert entries["true"].held_out == pytest.approx(0, abs=5)
    assert entries["true"].misfit == pytest.approx(1, abs=0.03)


def test_an_entry_is_what_restore_gives(shot):
    entry = pw.compare(shot.image, PSF, methods=["rl"]).entries["rl"]
    result = pw.restore(shot.image, PSF, method="rl")
    np.testing.assert_array_equal(entry.image, result.image)
    np.testing.assert_array_equal(entry.weights, result.weights)
    assert entry.recipe == result.recipe


def test_settings_recipes_files_and_functions_are_named(shot, tmp_path):
    wide = pw.Recipe(method=STEPS["8 steps"], psf=pw.psf.Gaussian(5))
    save_recipe(wide, tmp_path / "wide.toml")
    peer = partial(richardson_lucy, num_iter=5, clip=False)
    methods = [STEPS["8 steps"], wide, str(tmp_path / "wide.toml"), peer]
    found = pw.compare(shot.image, PSF, methods=methods, noise=pw.Noise())
    assert list(found.entries) == ["rl", "rl (2)", "wide", "richardson_lucy"]
    assert found.entries["wide"].recipe.psf == wide.psf and found.entries["wide"].misfit > 2
    assert found.ranking[0] == "rl"


def test_a_function_gets_each_frame_and_channel_with_its_kernel_and_cannot_spoil_them():
    image = np.random.default_rng(0).poisson(20, (2, 16, 18, 3)).astype(np.float32)
    psfs, original = [np.ones((n, n)) for n in (1, 3, 5)], image.copy()

    def scaled(plane, psf):
        plane *= len(psf)
        return plane

    found = pw.compare(image, psfs, methods=scaled, axes="TYXC", noise=pw.Noise())
    np.testing.assert_array_equal(found.entries["scaled"].image, original * (1, 3, 5))
    np.testing.assert_array_equal(image, original)


def test_excluded_pixels_do_not_sway_the_score(shot):
    spoilt, mask = shot.image.astype(np.float32), np.ones(shot.image.shape, bool)
    spoilt[:3, :3], spoilt[40:43, 40:43], mask[40:43, 40:43] = np.nan, 1e6, False
    found = pw.compare(spoilt, PSF, methods=STEPS, noise=pw.Noise(), mask=mask)
    assert found.ranking[0] == "8 steps" and abs(found.entries["8 steps"].held_out) < 25


def test_a_stack_is_ranked_in_3d():
    psf = pw.psf.Gaussian((1.5, 1.3, 1.3))
    shot = exposure((16, 40, 40), psf)
    assert pw.compare(shot.image, psf, methods=STEPS, noise=pw.Noise()).ranking[-1] == "1 steps"


def test_the_table_goes_to_csv_with_names_as_text(shot, tmp_path):
    methods = {"=1+1": unchanged, "a, b": STEPS["8 steps"]}
    found = pw.compare(shot.image, PSF, methods=methods, noise=pw.Noise(), reference=shot.truth)
    found.to_csv(path := tmp_path / "table.csv")
    best, worst = csv.DictReader(path.read_text().splitlines())
    assert (best["name"], worst["name"]) == ("a, b", "'=1+1")
    assert float(best["PSNR (dB)"]) == pytest.approx(found.entries["a, b"].scores.psnr, abs=0.005)
    with pytest.raises(pw.InputError, match="exists"):
        found.to_csv(path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": []}, "nothing to compare"),
        ({"methods": ["lucy"]}, "no method 'lucy'"),
        ({"methods": [lambda image, psf: image[1:]]}, "input's shape"),
        ({"methods": [lambda image, psf: image * np.nan]}, "NaN"),
        ({"reference": np.ones((9, 9))}, "reference's shape"),
    ],
)
def test_bad_input_names_the_cause(shot, options, cause):
    with pytest.raises(pw.InputError, match=cause):
        pw.compare(shot.image, PSF, noise=pw.Noise(), **options)


def test_more_than_memory_holds_is_refused_at_once():
    with pytest.raises(pw.InputError, match="smaller region"):
        pw.compare(np.broadcast_to(1, (100, 2048, 2048)), PSF)
