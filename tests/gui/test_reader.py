"""Opening and saving through napari's own calls."""

import numpy as np
import pytest
import tifffile
from napari.errors import MultipleReaderError
from npe2 import PluginManager
from numpy.testing import assert_array_equal

import photonwise as pw
from photonwise.gui import reader
from photonwise.gui.layers import facts, image_of
from photonwise.io import write

SPACING = {"Z": 0.4, "Y": 0.1, "X": 0.1}
STACK = pw.Image(
    np.random.default_rng(0).poisson(30, (6, 2, 20, 24)), "ZCYX", SPACING, ("DAPI", "GFP")
)


@pytest.fixture(autouse=True, scope="module")
def installed_plugins():
    """A window finds the plugins when it opens; a bare model does not."""
    PluginManager.instance().discover()


@pytest.mark.parametrize("suffix", [".ome.tif", ".ome.zarr"])
def test_channels_open_as_layers_and_save_as_one_file(model, tmp_path, suffix):
    write(tmp_path / f"cells{suffix}", STACK)
    layers = model.open(tmp_path / f"cells{suffix}", plugin="photonwise")
    assert [layer.name for layer in layers] == ["cells DAPI", "cells GFP"]
    image = image_of(layers[1])
    assert (image.axes, image.spacing) == ("ZYX", pytest.approx(SPACING))
    assert_array_equal(image.data, STACK.data[:, 1])

    model.layers.save(str(tmp_path / f"saved{suffix}"), plugin="photonwise")
    saved = pw.read(tmp_path / f"saved{suffix}")
    assert (saved.axes, saved.channel_names) == ("CZYX", STACK.channel_names)
    assert saved.spacing == pytest.approx(SPACING)
    assert_array_equal(saved.data, STACK.data.swapaxes(0, 1))


def test_a_result_keeps_its_recipe_through_napari(model, tmp_path):
    colours = np.moveaxis(STACK.data[:3, 0], 0, -1)
    result = pw.restore(colours, pw.psf.Gaussian(), method="rl", noise=pw.Noise())
    pw.save_result(result, tmp_path / "a.tif")
    (layer,) = model.open(tmp_path / "a.tif", plugin="photonwise")
    assert layer.rgb
    layer.save(str(tmp_path / "b.ome.tif"), plugin="photonwise")
    assert pw.load_recipe(tmp_path / "b.ome.tif") == facts(layer)["recipe"] == result.recipe
    assert_array_equal(pw.read(tmp_path / "b.ome.tif").data, result.image)


def test_layers_that_do_not_match_are_not_saved_together(model, tmp_path):
    model.add_image(np.ones((8, 8)))
    model.add_image(np.ones((8, 9)))
    with pytest.raises(OSError, match="one by one"):
        model.layers.save(str(tmp_path / "a.ome.tif"), plugin="photonwise")
    assert not list(tmp_path.iterdir())


def test_every_scene_opens_or_the_user_picks_one(model, tmp_path, monkeypatch):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        for name, plane in zip(("left", "right"), STACK.data[0].astype(np.uint8), strict=True):
            writer.write(plane, metadata={"Name": name})
    layers = model.open(tmp_path / "a.ome.tif", plugin="photonwise")
    assert [(layer.name, layer.visible) for layer in layers[::-1]] == [
        ("a left", True),
        ("a right", False),
    ]

    monkeypatch.setattr(reader, "MOST_SCENES", 1)
    monkeypatch.setattr(reader.QInputDialog, "getItem", lambda *a, **_: (a[3][1], True))
    (layer,) = model.open(tmp_path / "a.ome.tif", plugin="photonwise")
    assert_array_equal(layer.data, STACK.data[0, 1])


def test_naparis_own_reader_keeps_its_files(model, tmp_path):
    write(tmp_path / "a.tif", STACK)
    assert model.open(tmp_path / "a.tif")[0].source.reader_plugin == "napari"
    with pytest.raises(MultipleReaderError):  # which the window turns into a question
        model.open(tmp_path / "a.tif", plugin=None)


def test_every_public_file_opens(model, shared):
    for path in sorted((shared / "formats").iterdir()):
        if reader.get_reader(str(path)):
            model.layers.clear()
            first = image_of(model.open(path, plugin="photonwise")[-1])  # the first scene is on top
            assert first.spacing == pytest.approx(pw.read(path, 0).spacing), path
