"""The plugin in a real napari window, opened from its menus."""

import napari
import numpy as np
import tifffile
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractButton, QComboBox, QLineEdit

import photonwise as pw
from photonwise.cli import main
from photonwise.gui.launch import open_window, widget_names
from photonwise.gui.parts import Fold


def pick(menu, *path):
    """Click through `menu` along the entries whose texts start with `path`."""
    menu.aboutToShow.emit()
    action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(path[0]))
    return pick(action.menu(), *path[1:]) if path[1:] else action.trigger()


def from_menu(viewer, name):
    pick(viewer.window.plugins_menu, "photonwise", name)
    return viewer.window.dock_widgets[f"{name} (photonwise)"]


def test_the_widget_the_command_and_the_function_give_the_same_pixels(
    viewer, qtbot, settle, tmp_path
):
    pick(viewer.window.file_menu, "Open Sample", "photonwise", "Camera")
    clean = viewer.layers["camera"].data = viewer.layers["camera"].data[100:196, 200:296]

    simulate = from_menu(viewer, "Simulate")
    simulate.degradation.psf.assign(pw.psf.Gaussian(1.3))
    simulate.degradation.exposure.fill({"peak": 60, "seed": 3})
    qtbot.mouseClick(simulate.run, Qt.MouseButton.LeftButton)
    settle(simulate)
    shot = pw.simulate(clean, pw.psf.Gaussian(1.3), peak=60, seed=3)
    np.testing.assert_array_equal(viewer.layers["camera degraded"].data, shot.image)

    restore = from_menu(viewer, "Restore")
    restore.method.choose("wls")
    qtbot.mouseClick(restore.run, Qt.MouseButton.LeftButton)
    said = settle(restore)
    result = pw.restore(shot.image, shot.psf, method="wls", noise=pw.Noise())
    for name, values in {"": result.image, "weights of ": result.weights}.items():
        np.testing.assert_array_equal(viewer.layers[f"{name}wls · camera degraded"].data, values)
    error = np.mean((result.image - shot.truth) ** 2)
    assert f"Restored: PSNR {10 * np.log10(np.ptp(shot.truth) ** 2 / error):.2f} dB" in said

    source, target = tmp_path / "degraded.tif", tmp_path / "restored.tif"
    tifffile.imwrite(source, viewer.layers["camera degraded"].data)
    options = ["--method", "wls", "--poisson", "--sigma", "1.3"]
    assert main(["restore", str(source), "-o", str(target), *options]) == 0
    np.testing.assert_array_equal(pw.read(target).data, result.image)

    qtbot.mouseClick(restore.side_by_side, Qt.MouseButton.LeftButton)
    grid, layers = viewer.canvas.grid, viewer.layers
    cells = {grid.position(i, layers): x.name for i, x in enumerate(layers) if x.visible}
    assert cells == {
        (0, 0): "camera degraded",
        (0, 1): "wls · camera degraded",
        (1, 0): "residual of wls · camera degraded",
        (1, 1): "weights of wls · camera degraded",
    }


def test_docks_fit_and_explain_themselves_in_both_themes(viewer, qtbot):
    viewer.open_sample("photonwise", "filaments_degraded")
    docks = [from_menu(viewer, name) for name in widget_names()]
    for theme in ("light", "dark"):
        viewer.theme = theme
        qtbot.wait(10)
        for dock in docks:
            assert dock.widget().sizeHint().height() <= 700, type(dock)
    for dock in docks:
        for fold in dock.findChildren(Fold):
            fold.set_open(True)
        qtbot.wait(10)
        scroll_bar = dock.verticalScrollBar().sizeHint().width()
        assert dock.widget().minimumSizeHint().width() + scroll_bar <= dock.minimumWidth() <= 450
        for kind in (QAbstractButton, QComboBox, QLineEdit):
            for control in dock.findChildren(kind):
                assert tooltip(control) or not control.isVisibleTo(dock), (type(dock), control)


def test_the_opening_sample_needs_no_typing_and_makes_way_for_a_file(
    viewer, monkeypatch, qtbot, tmp_path
):
    monkeypatch.setattr(napari, "Viewer", lambda **_: viewer)
    restore = open_window().window.dock_widgets["Restore (photonwise)"]
    recipe = restore.request().recipe()
    assert recipe.psf and recipe.noise and restore.inputs.reference.value
    tifffile.imwrite(tmp_path / "mine.tif", np.eye(40))
    opened = viewer.open(tmp_path / "mine.tif", plugin="photonwise")
    qtbot.waitUntil(lambda: list(viewer.layers) == opened)
    recipe = restore.request().recipe()
    assert (restore.inputs.layers, recipe.psf, recipe.noise) == (opened, None, None)


def tooltip(widget):
    """Qt shows the tooltip of the nearest ancestor that has one."""
    return widget and (widget.toolTip() or tooltip(widget.parentWidget()))
