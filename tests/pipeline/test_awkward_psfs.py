"""PSFs as users bring them, all the way through `restore`."""

import numpy as np
import pytest
from scipy import ndimage

import photonwise as pw
from photonwise.io import write

TREATMENT = {"method": pw.methods.RichardsonLucy(iterations=20), "noise": pw.Noise()}
POINT = (20.3, 17.0)


def spot(shape, centre, sigma=1.5):
    y, x = np.indices(shape)
    return np.exp(-((y - centre[0]) ** 2 + (x - centre[1]) ** 2) / (2 * sigma**2))


IMAGE = 5000 * spot((40, 36), POINT)
PSFS = {
    "even sides": spot((12, 14), (5.5, 6.5)),
    "even sides around a pixel": spot((12, 12), (6, 6)),
    "off centre": spot((25, 25), (8.3, 15.6)),
    "in the corners": np.fft.ifftshift(spot((16, 17), (8, 8))),
    "between the corners": np.fft.ifftshift(spot((16, 16), (7.5, 7.5))),
    "larger than the image": spot((101, 90), (50, 44.5)),
    "a raw bead": np.random.default_rng(0).poisson(100 + 9000 * spot((48, 48), (20.2, 27.7))),
}


@pytest.mark.parametrize("name", PSFS)
def test_a_point_is_sharpened_where_it_appears(name):
    restored = pw.restore(IMAGE, PSFS[name], **TREATMENT).image
    assert ndimage.center_of_mass(restored) == pytest.approx(POINT, abs=0.1)
    assert restored.max() > 3 * IMAGE.max()


def test_a_file_with_finer_pixels_is_resampled_and_the_recipe_says_so(tmp_path):
    fine = pw.Image(spot((31, 31), (15, 15), 3), "YX", {"Y": 0.05, "X": 0.05})
    write(path := tmp_path / "psf.tif", fine)
    result = pw.restore(pw.Image(IMAGE, "YX", {"Y": 0.1, "X": 0.1}), path, **TREATMENT)
    assert result.recipe.psf.resampled_to == {"Y": 0.1, "X": 0.1}
    assert "resampled" in result.notes[0] and result.image.max() > 3 * IMAGE.max()
    np.testing.assert_array_equal(pw.restore(IMAGE, recipe=result.recipe).image, result.image)


def test_a_real_stack_with_coarse_pixels_is_called_undersampled(shared):
    stack = pw.read(shared / "stacks/nucleus_confocal_widefield/data.tif")
    part = pw.Image(stack.data[18:26, 0, 50:82, 50:82], "ZYX", stack.spacing)
    result = pw.restore(part, pw.psf.Optics(modality="confocal", na=1.2, emission=460), **TREATMENT)
    assert result.recipe.psf.pixel_size == pytest.approx(0.512, abs=0.001)
    assert any("undersampled" in note for note in result.notes)
