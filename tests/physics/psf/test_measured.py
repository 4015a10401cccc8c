import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.physics.psf import Array, File, Gaussian, describe, per_channel

FINE, COARSE = {"Y": 0.05, "X": 0.05}, {"Y": 0.1, "X": 0.1}


def off_centre(values):
    return np.abs(np.subtract(ndimage.center_of_mass(values), np.array(values.shape) // 2)).max()


@given(
    shape=st.lists(st.integers(18, 25), min_size=2, max_size=3),
    shift=st.lists(st.floats(-3, 3), min_size=3, max_size=3),
    sigma=st.floats(0.7, 1.8),
    wrapped=st.booleans(),
)
def test_the_origin_is_the_centre_of_the_core(spot, shape, shift, sigma, wrapped):
    centre = np.array(shape) // 2 + np.array(shift[: len(shape)]) / (6 if wrapped else 1)
    values = spot(shape, sigma, centre)
    kernel = describe(np.fft.ifftshift(values) if wrapped else values).kernel()
    assert off_centre(kernel.values) < 0.05
    assert kernel.values.argmax() == kernel.values.size // 2


def test_centring_between_pixels_adds_no_blur(spot, misplaced):
    assert misplaced(describe(spot((16, 16), 1.3)).kernel(), Gaussian(1.3).kernel()) < 0.005


def test_distant_light_does_not_move_the_origin(spot):
    ghost = spot((31, 31), 1.5) + 0.1 * spot((31, 31), 2, (15, 26))
    values = describe(ghost).kernel().values
    assert values.argmax() == values.size // 2


def test_a_stated_origin_is_kept():
    np.testing.assert_array_equal(Array([[1, 3]], origin=(0, 0)).kernel(), [[0, 0.25, 0.75]])
    with pytest.raises(InputError, match="inside"):
        Array([[1, 3]], origin=(0, 5)).kernel()


@pytest.mark.parametrize("total", [65535, 1e-6])
def test_the_scale_does_not_matter(spot, total):
    values = spot((14, 15), 1.5) + 0.01
    scaled = describe(values * total / values.sum()).kernel()
    np.testing.assert_allclose(scaled, describe(values).kernel(), atol=1e-7)


@given(arrays(float, array_shapes(min_dims=2, max_dims=3, max_side=9), elements=st.floats(-1, 9)))
def test_any_array_gives_a_valid_kernel_or_a_clear_error(values):
    try:
        kernel = describe(values).kernel().values
    except InputError as error:
        assert "zero" in str(error) or "beads" in str(error)
    else:
        assert kernel.min() >= 0 and kernel.sum() == pytest.approx(1, abs=1e-5)
        assert all(side % 2 for side in kernel.shape)


def test_a_psf_far_larger_than_the_image_is_cut_to_what_can_matter(spot):
    kernel = describe(spot((301, 301), 30)).kernel(shape=(8, 50))
    assert kernel.values.shape == (65, 99)
    assert "leaving out 35%" in kernel.notes[0]


def test_a_psf_is_resampled_to_the_images_pixels_and_says_so(spot, misplaced):
    psf = Array(spot((41, 41), 4), FINE).settled(Image(np.ones((9, 9)), "YX", COARSE))
    assert psf.resampled_to == COARSE
    kernel = psf.kernel()
    assert misplaced(kernel, Gaussian(2).kernel()) < 0.01
    assert "resampled" in kernel.notes[0] and kernel.spacing == COARSE
    assert misplaced(Array(spot((21, 21), 2), COARSE).kernel(FINE), Gaussian(4).kernel()) < 0.01


def test_coarse_pixels_collect_the_light_that_falls_on_them(spot):
    values = spot((45, 45), 4)
    kernel = Array(values, FINE).kernel({"Y": 0.75, "X": 0.75})
    binned = values.reshape(3, 15, 3, 15).sum((1, 3))
    np.testing.assert_allclose(kernel, binned / binned.sum(), atol=1e-6)
    assert "undersampled" in kernel.notes[1]


@pytest.mark.parametrize("size", [1.0, 25400 / 72])
def test_a_placeholder_pixel_size_resamples_nothing(spot, size):
    values, placeholder = spot((9, 9), 1.2), {"Y": size, "X": size}
    for own, images in [(FINE, placeholder), (placeholder, FINE)]:
        kernel = describe(Image(values, "YX", own)).kernel(images)
        np.testing.assert_allclose(kernel, values / values.sum(), rtol=1e-5)


def test_a_pixel_size_in_the_wrong_unit_is_refused(spot):
    with pytest.raises(InputError, match="unit"):
        Array(spot((9, 9), 1), {"Y": 65, "X": 65}).kernel(COARSE)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.zeros((5, 5)), "all zero"),
        (np.array([[1, np.nan]]), "NaN"),
        (np.ones(5), "2-D or 3-D"),
        (1.3, "Gaussian"),
        (np.ones((3, 3), complex), "real numbers"),
        (np.ones((3, 5, 5)), "3-D but the image has no Z"),
        (np.broadcast_to(1, (2000, 2000, 2000)), "limit"),
    ],
)
def test_an_unusable_psf_names_the_cause(values, cause):
    with pytest.raises(InputError, match=cause):
        describe(values).kernel(shape=(32, 32))


def test_an_array_is_a_frozen_copy():
    values = np.ones((3, 3), np.float32)
    psf = Array(values)
    values[0] = 5
    assert psf == Array(np.ones((1, 3, 3))) != Array(values)
    assert not psf.values.flags.writeable


def test_a_kernel_can_be_given_back_as_a_psf():
    kernel = Array([[1, 3]], origin=(0, 0)).kernel()
    np.testing.assert_array_equal(describe(kernel).kernel(), kernel)


@pytest.mark.parametrize("axes", ["ZYX", "TYX", "CYX", "QYX"])
def test_a_stack_is_3d_whatever_its_file_calls_the_planes(spot, axes):
    values = spot((9, 11, 13), 1.5)
    assert describe(Image(values, axes)) == Array(values)


def test_a_grey_psf_saved_in_colour_is_one_psf(spot):
    values = spot((9, 11), 1.5)
    assert per_channel(Image(np.dstack([values] * 3), "YXC")) == [Array(values)]


def test_a_file_serves_each_channel_its_own_psf(tmp_path, spot, misplaced):
    path, sigmas = tmp_path / "psf.tif", (1, 2)
    tifffile.imwrite(path, [spot((17, 17), s) for s in sigmas], metadata={"axes": "CYX"})
    for channel, sigma in enumerate(sigmas):
        kernel = describe(path).settled(Image(np.ones((2, 9, 9)), "CYX"), channel).kernel()
        assert misplaced(kernel, Gaussian(sigma).kernel()) < 1e-4
    with pytest.raises(InputError, match="2 channels but the image has 1"):
        describe(path).settled(Image(np.ones((9, 9)), "YX"))


def test_a_file_that_changes_is_read_again(tmp_path):
    path = tmp_path / "psf.tif"
    for side in (3, 5):
        tifffile.imwrite(path, np.ones((side, side), np.uint8))
        assert File(path).kernel().values.shape == (side, side)
