import numpy as np
import pytest
from pydantic import ValidationError
from scipy.stats import skew

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.physics.psf import Airy, Optics
from photonwise.physics.psf.kernel import central

LOW_NA = Optics(na=0.2, emission=500, excitation=500, pixel_size=0.15, z_step=2)
DAPI = Optics(na=1.45, emission=461, immersion_index=1.512, pixel_size=0.13, z_step=0.3)


def stack(**known):
    return Image(np.zeros((2, 20, 8, 8)), "CZYX", **known)


@pytest.mark.parametrize("pixel", [0.2, 0.7, 3.0])
def test_a_low_na_lens_gives_the_airy_pattern_integrated_over_pixels(pixel):
    airy = Airy(0.6098 * 0.5 / 0.1 / pixel).kernel().values
    lens = Optics(na=0.1, emission=500, pixel_size=pixel).kernel().values
    half = min(len(airy), len(lens)) // 2
    lens, airy = (central(k, (half, half)) / k.max() for k in (lens, airy))
    np.testing.assert_allclose(lens, airy, atol=0.004)


def test_the_axial_width_is_that_of_the_paraxial_formula():
    assert LOW_NA.kernel().widths()["Z"] * 2 == pytest.approx(1.772 * 0.5 / 0.2**2, rel=0.02)


def test_a_high_na_lens_agrees_with_an_independent_vectorial_model():
    # From psf-generator 0.1.0's VectorialSphericalPropagator, at 0, 130, 260 and 390 nm.
    values = DAPI.replace(pixel_size=0.01, planes=0).kernel().values
    profile = central(values, (0, 39))[0, 39::13] / values.max()
    np.testing.assert_allclose(profile, [1, 0.2278, 0.0209, 0.0053], atol=0.003)


def test_a_closed_pinhole_and_two_photons_both_square_the_pattern():
    widefield = central(LOW_NA.kernel().values, (10, 10, 10)) ** 2
    two_photon = LOW_NA.replace(modality="two-photon").kernel()
    values = central(two_photon.values, (10, 10, 10))
    np.testing.assert_allclose(values / values.max(), widefield / widefield.max(), atol=0.01)
    confocal = LOW_NA.replace(modality="confocal", pinhole=0.2).kernel()
    assert confocal.widths() == pytest.approx(two_photon.widths(), rel=0.03)


def test_an_open_pinhole_leaves_the_excitation_pattern():
    confocal = LOW_NA.replace(modality="confocal", pinhole=20, emission=600).kernel()
    assert confocal.widths() == pytest.approx(LOW_NA.kernel().widths(), rel=0.01)


def test_depth_in_a_mismatched_sample_stretches_and_skews_but_does_not_move_the_psf():
    optics = Optics(na=1.3, emission=520, sample_index=1.38, pixel_size=0.08, z_step=0.1)
    shallow, deep, upward = (optics.replace(depth=d).kernel() for d in (0, 20, -20))
    assert deep.widths()["Z"] > 1.5 * shallow.widths()["Z"]
    on_axis = deep.values.max((1, 2))
    assert abs(on_axis.argmax() - len(on_axis) // 2) <= 1
    # Steep rays come to a focus nearest the lens, so the tail shows when focusing further in.
    assert skew(np.repeat(np.arange(len(on_axis)), (1e3 * on_axis / on_axis.max()).astype(int))) > 0
    np.testing.assert_allclose(upward.values, deep.values[::-1], atol=1e-8)


def test_a_deep_widefield_psf_follows_the_rule_and_reports_what_it_leaves_out():
    kernel = DAPI.kernel(shape=(40, 201, 101))
    assert kernel.values.shape == (41, 95, 95)
    assert DAPI.kernel(shape=(400, 2048, 2048)).values.shape == (65, 97, 97)
    # Every plane of a widefield PSF holds the same light, and the focal one fits in the kernel.
    kept = kernel.values.sum() / (41 * kernel.values[20].sum())
    reported = int(kernel.notes[1].split("leaving out ")[1].split("%")[0])
    assert reported == pytest.approx(100 * (1 - kept), abs=2)


def test_only_coarse_pixels_are_called_undersampled():
    assert (
        "undersampled along X, Y:" in DAPI.replace(pixel_size=0.512, z_step=0.1).kernel().notes[-1]
    )
    assert "undersampled" not in " ".join(DAPI.replace(pixel_size=0.07, z_step=0.15).kernel().notes)


def test_the_file_fills_in_each_channel_and_stated_values_win():
    optics = [{"modality": "confocal", "na": 1.4, "emission": nm} for nm in (460, 600)]
    image = stack(spacing={"Z": 0.2, "Y": 0.06, "X": 0.06}, optics=tuple(optics))
    red = Optics(na=1.3).settled(image, 1)
    assert (red.modality, red.na, red.emission, red.z_step) == ("confocal", 1.3, 600, 0.2)
    assert red.undecided() == [] and red.dimensions == 3
    assert Optics(na=1.3).settled(image, 0).kernel().widths()["X"] < red.kernel().widths()["X"]


def test_a_flat_image_gets_the_plane_of_focus():
    flat = DAPI.settled(Image(np.zeros((8, 8)), "YX"))
    assert flat.dimensions == flat.kernel().values.ndim == 2


@pytest.mark.parametrize("size", [1.0, 25400 / 72])
def test_optics_ask_for_a_pixel_size_that_is_a_placeholder(size):
    with pytest.raises(InputError, match="pixel_size and z_step"):
        Optics(na=1.4, emission=520).settled(stack(spacing=dict.fromkeys("ZYX", size)))


def test_planes_one_micrometre_apart_are_believed_beside_a_real_pixel_size():
    image = stack(spacing={"Z": 1, "Y": 0.2, "X": 0.2})
    assert Optics(na=0.8, emission=520).settled(image).z_step == 1


def test_optics_made_for_other_pixels_say_so():
    assert "not the one" in DAPI.kernel({"Y": 0.065, "X": 0.065}).notes[-1]


@pytest.mark.parametrize("wrong", [{"emission": 0.52}, {"immersion_index": 1.33}])
def test_impossible_optics_are_refused(wrong):
    with pytest.raises(ValidationError):
        DAPI.replace(**wrong)
