"""Live preview: restores the region in view again whenever a setting or the view changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Shapes
from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtWidgets import QCheckBox

from photonwise.errors import explain
from photonwise.gui.choosers import LayerChooser
from photonwise.gui.dock import Dock
from photonwise.gui.layers import PLACEMENT, Snapshot, add_on, facts
from photonwise.gui.parts import Text, labelled, row
from photonwise.gui.restore.inputs import InputSection
from photonwise.gui.restore.previewing import (
    Prepared,
    preparing,
    restoring_region,
    without_strength,
)
from photonwise.gui.restore.region import Region, region_in_view
from photonwise.gui.restore.request import Request
from photonwise.gui.restore.results import blending
from photonwise.progress import Progress

PATIENCE = 250  # ms that a newer change waits for a picture, so that a drag shows some


class Preview(QObject):
    """Keeps one layer for each channel, and at most one job."""

    shown = Signal()  # a new picture is in the layers

    def __init__(self, dock: Dock, inputs: InputSection, request: Callable[[], Request]) -> None:
        super().__init__(dock)
        self._viewer, self._inputs, self._request = dock.viewer, inputs, request
        self.runner = dock.new_runner()
        self.layers: list[ImageLayer] = []
        self._prepared: Prepared | None = None
        self._psf_edits = 0
        self._planned: object = None  # what the newest plan is for, whether it is ready or not
        self._is_planned = False
        self._method: Any = None  # as last asked for, strength included
        self._drawn: object = None  # what the newest picture is of
        self._waiting = False
        self._patience = QTimer(self)
        self._patience.setSingleShot(True)
        self._patience.timeout.connect(self._catch_up)

        self.switch = QCheckBox()
        self.region = LayerChooser(dock, lambda layer: isinstance(layer, Shapes), "The view")
        self.draw = dock.button("Draw", "Draw a rectangle to preview.", self._offer_rectangle)
        self.message = Text()
        self.message.hide()
        self.widget = labelled(
            "Live preview",
            row(self.switch, self.region, self.draw),
            "Restore the view, or a rectangle, whenever a setting or the view changes.",
        )
        self.switch.setFixedWidth(22)
        self.draw.setFixedWidth(48)

        self.switch.toggled.connect(self.start_over)
        self.region.changed.connect(self.update)
        self.runner.failed.connect(self._failed)
        viewer, camera = dock.viewer, dock.viewer.scene.camera
        for event in (camera.events.center, camera.events.zoom, viewer.dims.events.point):
            dock.listen(event, self.update)
        dock.listen(viewer.dims.events.order, self.update)
        dock.listen(viewer.dims.events.ndisplay, self.update)
        dock.listen(viewer.layers.events, self._layer_changed)
        dock.on_close.callback(self._close)

    @property
    def busy(self) -> bool:
        return self.runner.busy or self._patience.isActive()

    def start_over(self) -> None:
        """The pixels or the noise have changed, so nothing that was worked out still holds."""
        self.runner.cancel()
        self._prepared = self._planned = None
        self._patience.stop()
        if not self.switch.isChecked():
            self._remove_layers()
            self.message.say()
        self.update()

    def psf_changed(self) -> None:
        self._psf_edits += 1
        self.update()

    def update(self, *_: object) -> None:
        """Catch up as soon as the picture that is on its way has come."""
        self._waiting = self.switch.isChecked()
        if self._waiting and not self._patience.isActive():
            self._patience.start(0)  # changes that come together are answered together

    def _catch_up(self) -> None:
        if not self._waiting:
            return
        self._waiting = False
        try:
            self._inputs.image.required()
            self._start(self._request())
        except ValueError as error:
            self.runner.cancel()
            self._failed(explain(error))

    def _start(self, request: Request) -> None:
        self._method = request.rest.method
        wanted = without_strength(self._method), self._psf_edits
        if wanted != self._planned:
            self._planned, self._is_planned, self._drawn = wanted, False, None
            self.message.say("Working out the automatic settings…")
            self.runner.start(partial(preparing, request, self._prepared), self._ready)
            self._patience.start(PATIENCE)
        elif self._is_planned:
            self._restore_region()

    def _ready(self, prepared: Prepared) -> None:
        self._prepared, self._is_planned = prepared, True
        self.message.say()
        self._restore_region()

    def _restore_region(self) -> None:
        prepared, image = self._prepared, self._inputs.image.value
        assert prepared
        dimensions = len(prepared.plan.layout.space)
        region = region_in_view(self._viewer, image, self.region.value, dimensions)
        if region is None or (self._method, region) == self._drawn:
            return
        self._drawn = self._method, region
        show = partial(self._show, prepared, region)
        work = partial(restoring_region, prepared, self._method, region)
        self.runner.start(work, show, look=_picture, watch=show)
        self._patience.start(PATIENCE)

    def _show(self, prepared: Prepared, region: Region, picture: np.ndarray) -> None:
        channels = prepared.inputs.channels
        if [facts(layer)["source"] for layer in self.layers] != [c.source for c in channels]:
            self._remove_layers()
        for number, part in enumerate(prepared.inputs.split(picture)):
            source = channels[number]
            corner = source.corner(region)
            if number == len(self.layers):
                self.layers.append(self._add(source, part, corner, number))
            else:
                self.layers[number].data = part
                if not np.array_equal(self.layers[number].translate, corner):
                    self.layers[number].translate = corner
        self.shown.emit()
        if self._patience.isActive():
            self._patience.start(0)

    def _add(self, source: Snapshot, part: np.ndarray, corner: Any, number: int) -> ImageLayer:
        selected = list(self._viewer.layers.selection)
        limits = self._inputs.layers[number].contrast_limits  # so that the two can be compared
        options = {"translate": corner, "blending": blending(number), "contrast_limits": limits}
        name = f"preview · {source.name}"
        layer = add_on(self._viewer, source, part, name, {"role": "preview"}, **options)
        layer.bounding_box.update({"visible": True, "points": False, "line_color": "yellow"})
        self._viewer.layers.selection = selected  # or a rectangle could no longer be dragged
        return layer

    def _failed(self, sentence: str) -> None:
        self._planned = None
        self._remove_layers()  # a picture made with other settings would mislead
        self.message.say(sentence)

    def _layer_changed(self, event: Any) -> None:
        if event.type == "removed" and event.value in self.layers:
            self.switch.setChecked(False)
        elif event.type in ("data", "paint", *PLACEMENT, "affine", "units"):
            layer = event.sources[0]
            if layer is self.region.value:
                self.update()
            elif layer in (*self._inputs.layers, self._inputs.mask.value):
                self.start_over()

    def _close(self) -> None:
        self._waiting = False
        self._remove_layers()

    def _remove_layers(self) -> None:
        layers, self.layers = self.layers, []
        for layer in layers:
            if layer in self._viewer.layers:
                self._viewer.layers.remove(layer)

    def _offer_rectangle(self) -> None:
        image = self._inputs.image.required()
        shapes = self.region.value or self._viewer.add_shapes(
            name="preview region",
            scale=image.scale[-2:],
            units=image.units[-2:],
            face_color="transparent",
            edge_color="yellow",
        )
        self.region.choose(shapes)
        self._viewer.layers.selection.active = shapes
        shapes.mode = "add_rectangle"
        self.switch.setChecked(True)


def _picture(report: Progress) -> np.ndarray | None:
    return report.picture() if report.picture else None
