import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog
from skimage import data

import photonwise as pw
from photonwise.gui.compare.widget import CompareWidget
from photonwise.gui.layers import KEY
from photonwise.pipeline.recipe_file import save_recipe

PSF = pw.psf.Gaussian(1.3)
RECIPES = {f"{n} steps": pw.Recipe(method={"name": "rl", "iterations": n}) for n in (40, 6)}
PLACE = {"scale": (0.2, 0.2), "translate": (7, -4), "units": "um"}


def add_shot(viewer, clean=None, reference=True):
    clean = data.camera()[100:148, 200:264] if clean is None else clean
    shot = pw.simulate(clean, PSF, peak=100)
    viewer.add_image(shot.truth, name="truth", visible=False, rgb=clean.ndim == 3, **PLACE)
    known = {"psf": PSF, "noise": shot.noise, "reference": "truth" * reference}
    options = {"name": "shot", "metadata": {KEY: known}, "rgb": clean.ndim == 3}
    return viewer.add_image(shot.image, **options, **PLACE)


def with_quick_recipes(dock):
    for name in dock.candidates.recipes:
        dock.candidates.tick(name, False)
    for name, recipe in RECIPES.items():
        dock.candidates.add(name, recipe)
    return dock


@pytest.fixture
def dock(open_dock):
    return with_quick_recipes(open_dock(CompareWidget))


@pytest.fixture
def compared(model, dock, settle):
    add_shot(model)
    dock.run.click()
    assert settle(dock) == ""
    return dock


def visible(viewer):
    return [layer.name for layer in viewer.layers if layer.visible]


def test_the_grid_has_reconstructions_above_weights_on_shared_scales(model, compared):
    assert visible(model) == [
        *("input", "40 steps", "6 steps"),
        *("1/y weights", "40 steps weights", "6 steps weights"),
    ]
    assert model.canvas.grid.actual_shape(model.layers) == (2, 3)
    expected = pw.restore(
        model.layers["shot"].data, PSF, recipe=RECIPES["6 steps"], noise=pw.Noise()
    )
    np.testing.assert_array_equal(model.layers["6 steps"].data, expected.image)
    weights = model.layers["6 steps weights"]
    np.testing.assert_allclose(weights.data, expected.weights / expected.weights.mean(), rtol=1e-5)
    np.testing.assert_allclose(weights.extent.world, model.layers["shot"].extent.world)

    model.layers["input"].contrast_limits, weights.contrast_limits = (3, 50), (0, 1.5)
    assert model.layers["40 steps"].contrast_limits == [3, 50]
    assert model.layers["1/y weights"].contrast_limits == [0, 1.5]
    assert list(compared.views.curves.series) == ["1/y", "40 steps", "6 steps"]


def test_flip_swipe_and_difference(model, compared):
    views, best, other = compared.views, model.layers["6 steps"].data, model.layers["40 steps"].data
    model.scene.camera.zoom *= 4
    model.scene.camera.center = (9, 0)
    views.view.choose("Flip")
    assert model.scene.camera.center[-2:] == (9, 0)
    assert visible(model) == ["shot", "6 steps"] and not model.canvas.grid.enabled
    for expected in ("40 steps", "6 steps"):
        views.flip.click()
        assert visible(model) == ["shot", expected]

    views.view.choose("Swipe")
    for edge in (50, 9, 20):
        views.swipe.setValue(edge)
        np.testing.assert_array_equal(views.mixed.data[:, :edge], best[:, :edge])
        np.testing.assert_array_equal(views.mixed.data[:, edge + 1 :], other[:, edge + 1 :])

    views.view.choose("Difference")
    assert visible(model) == ["shot", "6 steps minus 40 steps"]
    np.testing.assert_array_equal(views.mixed.data, best - other)


def test_the_profile_follows_its_line_through_every_image(model, compared):
    compared.views.view.choose("Line profile")
    profile, shot = compared.views.profile, model.layers["shot"]
    profile.line.data = [np.array([shot.data_to_world((5, 11)), shot.data_to_world((30, 11))])]
    assert list(profile.plot.series) == ["input", "40 steps", "6 steps", "reference"]
    for name, curve in profile.plot.series.items():
        np.testing.assert_allclose(curve.yData, model.layers[name].data[5:31, 11], atol=0.01)


def test_the_table_sorts_by_number_and_exports(compared, monkeypatch, tmp_path):
    table = compared.table
    assert table.name_at(0) == "6 steps"
    table.sortByColumn(compared.comparison.columns.index("PSNR (dB)"), Qt.SortOrder.AscendingOrder)
    assert table.name_at(0) == "40 steps"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "a.csv"), ""))
    compared.export.click()
    assert (tmp_path / "a.csv").read_text().splitlines()[1].startswith("6 steps,")


def test_comparing_again_replaces_the_layers_even_if_some_were_deleted(model, compared, settle):
    count = len(model.layers)
    for view in ("Swipe", "Line profile", "Grid"):
        compared.views.view.choose(view)
        model.layers.remove(model.layers["6 steps"])
        compared.views.flip.click()
        compared.views.view.choose("Grid")
        assert visible(model) == ["input", "40 steps", "1/y weights", "40 steps weights"]
        compared.run.click()
        assert settle(compared) == "" and len(model.layers) == count


def test_the_grid_makes_way_for_another_image(model, compared, qtbot):
    model.add_image(np.eye(9), name="other")
    qtbot.waitUntil(lambda: not model.canvas.grid.enabled)
    assert visible(model) == ["shot", "other"]
    compared.views.view.activated.emit(0)
    assert model.canvas.grid.enabled
    model.layers.clear()
    assert not model.canvas.grid.enabled
    compared.views.flip.click()
    assert compared.status.message.text() == ""


def test_a_colour_image_without_a_reference_and_a_saved_recipe(
    model, dock, settle, monkeypatch, tmp_path
):
    add_shot(model, data.astronaut()[100:140, 200:240], reference=False)
    save_recipe(RECIPES["6 steps"], path := tmp_path / "mine.toml")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
    dock.add_recipes.click()
    dock.run.click()
    assert settle(dock) == "" and "held-out (%)" in dock.comparison.columns
    np.testing.assert_array_equal(model.layers["mine.toml"].data, model.layers["6 steps"].data)
    assert model.layers["mine.toml weights"].data.shape == (40, 40)
    for view in ("Swipe", "Difference", "Line profile"):
        dock.views.view.choose(view)
    assert len(dock.views.profile.plot.series) == 4


def test_a_sweep_is_one_layer_with_a_slider(model, dock, settle):
    shot = add_shot(model)
    shot.rotate = 30
    sweep = dock.sweep
    sweep.method.choose("6 steps")
    sweep.setting.choose("iterations")
    sweep.values.editor.value = "60 1 6"
    for _ in range(2):
        sweep.run.click()
        assert "Best: iterations = 6" in settle(sweep)
    assert len(model.layers) == 3 and model.dims.point[0] == 1
    expected = pw.restore(shot.data, PSF, recipe=RECIPES["6 steps"], noise=pw.Noise())
    np.testing.assert_array_equal(sweep.layer.data[1], expected.image)
    np.testing.assert_allclose(
        sweep.layer.data_to_world((1, 5, 9)), (1, *shot.data_to_world((5, 9)))
    )


def test_in_the_window_the_key_flips_a_view_is_cropped_and_a_click_adopts(viewer, settle, qtbot):
    shot = add_shot(viewer)
    dock = with_quick_recipes(viewer.window.add_plugin_dock_widget("photonwise", "Compare")[1])
    viewer.scene.camera.zoom *= 3
    dock.subject.in_view.setChecked(True)
    dock.run.click()
    assert settle(dock) == ""
    part = viewer.layers["input"]
    top, left = shot.world_to_data(part.data_to_world((0, 0))).round().astype(int)
    rows, columns = part.data.shape
    assert left > 0 and columns < 40
    np.testing.assert_array_equal(part.data, shot.data[top : top + rows, left : left + columns])

    qtbot.keyClick(viewer.window._qt_viewer.canvas.native, Qt.Key.Key_K)
    assert "40 steps" in visible(viewer) and "6 steps" not in visible(viewer)

    dock.sweep_fold.set_open(True)
    dock.sweep.method.choose("6 steps")
    dock.sweep.run.click()
    settle(dock.sweep)
    qtbot.wait(100)
    plot = dock.sweep.plot
    spot = plot.getViewBox().mapViewToScene(dock.sweep.points.scatter.points()[4].pos())
    qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=plot.mapFromScene(spot))
    restore = viewer.window.add_plugin_dock_widget("photonwise", "Restore")[1]
    assert restore.method.value.strength == 2 and viewer.dims.point[0] == 4
