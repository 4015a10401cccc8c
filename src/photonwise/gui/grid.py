"""Sets layers side by side in napari's grid, which shares pan and zoom, and puts them back."""

from collections.abc import Sequence

from napari.components import LayerList
from napari.layers import Layer
from napari.viewer import ViewerModel


class Grid:
    """Shows chosen layers in labelled cells, and remembers what was visible before."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._was_visible: dict[object, bool] = {}  # by `unique_id`, so no layer is kept alive

    @property
    def shown(self) -> bool:
        return bool(self._was_visible) and self._viewer.canvas.grid.enabled

    def show(self, cells: Sequence[Sequence[Layer]], columns: int) -> None:
        """Fill the grid row by row. Every cell holds as many layers, one for each channel."""
        layers, grid = self._viewer.layers, self._viewer.canvas.grid
        chosen = [layer for cell in cells for layer in cell]
        named = [cell[0] for cell in cells]
        grid.enabled = False  # or napari rebuilds its views after every step below
        for layer in layers:
            self._was_visible.setdefault(layer.unique_id, layer.visible)
            layer.visible = layer in chosen
            layer.name_overlay.update({"visible": layer in named, "font_size": 8, "box": True})
        _put_first(layers, chosen)
        grid.stride, grid.shape, grid.spacing = len(cells[0]), (-1, columns), 4
        grid.enabled = True
        self._viewer.fit_to_view(margin=0.0)

    def hide(self) -> None:
        """Back to one view, with the layers in the order and visibility of before."""
        layers = self._viewer.layers
        self._viewer.canvas.grid.enabled = False
        by_id = {layer.unique_id: layer for layer in layers}
        _put_first(layers, [by_id[key] for key in self._was_visible if key in by_id])
        for layer in layers:
            layer.visible = self._was_visible.get(layer.unique_id, layer.visible)
            layer.name_overlay.visible = False
        self._was_visible.clear()
        self._viewer.fit_to_view()


def _put_first(layers: LayerList, first: Sequence[Layer]) -> None:
    for place, layer in enumerate(first):
        layers.move(layers.index(layer), place)
