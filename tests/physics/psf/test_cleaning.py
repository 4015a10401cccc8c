import numpy as np
import pytest

from photonwise.errors import InputError
from photonwise.physics.psf import Airy, Array, Gaussian, Motion, Optics, describe
from photonwise.physics.psf.cleaning import has_floor
from photonwise.physics.psf.kernel import central

WIDEFIELD = Optics(na=1.2, emission=520, pixel_size=0.1, z_step=0.25, planes=10)


def test_kernels_without_a_pedestal_have_none_found_however_they_are_cropped():
    kernels = [Gaussian(s) for s in (0.5, 1, 2, 5, 20)] + [Airy(r) for r in np.arange(1, 9, 0.4)]
    kernels += [Motion(15, angle) for angle in (0, 20, 45)]
    kernels += [WIDEFIELD.replace(pixel_size=size) for size in (0.03, 0.065, 0.1, 0.16, 0.3)]
    for psf in kernels:
        values = psf.kernel().values
        for half in (2, 3, 4, 5, 7, 10, 15, 20):
            assert not has_floor(central(values, [half] * values.ndim)), (psf, half)


@pytest.mark.parametrize(
    "values", [np.ones((5, 5)), np.ones((15, 15)), central(WIDEFIELD.kernel().values, (10, 9, 9))]
)
def test_a_box_and_a_cropped_widefield_psf_stay_as_they_are(values):
    kernel = describe(values).kernel()
    np.testing.assert_allclose(kernel, values / values.sum(), rtol=1e-5)
    assert kernel.notes == ()


@pytest.mark.parametrize("shape", [(15, 15), (64, 64), (21, 48, 48)])
@pytest.mark.parametrize("saved", ["raw", "subtracted", "clipped", "noiseless", "hot pixel"])
def test_pedestal_and_noise_are_removed_from_a_bead(spot, misplaced, shape, saved):
    rng = np.random.default_rng(0)
    light = 2000 * spot(shape, 1.5, np.array(shape) // 2 + 0.3)
    raw = rng.poisson(light) + rng.normal(100, 8, shape)
    hot = raw.copy()
    hot.flat[shape[-1] + 2] = 5000
    versions = {"subtracted": raw - 100, "clipped": (raw - 100).clip(0), "noiseless": light + 100}
    kernel = describe({"raw": raw, "hot pixel": hot, **versions}[saved]).kernel()
    assert misplaced(kernel, Gaussian((1.5,) * len(shape)).kernel()) < 0.04


def test_a_widefield_bead_keeps_its_cone_of_defocused_light():
    truth = WIDEFIELD.replace(radius=40).kernel().values
    raw = np.random.default_rng(0).poisson(truth * 20000 / truth.max() + 100)
    values = describe(raw).kernel().values
    assert len(values) == len(truth)
    assert values.max() == pytest.approx(truth.max(), rel=0.15)
    assert values[0].sum() == pytest.approx(truth[0].sum(), rel=0.4)


def test_cleaning_can_be_switched_off(spot):
    values = spot((21, 21), 1.5) + 0.01
    np.testing.assert_allclose(Array(values, clean=False).kernel(), values / values.sum(), 1e-5)


def test_a_real_raw_bead_is_left_with_its_light_near_the_core(shared):
    kernel = describe(shared / "stacks/pycudadecon_bead/bead.tif").kernel()
    assert central(kernel.values, (10, 6, 6)).sum() > 0.75
    assert kernel.widths() == pytest.approx({"Z": 6.9, "Y": 3.1, "X": 3.1}, abs=0.2)


@pytest.mark.parametrize("name", ["astronomy/chandra_arlac", "stacks/epfl_bead_25pct"])
def test_real_wings_are_not_taken_for_a_floor(shared, name):
    assert not has_floor(describe(shared / name / "psf.tif").load().values)


def test_a_field_of_beads_is_not_taken_for_one_psf(shared):
    with pytest.raises(InputError, match="from_beads"):
        describe(shared / "stacks/confocal_grid_and_beads/beads.tif").kernel()
