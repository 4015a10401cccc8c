"""Ways to look at a comparison: a grid, and flip, swipe, difference or profile of a pair."""

from typing import Any

import numpy as np
from napari.experimental import link_layers
from napari.layers import Image as ImageLayer
from napari.layers import Layer
from qtpy.QtCore import QObject, Qt, Slot
from qtpy.QtWidgets import QSlider

from photonwise.gui.choosers import Choice
from photonwise.gui.compare.exhibit import INPUT, TEXTBOOK, Exhibit, Findings
from photonwise.gui.compare.profile import Profile
from photonwise.gui.dock import Dock
from photonwise.gui.grid import Grid
from photonwise.gui.layers import contrast
from photonwise.gui.parts import column, labelled, row
from photonwise.gui.plot import Plot

VIEWS = ("Grid", "Flip", "Swipe", "Difference", "Line profile")
TICKS = np.outer(10.0 ** np.arange(-6, 7), (1, 3)).ravel()  # pyqtgraph's own would overlap
FLIP_KEY = "K"  # one that napari leaves free


class Views(QObject):
    def __init__(self, dock: Dock) -> None:
        super().__init__(dock)
        self._viewer, self._grid = dock.viewer, Grid(dock.viewer)
        self.exhibit: Exhibit | None = None
        self.mixed: ImageLayer | None = None  # the swipe or the difference
        self._edge = 0  # the column where the swipe's first image ends
        self._fitted = 0.0  # the zoom at which the present arrangement shows everything
        self._aside = False
        self.view, self.first, self.second = Choice(), Choice(), Choice()
        self.view.offer([(name, name) for name in VIEWS])
        self.flip = dock.button(f"Flip ({FLIP_KEY})", "Show the other of the two.", self._flip)
        self.swipe = QSlider(Qt.Orientation.Horizontal)
        self.curves = Plot(
            "intensity (photons)",
            "relative weight",
            log_x=True,
            log_y=True,
            legend="bottom left",
            height=250,
        )
        for side in ("bottom", "left"):
            self.curves.getAxis(side).setTicks([[(np.log10(at), f"{at:g}") for at in TICKS]])
        self.profile = Profile(dock)
        self.first.setToolTip("The first of the two images to compare.")
        self.second.setToolTip("The second of the two images to compare.")
        self._pair = row(self.first, self.second, self.flip)
        self._slider = labelled(
            "Divide at", self.swipe, "The first is left of it, the second right."
        )
        self.widget = column(
            labelled("View", self.view, "How to look at the results."),
            self._pair,
            self._slider,
            self.curves,
            self.profile.plot,
        )
        for choice in (self.view, self.first, self.second):
            choice.changed.connect(self.arrange)
        self.view.activated.connect(self._return)
        self.swipe.valueChanged.connect(self._slide)
        dock.listen(self._viewer.layers.events.removed, self._removed)
        self._viewer.bind_key(FLIP_KEY, lambda _viewer: self._flip(), overwrite=True)
        dock.on_close.callback(self._viewer.bind_key, FLIP_KEY, None, overwrite=True)

    def show(self, findings: Findings) -> None:
        """Replace the layers of the last comparison."""
        self.clear()
        self._viewer.fit_to_view()
        self._fitted = self._viewer.scene.camera.zoom
        self.curves.wipe()
        for name, (photons, weights) in findings.curves.items():
            self.curves.draw(name, photons, weights, dots=name == TEXTBOOK)
        exhibit = Exhibit(self._viewer, findings)
        ranking = [*findings.comparison.ranking, INPUT]
        for choice, name in zip((self.first, self.second), ranking, strict=False):
            choice.offer([(name, name) for name in exhibit.images])
            choice.choose(name)
        self.exhibit = exhibit
        self.arrange()
        # What was compared may be a small part of the image.
        part, whole = exhibit.images[INPUT].extent.world, self._viewer.layers.extent.world
        share = np.max(np.ptp(part[:, -2:], axis=0) / np.ptp(whole[:, -2:], axis=0).clip(1e-12))
        if 0 < share < 1:
            self._viewer.scene.camera.center = tuple(part[:, -2:].mean(0))
            self._viewer.scene.camera.zoom = self._fitted / share

    def clear(self) -> None:
        exhibit, self.exhibit, self.mixed = self.exhibit, None, None
        if exhibit:
            self._grid.hide()
            self.profile.hide()
            exhibit.remove()

    @Slot()
    def step_aside(self) -> None:
        """Leave the canvas to other layers, until a view is chosen again."""
        if self.exhibit:
            self._lay_out([])
            self.profile.hide()
            self.exhibit.show_only(None)
            self._aside = True

    def _return(self) -> None:
        if self._aside:
            self.arrange()

    def _lay_out(self, cells: list[list[ImageLayer]]) -> None:
        """Set `cells` in a grid, or with none leave it, and keep the same detail in view."""
        camera = self._viewer.scene.camera
        if not cells and not self._grid.shown:
            return
        centre, magnification = camera.center, camera.zoom / (self._fitted or camera.zoom)
        if cells:
            self._grid.show(cells, columns=len(cells) // 2)
        else:
            self._grid.hide()
        self._fitted = camera.zoom
        if magnification > 1:
            camera.center, camera.zoom = centre, self._fitted * magnification

    def arrange(self) -> None:
        view, exhibit = self.view.value, self.exhibit
        self._pair.setVisible(view != "Grid")
        self._slider.setVisible(view == "Swipe")
        self.curves.setVisible(view != "Line profile")
        if not exhibit or not exhibit.images:
            return
        self._aside = False
        self.profile.hide()
        if self.mixed is not None:
            self._viewer.layers.remove(self.mixed)
        if view == "Grid":
            self._lay_out(exhibit.cells())
            return
        self._lay_out([])
        shown = exhibit.images[self.first.value]
        if view in ("Swipe", "Difference"):
            shown = self.mixed = (self._swiped if view == "Swipe" else self._difference)(exhibit)
        exhibit.show_only(shown)
        if view == "Line profile":
            self.profile.show(exhibit)

    def _flip(self) -> None:
        if not self.exhibit or not self.exhibit.images:
            return
        exhibit, self.exhibit = self.exhibit, None  # so that the changes are shown only once
        first, second = self.first.value, self.second.value
        self.first.choose(second)
        self.second.choose(first)
        if self.view.value == "Grid":
            self.view.choose("Flip")
        self.exhibit = exhibit
        self.arrange()

    def _arrays(self, exhibit: Exhibit) -> list[Any]:
        return [exhibit.images[choice.value].data for choice in (self.first, self.second)]

    def _difference(self, exhibit: Exhibit) -> ImageLayer:
        values = np.subtract(*self._arrays(exhibit), dtype=np.float32)
        values = values.mean(-1) if exhibit.source.geometry["rgb"] else values
        top = contrast(np.abs(values))[1]
        name = f"{self.first.value} minus {self.second.value}"
        look = {"rgb": False, "contrast_limits": (-top, top), "colormap": "coolwarm", "gamma": 1}
        layer = exhibit.add(values, name, {"role": "compared"}, **look)
        layer.colorbar.visible = True
        return layer

    def _swiped(self, exhibit: Exhibit) -> ImageLayer:
        width = exhibit.source.image.size("X")
        if self.swipe.maximum() != width - 1:
            self.swipe.setRange(0, width - 1)
            self.swipe.setValue(width // 2)
        like = exhibit.images[self.first.value]
        look = {name: getattr(like, name) for name in ("contrast_limits", "gamma", "colormap")}
        name = f"{self.first.value} | {self.second.value}"
        values = self._arrays(exhibit)[1].astype(np.float32)
        self.mixed = exhibit.add(values, name, {"role": "compared"}, **look)
        link_layers([like, self.mixed], look)
        self._edge = 0
        self._slide(self.swipe.value())
        return self.mixed

    def _slide(self, edge: int) -> None:
        """Copy only the columns that the edge has passed, so that large stacks keep up."""
        if not self.exhibit or self.mixed is None or self.view.value != "Swipe":
            return
        axis = self.exhibit.source.image.axes.index("X")
        arrays = (self.mixed.data, *self._arrays(self.exhibit))
        mixed, first, second = (np.moveaxis(array, axis, 0) for array in arrays)
        mixed[self._edge : edge] = first[self._edge : edge]
        mixed[edge : self._edge + 1] = second[edge : self._edge + 1]
        mixed[edge] = self.mixed.contrast_limits[1]  # a bright line marks the edge
        self._edge = edge
        self.mixed.refresh()

    def _removed(self, event: Any) -> None:
        layer: Layer = event.value
        if layer is self.mixed:
            self.mixed = None
        if exhibit := self.exhibit:
            exhibit.forget(layer)
            self.exhibit = None  # napari is still removing, so nothing is rearranged now
            for choice in (self.first, self.second):
                choice.offer([(name, name) for name in exhibit.images])
            self.exhibit = exhibit
            if self._grid.shown and not exhibit.images:
                self._viewer.canvas.grid.enabled = False
