import numpy as np
import pytest
from numpy.testing import assert_array_equal

import photonwise as pw
from photonwise.gui.layers import facts
from photonwise.gui.samples import scene


@pytest.fixture(scope="module")
def frame():
    noise = pw.Noise(gain=3, offset=50)
    return pw.simulate(scene("camera").data, pw.psf.Gaussian(2), peak=200, noise=noise).image


def test_calibrate_plots_the_variance_and_says_what_it_found(model, restore, settle, frame):
    model.add_image(frame)
    restore.noise.assign(None)
    restore.noise.calibrate.click()
    assert "Poisson" in settle(restore.noise)
    hint = restore.noise.fields["gain"].editor.native.placeholderText()
    assert float(hint.removeprefix("auto: ")) == pytest.approx(3, rel=0.05)
    means, variances = restore.noise.plot.series["measured"].getData()
    assert np.polyfit(means, variances, 1)[0] == pytest.approx(3, rel=0.1)


def test_a_stated_value_is_kept_and_the_rest_measured(model, restore, press, made, frame):
    model.add_image(frame)
    restore.noise.assign(None)
    restore.noise.fields["offset"].editor.value = "47"
    press()
    noise = facts(made()[0])["recipe"].noise
    assert noise == pw.calibrate(frame, offset=47)
    assert noise.offset == 47


def test_each_channel_can_have_its_own_value(model, restore, press, frame):
    model.add_image(np.stack([frame, 2 * frame])[:, :256, :256], axis_labels=("c", "y", "x"))
    restore.noise.assign(None)
    restore.noise.fields["offset"].editor.value = "50 100"
    noises = restore.request().recipe().noise
    assert_array_equal([noise.offset for noise in noises], [50, 100])
    assert noises[1].gain == pytest.approx(2 * noises[0].gain, rel=0.02)
    restore.noise.fields["offset"].editor.value = "50 100 3"
    assert "one for each of the 2 channels" in press()
