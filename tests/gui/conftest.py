import os
import sys

import pytest

HAS_DISPLAY = not sys.platform.startswith("linux") or bool(
    os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
)
if not HAS_DISPLAY:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"  # enough for widgets, but not for a canvas


@pytest.fixture
def viewer(request):
    """A real napari window, which is slow to open: prefer `model` where no canvas is needed."""
    if not HAS_DISPLAY or os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("a napari window needs a display; on Linux, run under xvfb-run")
    return request.getfixturevalue("make_napari_viewer")(show=True)


@pytest.fixture
def model(qapp):
    """A viewer without a window."""
    from napari.components import ViewerModel

    return ViewerModel()


@pytest.fixture
def open_dock(model, qtbot):
    """Makes a dock of the given class on `model`, and closes it as napari would."""
    from qtpy.QtWidgets import QWidget

    holder = QWidget()
    qtbot.addWidget(holder)
    docks = []

    def make(kind):
        docks.append(kind(model))
        docks[-1].setParent(holder)
        return docks[-1]

    yield make
    for dock in docks:
        dock.on_close.close()


@pytest.fixture
def settle(qtbot):
    """Waits until a dock's job has ended, and returns what the dock then says."""

    def wait(dock):
        qtbot.waitUntil(lambda: not dock.runner.busy, timeout=120_000)
        return dock.status.message.text()

    return wait
