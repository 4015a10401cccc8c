"""How quickly the live preview answers, in a real napari window.

    python benchmarks/preview.py

Each row previews a rectangle in the middle of a larger image and moves the strength slider.
The times run from the move until the picture is in its layer, and are medians. "GUI held" is
the longest that the event loop went unanswered during the moves, napari's drawing included; where
OpenGL is done in software, as under Xvfb, `--no-canvas` leaves the drawing out.
"""

import argparse
import threading
import time
from collections.abc import Callable

import napari
import numpy as np
from napari.components import ViewerModel
from napari.qt import get_qapp
from qtpy.QtCore import QEventLoop, QTimer

import photonwise as pw
from photonwise.gui.restore.widget import RestoreWidget
from photonwise.gui.samples import scene
from photonwise.methods import DEFAULT

CASES = {  # the scene, the image's shape, the region's side, and the PSF
    "256x256": ("filaments", (1024, 1024), 256, pw.psf.Gaussian(1.3)),
    "32x128x128": ("nucleus", (32, 256, 256), 128, pw.psf.Gaussian((2, 1.3, 1.3))),
}


def wait_until(done: Callable[[], bool]) -> float:
    """Run the event loop until `done`, and return the longest that it was held, in seconds."""
    loop, timer, beats = QEventLoop(), QTimer(), [time.perf_counter()]

    def beat() -> None:
        beats.append(time.perf_counter())
        if done():
            loop.quit()

    timer.timeout.connect(beat)
    timer.start(4)
    loop.exec()
    timer.stop()
    return float(np.diff(beats).max())


def load(viewer: ViewerModel, dock: RestoreWidget, case: str) -> None:
    name, shape, side, psf = CASES[case]
    clean = scene(name).data[tuple(map(slice, shape))]
    clean = np.pad(clean, [(0, n - m) for n, m in zip(shape, clean.shape, strict=True)], "wrap")
    viewer.layers.clear()
    viewer.add_image(pw.simulate(clean, psf, peak=60).image)
    viewer.dims.ndisplay = len(shape)
    dock.psf.assign(psf)
    first = (shape[-1] - side) // 2
    corners = np.array([[first] * 2, [first + side - 1] * 2])
    dock.preview.region.choose(viewer.add_shapes(corners, face_color="transparent"))


def time_moves(dock: RestoreWidget, moves: int) -> list[float]:
    """Seconds for the first plan, a first picture and a finished one; and the longest hold."""
    preview, pictures, times, holds = dock.preview, [], [], []
    note = preview.shown.connect(lambda: pictures.append(time.perf_counter()))
    start = time.perf_counter()
    preview.switch.setChecked(True)
    wait_until(lambda: not preview.busy)
    if not pictures:
        raise SystemExit(preview.message.text())
    switching_on = pictures[0] - start
    for move in range(moves):
        pictures.clear()
        start = time.perf_counter()
        dock.method.form.fields["strength"].slider.value = 98 - move
        holds.append(wait_until(lambda: not preview.busy))
        times.append((pictures[0] - start, pictures[-1] - start))
    preview.shown.disconnect(note)
    preview.switch.setChecked(False)
    return [switching_on, *np.median(times, axis=0), max(holds)]


def time_cancel(dock: RestoreWidget) -> float:
    """The longest that a full run works on after Cancel, at a few moments of the run."""
    delays = []
    for moment in (0.1, 0.4, 1.2):
        due, free = time.perf_counter() + moment, threading.Event()
        dock.run.click()
        wait_until(lambda due=due: time.perf_counter() > due)
        start = time.perf_counter()
        dock.status.cancel.click()
        dock.runner.start(free.set, lambda _: None)  # it cannot begin before the run has ended
        wait_until(free.is_set)
        delays.append(time.perf_counter() - start)
    return max(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--methods", nargs="+", default=list(dict.fromkeys([DEFAULT, "rl", "tv"])))
    parser.add_argument("--regions", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--moves", type=int, default=9)
    parser.add_argument("--no-canvas", action="store_true")
    options = parser.parse_args()

    _application = get_qapp()
    viewer = ViewerModel() if options.no_canvas else napari.Viewer()
    dock = RestoreWidget(viewer)
    if not options.no_canvas:
        viewer.window.add_dock_widget(dock)
    print("| region | method | switching on | first picture | finished | GUI held | Cancel |")
    print("|---" * 7 + "|")
    for case in options.regions:
        for method in options.methods:
            load(viewer, dock, case)
            dock.method.choose(method)
            dock.method.defaults.click()
            seconds = [*time_moves(dock, options.moves), time_cancel(dock)]
            print("|", " | ".join([case, method, *(f"{s * 1e3:.0f} ms" for s in seconds)]), "|")
    dock.on_close.close()


if __name__ == "__main__":
    main()
