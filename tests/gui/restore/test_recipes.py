import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from qtpy.QtWidgets import QApplication, QFileDialog

import photonwise as pw
from photonwise.gui.layers import facts


def test_a_results_recipe_is_saved_loaded_and_gives_the_same_pixels(
    model, restore, press, settle, made, shot, tmp_path, monkeypatch
):
    for dialog in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(tmp_path / "r.toml"), ""))
    model.add_image(shot.image)
    restore.method.defaults.click()
    press()
    restore.recipes.save.click()
    assert settle(restore.recipes).startswith("Saved")
    restore.assign(pw.Recipe())
    restore.recipes.load.click()
    settle(restore.recipes)
    assert restore.request().recipe().method == facts(made()[0])["recipe"].method
    press()
    assert_array_equal(made()[0].data, made()[1].data)


def test_a_saved_result_holds_its_pixels_scale_and_recipe(
    model, restore, press, settle, made, shot, tmp_path, monkeypatch
):
    path = tmp_path / "result.ome.tif"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    channels = np.stack([shot.image, shot.image[::-1]])
    model.add_image(channels, channel_axis=0, scale=(0.2, 0.2), units=("um", "um"))
    assert restore.run.text() == "Restore 2 channels"
    press()
    restore.save.click()
    assert settle(restore) == f"Saved {path}."
    saved = pw.read(path)
    assert saved.spacing == {"Y": 0.2, "X": 0.2}
    assert_array_equal(saved.data, [layer.data for layer in made()])
    assert_array_equal(saved.data, pw.restore(channels, recipe=pw.load_recipe(path)).image)


def test_an_edit_applies_to_the_method_of_every_channel(restore):
    methods = tuple(pw.methods.RichardsonLucy(iterations=n) for n in (4, 9))
    restore.method.assign(methods)
    restore.method.form.fill({"strength": 2})
    assert restore.method.value == tuple(method.replace(strength=2) for method in methods)


@pytest.mark.parametrize("case", ["awkward name", "psf layer and mask", "channels", "settings"])
def test_copied_python_reproduces_the_result(model, restore, press, settle, made, shot, case):
    if case == "channels":
        model.add_image(np.stack([shot.image, shot.image[::-1]]), channel_axis=0)
    else:
        image = model.add_image(shot.image, name='it\'s "5 µm"\n\\ {x}')
    if case == "psf layer and mask":
        restore.psf.menu.choose(model.add_image(np.outer([1, 3, 1.1], [1, 4, 2])))
        assert restore.inputs.image.value is image
        restore.inputs.mask.choose(model.add_labels((shot.image > 100).astype(int)))
    press()
    if case == "settings":
        restore.recipes.source.choose(None)
    restore.recipes.copy.click()
    assert settle(restore.recipes).startswith("Copied")
    console = {"viewer": model}
    exec(QApplication.clipboard().text(), console)
    assert_array_equal(console["result"].image, np.squeeze([x.data for x in made()]))


def test_a_folder_is_restored_past_a_bad_file(restore, settle, shot, recipe, tmp_path):
    (tmp_path / "in").mkdir()
    tifffile.imwrite(tmp_path / "in" / "good.tif", shot.image)
    (tmp_path / "in" / "bad.tif").write_text("not an image")
    restore.batch.run.click()
    assert settle(restore.batch) == "Choose the input folder first."
    restore.batch.source.assign(tmp_path / "in")
    restore.batch.target.assign(tmp_path / "out")
    restore.batch.run.click()
    assert "bad.tif" in settle(restore.batch)
    (written,) = (tmp_path / "out").glob("good*")
    assert_array_equal(pw.read(written).data, pw.restore(shot.image, recipe=recipe).image)
