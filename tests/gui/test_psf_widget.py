import numpy as np
import pytest

from photonwise.gui.layers import KEY, facts
from photonwise.gui.psf_widget import PsfWidget
from photonwise.physics.psf import Gaussian, Optics

CENTRES = [(20, 20), (24, 70), (70, 44)]


@pytest.fixture
def dock(open_dock):
    return open_dock(PsfWidget)


def add_beads(model):
    """Three beads, of which the last is wider, on a layer that is scaled and moved."""
    y, x = np.indices((96, 96))
    light = sum(
        2000 * np.exp(-((y - cy) ** 2 + (x - cx) ** 2) / (2 * sigma**2))
        for (cy, cx), sigma in zip(CENTRES, (1.5, 1.5, 1.8), strict=True)
    )
    data = np.random.default_rng(0).poisson(light + 100)
    return model.add_image(data, name="slide", scale=(0.1, 0.1), translate=(5, -3), units="um")


def test_optics_are_filled_in_from_the_layer_for_each_channel(model, dock, settle):
    optics = tuple({"na": 1.4, "emission": nm} for nm in (450, 650))
    image = model.add_image(
        np.zeros((2, 9, 40, 40)),
        scale=(1, 0.2, 0.05, 0.05),
        units=("pixel", "um", "um", "um"),
        metadata={KEY: {"axes": "CZYX", "optics": optics}},
    )
    hint = dock.psf.forms.of(Optics).fields["emission"].editor.native.placeholderText()
    assert hint == "auto: 450, 650"
    dock.make.click()
    said, layer = settle(dock), model.layers["PSF"]
    assert "Channel 1" in said and "650 nm" in said and "FWHM" in said
    assert layer.data[0].max() > layer.data[1].max()  # the blue one is sharper
    assert facts(layer)["psf"] == Optics()
    peak = np.unravel_index(layer.data.argmax(), layer.data.shape)
    assert layer.data_to_world(peak)[1] == pytest.approx(model.dims.point[1])
    np.testing.assert_allclose(layer.scale, image.scale)
    assert set(dock.plot.series) == set("XYZ")


def test_missing_optics_are_asked_for(model, dock, settle):
    model.add_image(np.zeros((8, 8)))
    dock.make.click()
    assert "na and emission and pixel_size" in settle(dock)


def test_channels_are_built_up_one_by_one_without_an_image(model, dock, settle):
    for button, sigma in [(dock.make, 1), (dock.extend, 2)]:
        dock.psf.assign(Gaussian(sigma))
        button.click()
        settle(dock)
    (layer,) = model.layers
    assert facts(layer)["psf"] == (Gaussian(1), Gaussian(2))
    np.testing.assert_allclose(layer.data[0, 4:-4, 4:-4], Gaussian(1).kernel())


def test_editing_the_points_changes_which_beads_are_averaged(model, dock, settle):
    slide = add_beads(model)
    dock.source.choose(dock.beads)
    dock.make.click()
    settle(dock)
    marks = model.layers["beads of slide"]
    found = sorted(tuple(slide.world_to_data(point).round()) for point in marks.data)
    np.testing.assert_allclose(found, CENTRES, atol=1)

    marks.data = [slide.data_to_world((71, 45))]
    dock.make.click()
    settle(dock)
    psf = facts(model.layers[-1])["psf"]
    assert psf.kernel().widths()["X"] == pytest.approx(2.355 * 1.8, rel=0.03)
    assert psf.spacing == pytest.approx({"Y": 0.1, "X": 0.1})

    marks.data = np.empty((0, 2))
    dock.make.click()
    assert "at least one bead" in settle(dock)
    dock.beads.find_button.click()
    assert "Beads marked: 3" in settle(dock)
