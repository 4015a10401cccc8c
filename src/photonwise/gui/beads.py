"""The part of the PSF widget that finds beads, marks them as points, and averages them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Points
from qtpy.QtWidgets import QVBoxLayout, QWidget

from photonwise.gui.choosers import ImageChooser
from photonwise.gui.dock import Dock
from photonwise.gui.forms import Form
from photonwise.gui.layers import KEY, facts, image_of
from photonwise.physics.psf import Array, Beads, find_beads, from_beads
from photonwise.physics.psf.measured import volumes

MARK_SIZE = 14  # pixels


class BeadsPanel(QWidget):
    """The marks are flat, so that they show, and can be edited, in every plane."""

    def __init__(self, dock: Dock, image: ImageChooser) -> None:
        super().__init__()
        self._dock, self._image = dock, image
        self.form = Form(Beads)
        self.find_button = dock.button(
            "Find beads", "Mark the beads that are fit to average, replacing any marks.", self._find
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.form)
        layout.addWidget(self.find_button)

    def measure(self, done: Callable[[list[Array]], object]) -> None:
        """Average the marked beads, or else find and mark them, for each channel."""
        layer, settings = self._image.required(), dict(self.form.value)
        image, marks = image_of(layer), self._marks(layer)
        marked = None if marks is None else _pixels(layer, marks)

        def work() -> tuple[np.ndarray, list[Array]]:
            points = find_beads(image) if marked is None else marked
            channels = range(len(volumes(image)))
            return points, [from_beads(image, points, channel=c, **settings) for c in channels]

        def finish(result: tuple[np.ndarray, list[Array]]) -> None:
            if marked is None:
                self._mark(layer, result[0])
            done(result[1])

        self._dock.runner.start(work, finish)

    def _find(self) -> None:
        layer = self._image.required()
        self._dock.runner.start(partial(find_beads, image_of(layer)), partial(self._mark, layer))

    def _marks(self, layer: ImageLayer) -> Points | None:
        points = (other for other in self._dock.viewer.layers if isinstance(other, Points))
        return next((p for p in points if facts(p).get("source") == layer.unique_id), None)

    def _mark(self, layer: ImageLayer, points: np.ndarray) -> None:
        world = [layer.data_to_world([0] * (layer.ndim - 2) + [*p[-2:]])[-2:] for p in points]
        if (old := self._marks(layer)) is not None:
            self._dock.viewer.layers.remove(old)
        self._dock.viewer.add_points(
            world,
            name=f"beads of {layer.name}",
            units=layer.units[-2:],
            size=MARK_SIZE * abs(layer.scale[-1]),
            face_color="transparent",
            border_color="cyan",
            metadata={KEY: {"role": "beads", "source": layer.unique_id}},
        )
        if points.shape[1] == 3 == layer.ndim:  # go to where the beads are in focus
            self._dock.viewer.dims.set_point(-3, layer.data_to_world(np.median(points, 0))[0])
        self._dock.status.say(
            f"Beads marked: {len(points)}. Add or delete points as you see fit, then make the PSF."
        )


def _pixels(layer: ImageLayer, marks: Points) -> np.ndarray:
    """Where the marks lie on `layer`, as rows and columns."""
    ahead = layer.data_to_world([0] * layer.ndim)[:-2]
    return np.array(
        [layer.world_to_data([*ahead, *marks.data_to_world(p)])[-2:] for p in marks.data]
    )
