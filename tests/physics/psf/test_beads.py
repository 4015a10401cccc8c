import numpy as np
import pytest
from scipy import signal

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.io import read
from photonwise.physics.psf import Gaussian, find_beads, from_beads

SHAPE, SIGMA = (25, 128, 128), (2, 1.4, 1.7)
GOOD = [(10.2, 20.5, 20.3), (12.7, 22.1, 70.8), (14.4, 64.6, 30.5), (11.5, 100.3, 100.9)]


def exposed(light):
    rng = np.random.default_rng(0)
    return (rng.poisson(light + 20) + rng.normal(100, 3, light.shape)).round().astype(np.uint16)


@pytest.fixture(scope="module")
def slide(spot):
    """Four good beads, a close pair, one at the border, a clump and a hot pixel."""
    poor = [(12, 100, 40), (12, 100, 47), (12, 1, 110), *[(12, 60, 100)] * 3]
    image = exposed(sum(600 * spot(SHAPE, SIGMA, centre) for centre in GOOD + poor))
    image[5, 50, 60] = 30000
    return image


def test_only_single_whole_beads_are_accepted(slide):
    found = find_beads(slide)
    np.testing.assert_allclose(found[np.argsort(found[:, 1])], GOOD, atol=1.2)


def test_the_average_is_the_true_psf(slide, misplaced):
    assert misplaced(from_beads(slide).kernel(), Gaussian(SIGMA).kernel()) < 0.04


def test_marked_points_are_refined_and_neighbours_are_masked(slide, misplaced):
    rough = [(0, 22, 18), (3, 101, 39)]
    assert misplaced(from_beads(slide, rough).kernel(), Gaussian(SIGMA).kernel()) < 0.07


def test_saturated_beads_are_left_out(spot):
    light = sum(h * spot((64, 96), 2, (32, x)) for h, x in [(900, 16), (900, 48), (1400, 80)])
    assert sorted(find_beads(exposed(light).clip(0, 1100))[:, 1]) == [16, 48]


def test_the_beads_diameter_is_taken_out(spot):
    offsets = np.indices((41, 41, 41)) - 20
    sphere = (np.linalg.norm(offsets, axis=0) <= 4).astype(float)
    light = signal.fftconvolve(sphere, spot((25, 25, 25), 3), "same")
    image = Image(exposed(5000 * light.clip(0) / light.max()), "ZYX", dict.fromkeys("ZYX", 0.025))
    true_width = 3 * 2.355
    assert from_beads(image).kernel().widths()["X"] > 1.15 * true_width
    corrected = from_beads(image, diameter=0.2)
    assert corrected.kernel().widths()["X"] == pytest.approx(true_width, rel=0.03)
    assert corrected.spacing == image.spacing
    with pytest.raises(InputError, match="unit"):
        from_beads(image, diameter=2)
    with pytest.raises(InputError, match="pixel_size"):
        from_beads(image.data, diameter=0.2)


@pytest.mark.parametrize(
    ("points", "cause"),
    [([], "at least one"), ([(5, 5, 400)], "outside the image"), ([(45, 5)], "no bead")],
)
def test_unusable_points_name_the_cause(slide, points, cause):
    with pytest.raises(InputError, match=cause):
        from_beads(slide, points)


@pytest.mark.parametrize("empty", [np.zeros(SHAPE), exposed(np.zeros(SHAPE))])
def test_an_image_without_beads_says_so(empty):
    with pytest.raises(InputError, match="No bead"):
        find_beads(empty)


def test_real_confocal_beads(shared):
    image = read(shared / "stacks/confocal_grid_and_beads/beads.tif")
    assert len(find_beads(image)) == 3  # the fourth is twice as bright
    widths = from_beads(image).kernel().widths()
    assert widths == pytest.approx({"Z": 4.7, "Y": 10.7, "X": 7.5}, rel=0.1)
