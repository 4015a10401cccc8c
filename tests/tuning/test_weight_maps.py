import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from photonwise.tuning.weight_maps import against_intensity, inverse_counts, relative


@given(st.floats(1e-6, 1e6))
def test_relative_weights_ignore_each_channels_scale_and_excluded_pixels(scale):
    weights = np.array([[[1, 3, 0]], [[scale, 3 * scale, 0]], [[0, 0, 0]]])
    expected = [[[0.5, 1.5, 0]]] * 2 + [[[0, 0, 0]]]
    np.testing.assert_allclose(relative(weights, "CYX"), expected, rtol=1e-6)


def test_the_textbook_weights_trace_one_over_y():
    photons = np.r_[np.nan, -3, np.arange(2000.0)]
    brightness, weight = against_intensity(inverse_counts(photons), photons)
    assert brightness[0] == 1 and brightness[-1] > 1500
    np.testing.assert_allclose(brightness * weight, 1, rtol=0.03)
