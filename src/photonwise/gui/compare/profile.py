"""A line that the user drags over the image, and every reconstruction's values along it."""

from typing import Any

import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Shapes
from scipy.ndimage import map_coordinates

from photonwise.gui.compare.exhibit import INPUT, Exhibit
from photonwise.gui.dock import Dock
from photonwise.gui.layers import KEY
from photonwise.gui.plot import Plot

MOST_SAMPLES = 8192


class Profile:
    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self._exhibit: Exhibit | None = None
        self.line: Shapes | None = None
        self.plot = Plot("along the line (px)", "intensity")
        self.plot.hide()
        dock.listen(self._viewer.dims.events.point, self._draw)
        dock.listen(self._viewer.layers.events, self._layer_changed)

    def show(self, exhibit: Exhibit) -> None:
        if self.line is None:
            self.line = exhibit.adopt(self._new_line(next(iter(exhibit.images.values()))))
        self._exhibit, self.line.visible, self.line.mode = exhibit, True, "direct"
        layers = self._viewer.layers
        layers.move(layers.index(self.line), len(layers))
        layers.selection.active = self.line
        self.plot.wipe()
        self.plot.show()
        self._draw()

    def hide(self) -> None:
        self._exhibit = None
        self.plot.hide()
        if self.line is not None:
            self.line.visible = False

    def _new_line(self, image: ImageLayer) -> Shapes:
        """Across the middle of `image`. It is flat, so that it shows in every plane."""
        low, high = image.extent.world[:, -2:]
        ends = low + (high - low) * np.array([(0.5, 0.25), (0.5, 0.75)])
        line = self._viewer.add_shapes(
            [ends],
            shape_type="line",
            name="line profile",
            units=image.units[-2:],
            edge_color="yellow",
            edge_width=(high - low).max() / 300,
            metadata={KEY: {"role": "profile"}},
        )
        line.selected_data = {0}
        return line

    def _layer_changed(self, event: Any) -> None:
        if event.type == "removed" and event.value is self.line:
            self.line = None
        elif event.type in ("data", "set_data") and event.sources[0] is self.line:
            self._draw()

    def _draw(self, *_: object) -> None:
        if not self._exhibit or self.line is None or not self.line.data:
            return
        ahead = self._viewer.dims.point[:-2]
        ends = [(*ahead, *self.line.data_to_world(self.line.data[-1][i])) for i in (0, -1)]
        for name, layer in self._exhibit.images.items():
            self.plot.draw(name, *_along(layer, ends), dots=name == INPUT)


def _along(layer: ImageLayer, ends: list[tuple[float, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """Distances in pixels, and the layer's values there; colours are averaged."""
    start, stop = (np.array(layer.world_to_data(end)) for end in ends)
    index = np.clip(start[:-2].round(), 0, np.array(layer.data.shape[: layer.ndim - 2]) - 1)
    plane = np.atleast_3d(layer.data[tuple(index.astype(int))])
    length = np.linalg.norm(stop - start)
    count = min(round(length) + 1, MOST_SAMPLES)
    points = np.linspace(start[-2:], stop[-2:], count).T
    colours = [
        map_coordinates(colour, points, float, order=1, cval=np.nan)
        for colour in np.moveaxis(plane, -1, 0)
    ]
    return np.linspace(0, length, count), np.mean(colours, axis=0)
