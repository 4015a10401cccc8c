"""Takes the docs' screenshots by working in a real window.

    python docs/make_screenshots.py

On Linux without a screen, run it under `xvfb-run -a -s "-screen 0 1600x1000x24"`.
"""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

import napari
import numpy as np
from PIL import Image
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QWidget

from photonwise.gui.launch import open_window
from photonwise.gui.restore.widget import RestoreWidget
from photonwise.methods import DEFAULT

DOCS = Path(__file__).resolve().parent


def wait_for(job: object) -> None:
    QTest.qWait(50)
    while job.busy:
        QTest.qWait(50)


def keep(widget: QWidget, name: str) -> None:
    """Save a picture of `widget`, with a palette so that the file is small."""
    QTest.qWait(500)
    widget.grab().save("grabbed.png")
    picture = Image.open("grabbed.png").convert("RGB")
    picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
    picture.save(DOCS / "images" / f"{name}.png", optimize=True)


def zoom_in(viewer: napari.Viewer, factor: float) -> None:
    QTest.qWait(200)
    viewer.fit_to_view(margin=0)
    viewer.scene.camera.zoom *= factor


def front_page(viewer: napari.Viewer, restore: RestoreWidget) -> None:
    for method in ("wls", "nb-lp", DEFAULT):
        restore.method.choose(method)
        restore.run.click()
        wait_for(restore.runner)
    restore.folds["method"].set_open(True)
    restore.side_by_side.click()
    zoom_in(viewer, 2.6)
    keep(restore.window(), "window")
    restore.side_by_side.click()
    restore.folds["method"].set_open(False)


def tutorial(viewer: napari.Viewer, restore: RestoreWidget) -> None:
    exec(re.findall(r"```python\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.S)[0], {})
    viewer.layers.clear()
    viewer.open("tubulin.ome.tif", plugin="photonwise")
    restore.psf.menu.setCurrentText("Optics")
    restore.psf.forms.current.fill({"na": 1.4, "emission": 520})
    restore.run.click()
    wait_for(restore.runner)
    restore.side_by_side.click()
    zoom_in(viewer, 2.4)
    keep(restore.window(), "tutorial-result")
    restore.side_by_side.click()

    restore.folds["noise"].set_open(True)
    restore.noise.calibrate.click()
    wait_for(restore.noise.runner)
    keep(restore.folds["noise"], "tutorial-noise")
    restore.folds["noise"].set_open(False)

    for layer in viewer.layers:
        layer.visible = layer is restore.inputs.image.value
    restore.folds["method"].set_open(True)
    restore.preview.draw.click()
    restore.preview.region.value.add_rectangles(np.array([[120, 190], [260, 270]]))
    wait_for(restore.preview)
    zoom_in(viewer, 2)
    restore.verticalScrollBar().setValue(restore.run.y())
    keep(restore.window(), "tutorial-preview")


def comparison(viewer: napari.Viewer) -> None:
    viewer.layers.clear()
    viewer.open_sample("photonwise", "filaments_degraded")
    compare = viewer.window.add_plugin_dock_widget("photonwise", "Compare", tabify=True)[1]
    compare.parent().raise_()
    compare.run.click()
    wait_for(compare.runner)
    zoom_in(viewer, 2.6)
    keep(compare.window(), "compare")


def main() -> None:
    viewer = open_window()
    viewer.theme = "dark"
    viewer.window.resize(1500, 820)
    restore = viewer.window.dock_widgets["Restore (photonwise)"]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        front_page(viewer, restore)
        tutorial(viewer, restore)
        comparison(viewer)
    viewer.close()


if __name__ == "__main__":
    main()
