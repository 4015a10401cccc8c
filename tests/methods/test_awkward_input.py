"""Values, shapes and borders that break deconvolution, for every method."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import photonwise as pw

PSF = pw.psf.Gaussian(1.3)
COUNTS = pw.Noise()


@settings(max_examples=60)
@given(
    method=st.sampled_from(list(pw.methods.METHODS)),
    plane=st.tuples(*[st.sampled_from([1, 2, 7, 24, 37])] * 2),
    leading=st.sampled_from(["", "C", "T", "Z", "CZ"]),
    dtype=st.sampled_from(["u1", ">u2", "i4", "f2", "f4", "f8", "?"]),
    mean=st.sampled_from([0.05, 3, 100]),
    blur=st.sampled_from(["none", "plane", "large", "volume"]),
    noise=st.sampled_from([None, COUNTS, pw.Noise(r=2, read_noise=1, offset=1)]),
)
def test_any_image_gives_finite_maps_of_its_shape(method, plane, leading, dtype, mean, blur, noise):
    shape = (*({"C": 2, "T": 2, "Z": 3}[axis] for axis in leading), *plane)
    image = np.random.default_rng(0).poisson(mean, shape).astype(dtype)
    psf = {"none": None, "plane": PSF, "large": pw.psf.Gaussian(6)}.get(blur, np.ones((3, 3, 3)))
    options = {"method": method, "noise": noise, "axes": leading + "YX"}
    if blur == "volume" and "Z" not in leading:
        with pytest.raises(pw.InputError, match="3-D"):
            pw.restore(image, psf, **options)
        return
    result = pw.restore(image, psf, **options)
    for values in (result.image, result.weights, result.residual):
        assert values.shape == shape and values.dtype == np.float32 and np.isfinite(values).all()


@pytest.mark.parametrize("shape", [(1, 1009), (127, 7)])
def test_prime_sides(method, shape):
    image = np.random.default_rng(0).poisson(20, shape)
    assert pw.restore(image, PSF, method=method).image.mean() == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize("noise", [None, COUNTS])
@pytest.mark.parametrize("value", [0, 1000])
def test_a_constant_image_comes_back(method, value, noise):
    result = pw.restore(np.full((40, 50), value, np.uint16), PSF, method=method, noise=noise)
    np.testing.assert_allclose(result.image, value, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("peak", [0.3, 300])
def test_exact_zeros_stay_dark_and_nothing_rings_below(method, peak):
    scene = np.zeros((96, 96))
    scene[28:68, 28:68] = 1
    image = pw.simulate(scene, PSF, peak=peak).image
    restored = pw.restore(image, PSF, method=method).image
    assert restored.min() >= 0 and restored[:12].mean() < 0.03 * peak
    assert restored.sum() == pytest.approx(image.sum(), rel=0.01)


@pytest.mark.parametrize("stated", [True, False])
def test_a_dark_region_that_straddles_zero_keeps_its_mean(method, stated):
    scene = np.zeros((128, 128))
    scene[:, 80:] = np.linspace(0, 1, 48)
    shot = pw.simulate(scene, PSF, peak=60, noise=pw.Noise(read_noise=2))
    restored = pw.restore(shot.image, PSF, method=method, noise=shot.noise if stated else None)
    assert abs(restored.image[:, :60].mean()) < 0.1


def test_the_same_counts_in_any_type_and_scale_give_the_same_result(method, camera):
    counts = pw.simulate(camera, PSF, peak=100).image
    expected = pw.restore(counts.astype(np.uint8), PSF, method=method).image
    for image, scale, shift in [
        (counts.astype(">u2"), 1, 0),
        (counts / 255, 1 / 255, 0),
        ((counts + 32768).astype(np.uint16), 1, 32768),
    ]:
        restored = pw.restore(image, PSF, method=method).image
        # Rounding can tip a coefficient over lp's threshold, where the prox jumps.
        difference = np.abs((restored - shift) / scale - expected)
        assert difference.mean() < 0.02 and difference.max() < 1


@pytest.mark.parametrize(("axis", "factors"), [("C", [1, 100]), ("T", [100, 60, 30, 10])])
def test_unequal_channels_and_bleaching_frames_keep_their_signal(method, axis, factors, camera):
    clean = np.multiply.outer(factors, camera[:64, :64])
    shot = pw.simulate(clean, PSF, peak=500, axes=axis + "YX")
    restored = pw.restore(shot.image, PSF, method=method, axes=shot.axes).image
    np.testing.assert_allclose(restored.sum((1, 2)), shot.image.sum((1, 2)), rtol=0.02)


def test_excluded_pixels_weigh_nothing_and_do_not_spread(method, camera):
    shot = pw.simulate(camera, PSF, peak=200)
    clean = pw.restore(shot.image, PSF, method=method, noise=COUNTS)
    spoilt, mask = shot.image.copy(), np.ones(camera.shape, bool)
    spoilt[10, 10], spoilt[30, 60], spoilt[70, 20], spoilt[0, 0] = np.nan, np.inf, 3000, 3000
    spoilt[50:52, 50:52], mask[50:52, 50:52] = 1e6, False
    result = pw.restore(spoilt, recipe=clean.recipe, mask=mask)
    np.testing.assert_array_equal(result.weights == 0, spoilt != shot.image)
    assert np.abs(result.image - clean.image).max() < 25
    assert {"2 missing", "2 hot", "4 masked"} == {note.split(" pix")[0] for note in result.notes}


def test_saturation_below_the_types_maximum_is_found(method):
    y, x = np.mgrid[-40:40, -40:40]
    scene = 0.05 + np.exp(-(x**2 + y**2) / 200)
    shot = pw.simulate(scene, PSF, peak=5000)
    image = shot.image.clip(max=4095).astype(np.uint16)
    result = pw.restore(image, PSF, method=method)
    assert result.recipe.saturation == 4095
    np.testing.assert_array_equal(result.weights == 0, image == 4095)
    ring = (shot.truth > 2000) & (shot.truth < 3800)
    assert np.abs(result.image / shot.truth - 1)[ring].mean() < 0.02
    assert result.image[image == 4095].min() > 3700


def test_an_object_cut_by_the_border_neither_wraps_nor_rings(method):
    scene = np.full((64, 64), 0.01)
    scene[:, :12] = 1
    shot = pw.simulate(scene, pw.psf.Gaussian(2), peak=2000)
    profile = pw.restore(shot.image, shot.psf, method=method, noise=COUNTS).image.mean(0)
    np.testing.assert_allclose(profile[-8:], 20, rtol=0.15)
    np.testing.assert_allclose(profile[:3], 2000, rtol=0.06)


def test_a_bright_point_on_an_empty_field_keeps_its_signal(method, shared):
    folder = shared / "astronomy" / "chandra_arlac"
    image = pw.read(folder / "counts.tif").data
    result = pw.restore(image, folder / "psf.tif", method=method)
    assert result.image.sum() == pytest.approx(image.sum(), rel=0.02)
    assert result.image.min() >= 0
    assert result.weights.all()
