import dask.array as da
import numpy as np
import pytest
import zarr
from napari.layers import Image as ImageLayer

from photonwise.gui.choosers import ImageChooser, PsfChooser
from photonwise.gui.dock import Dock
from photonwise.gui.layers import add_on, axes_of, contrast, image_of, snapshot
from photonwise.physics.psf import Array, Gaussian

STACK = np.arange(5 * 40 * 48.0).reshape(5, 40, 48)


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({}, "QYX"),
        ({"axis_labels": ("Time", "row", "col")}, "TYX"),
        ({"axis_labels": ("y", "x", "z")}, "YXZ"),
        ({"units": ("um", "um", "um")}, "ZYX"),
        ({"units": ("s", "um", "um")}, "TYX"),
        ({"metadata": {"photonwise": {"axes": "CYX"}}}, "CYX"),
        ({"metadata": {"photonwise": {"axes": "TCYX"}}}, "QYX"),
    ],
)
def test_axes_come_from_the_layer(options, axes):
    assert axes_of(ImageLayer(STACK, **options)) == axes


@pytest.mark.parametrize(
    ("scale", "units", "spacing"),
    [
        ((300, 65, 65), "nm", {"Z": 0.3, "Y": 0.065, "X": 0.065}),
        ((1, 1, 1), "um", {}),
        ((3, 2, 2), "pixel", {}),
    ],
)
def test_spacing_is_in_micrometres_or_unknown(scale, units, spacing):
    image = image_of(ImageLayer(STACK, scale=scale, units=(units,) * 3))
    assert image.spacing == pytest.approx(spacing)


def test_alpha_is_not_a_channel():
    image = image_of(ImageLayer(np.ones((40, 40, 4), np.uint8), rgb=True))
    assert (image.axes, image.data.shape) == ("YXC", (40, 40, 3))


def test_a_pyramid_gives_its_full_resolution_unread():
    levels = [zarr.array(STACK), zarr.array(STACK[:, ::2, ::2])]
    data = image_of(ImageLayer(levels, multiscale=True)).data
    assert isinstance(data, da.Array)
    np.testing.assert_array_equal(data, STACK)


def test_a_result_lies_on_its_input(model):
    affine = np.diag([1.0, 2, 3, 1])
    layer = model.add_image(
        STACK, scale=(3, 1, 2), translate=(4, 5, 6), rotate=20, affine=affine, units=("um",) * 3
    )
    result = add_on(model, snapshot(layer), STACK, "weights", {"role": "weights"})
    np.testing.assert_allclose(result.data_to_world((1, 2, 3)), layer.data_to_world((1, 2, 3)))
    assert (result.units, result.colormap.name) == (layer.units, "viridis")


def test_contrast_shows_a_point_on_an_empty_field_and_ignores_nan():
    field = np.zeros((64, 64))
    assert contrast(field) == (0, 1)
    field[3, 3], field[9, 9] = 50, np.nan
    assert contrast(field) == (0, 50)


def test_the_image_chooser_moves_to_new_data_only_and_survives_renaming(model, open_dock):
    chooser = ImageChooser(open_dock(Dock))
    model.add_image(STACK, name="first")
    noisy = model.add_image(STACK, metadata={"photonwise": {"reference": "truth"}})
    model.add_image(STACK, name="truth")
    add_on(model, snapshot(noisy), STACK, "result", {"role": "restored"})
    noisy.name = "renamed"
    assert (chooser.value, chooser.currentText()) == (noisy, "renamed")
    model.layers.remove(noisy)
    assert chooser.currentText() == "first"


@pytest.mark.parametrize(
    "psf", [None, Gaussian((2, 1, 1)), Array(np.ones((3, 3))), (Gaussian(1), Gaussian(2))]
)
def test_the_psf_chooser_gives_back_what_it_is_given(open_dock, psf):
    chooser = PsfChooser(open_dock(Dock))
    chooser.assign(Gaussian(5))
    chooser.assign(psf)
    assert chooser.value == psf
