"""Opens napari with the plugin docked and a sample loaded."""

import napari
from npe2 import PluginManifest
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
        viewer.add_layer(napari.layers.Layer.create(data, options, kind))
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


def launch() -> None:
    """Open the window and return when it is closed."""
    open_window()
    napari.run()
