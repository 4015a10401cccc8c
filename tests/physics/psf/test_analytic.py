import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError
from scipy.special import j0, j1

from photonwise.errors import InputError
from photonwise.physics.psf import Airy, AnyPSF, Array, File, Gaussian, Motion, Optics

widths = st.floats(0.1, 12)
descriptions = st.one_of(
    st.builds(Gaussian, widths | st.tuples(widths, widths, widths)),
    st.builds(Airy, widths),
    st.builds(Motion, widths, st.floats(-360, 360)),
)


@given(descriptions)
def test_a_kernel_is_odd_symmetric_and_sums_to_one(psf):
    values = psf.kernel().values
    assert values.dtype == np.float32 and values.ndim == psf.dimensions
    assert all(side % 2 for side in values.shape)
    assert values.min() >= 0 and values.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(values, np.flip(values), atol=1e-7)


def test_a_gaussian_has_the_stated_widths():
    kernel = Gaussian((4, 2, 3)).kernel({"Y": 0.1, "X": 0.1})
    assert kernel.widths() == pytest.approx({"Z": 9.42, "Y": 4.71, "X": 7.06}, rel=0.02)
    assert kernel.summary().startswith("33 x 17 x 25 pixels; FWHM X 7.1 px (709 nm)")


def test_the_first_dark_ring_of_an_airy_pattern_encloses_its_known_share():
    values = Airy(10).kernel().values
    radius = np.hypot(*(np.indices(values.shape) - len(values) // 2))
    first, sixth = (1 - j0(v) ** 2 - j1(v) ** 2 for v in (3.8317, 19.6159))
    assert values[radius < 10].sum() == pytest.approx(first / sixth, abs=0.002)


def test_motion_is_an_even_streak_that_turns_anticlockwise():
    np.testing.assert_allclose(Motion(9).kernel().values, np.full((1, 9), 1 / 9))
    diagonal = Motion(5 * 2**0.5, 45).kernel().values
    np.testing.assert_allclose(diagonal, np.flipud(np.eye(5)) / 5, atol=0.003)


@pytest.mark.parametrize(
    "psf",
    [
        Gaussian((2, 1, 1)),
        Airy(2),
        Motion(5, 30),
        Optics(na=1.2, pixel_size=(0.1, 0.2)),
        File("psf.tif", channel=1),
        Array(np.eye(3) / 7, {"X": 0.1}, origin=(1, 1)),
    ],
)
def test_a_description_survives_being_saved(psf):
    loaded = TypeAdapter(AnyPSF).validate_json(psf.model_dump_json())
    assert loaded == psf and hash(loaded) == hash(psf)


def test_absurd_sizes_are_refused():
    with pytest.raises(ValidationError):
        Gaussian(1e9)
    with pytest.raises(InputError, match="limit"):
        Gaussian((500, 500, 500)).kernel()


def test_changing_a_kernel_does_not_change_the_next():
    Gaussian().kernel().values[:] = 0
    assert Gaussian().kernel().values.sum() == pytest.approx(1)


def test_psfs_can_be_made_first_thing_and_without_torch():
    code = "import sys, photonwise as pw; pw.psf.Airy().kernel(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
