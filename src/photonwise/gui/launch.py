"""Opens napari with the plugin docked and a sample loaded."""

from functools import partial
from typing import Any

import napari
from napari.layers import Layer
from napari.viewer import ViewerModel
from npe2 import PluginManifest
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication

from photonwise.gui.samples import default_sample


def widget_names() -> list[str]:
    """The plugin's widgets, as its manifest lists them."""
    widgets = PluginManifest.from_distribution("photonwise").contributions.widgets
    return [widget.display_name for widget in widgets or ()]


def open_window() -> napari.Viewer:
    """The window, with every widget as a tab and Restore in front."""
    viewer = napari.Viewer(title="photonwise")
    for data, options, kind in default_sample():
        viewer.add_layer(Layer.create(data, options, kind))
    _make_way_for_files(viewer)
    docks = {
        name: viewer.window.add_plugin_dock_widget("photonwise", name, tabify=True)[0]
        for name in widget_names()
    }
    for name, dock in docks.items():
        dock.setWindowTitle(name)  # five tabs have no room for the plugin's name as well
    docks["Restore"].raise_()
    QApplication.processEvents()  # the canvas must have its size before the view is fitted to it
    viewer.fit_to_view()
    return viewer


def _make_way_for_files(viewer: ViewerModel) -> None:
    """Show the first image that is opened, which the sample would otherwise cover or dwarf."""
    sample = [layer.unique_id for layer in viewer.layers]

    def make_way(earlier: list[Layer], untouched: bool, opened: Layer) -> None:
        viewer.canvas.grid.enabled = False
        for layer in earlier:
            layer.visible = False
            if untouched:  # the sample can be opened again; what was made from it cannot
                viewer.layers.remove(layer)
        viewer.fit_to_view(layers=[opened])

    def inserted(event: Any) -> None:
        opened = event.value
        if opened.source.path or opened.source.sample:
            viewer.layers.events.inserted.disconnect(inserted)
            earlier = [layer for layer in viewer.layers if layer is not opened]
            untouched = [layer.unique_id for layer in earlier] == sample
            # No layer may be removed while napari is still inserting one.
            QTimer.singleShot(0, partial(make_way, earlier, untouched, opened))

    viewer.layers.events.inserted.connect(inserted)


def launch() -> None:
    """Open the window and return when it is closed."""
    open_window()
    napari.run()
