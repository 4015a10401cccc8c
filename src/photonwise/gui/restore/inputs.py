"""Which pixels to restore: the image, its axes, its other channels, a mask and a reference."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from napari.layers import Image as ImageLayer
from napari.layers import Labels, Layer
from qtpy.QtCore import QObject, Qt, Signal
from qtpy.QtWidgets import QLineEdit, QListWidget, QListWidgetItem
from superqt.utils import signals_blocked

from photonwise.errors import InputError
from photonwise.gui.choosers import ImageChooser, LayerChooser, is_image
from photonwise.gui.dock import Dock
from photonwise.gui.layers import Snapshot, axes_of, facts, image_of, joined, snapshot
from photonwise.gui.parts import column, labelled
from photonwise.image import UNKNOWN, Image, as_image, fallback_axes


@dataclass(frozen=True)
class Inputs:
    """The chosen layers as they were when a job began."""

    channels: tuple[Snapshot, ...]  # one, or those that napari has split into layers
    chosen: int  # the one that is named in the Image field, and that `reference` belongs to
    reference: Image | None
    painted: Any  # labels that are not zero where pixels are to be left out, or None
    painted_source: Hashable

    def image(self) -> Image:
        return joined(*(channel.image for channel in self.channels))

    def mask(self) -> Any:
        return None if self.painted is None else self.painted == 0

    def split(self, array: Any) -> list[Any]:
        """An array shaped like `image()`, as one for each layer."""
        return list(array) if len(self.channels) > 1 else [array]


class InputSection(QObject):
    """The fields that choose `Inputs`. Axes and channels appear only where there is a choice."""

    changed = Signal()
    layers_changed = Signal()  # another image, or other channels, were chosen

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock)
        self._layers = dock.viewer.layers
        self._others: list[ImageLayer] = []
        self.image = ImageChooser(dock)
        self.axes = QLineEdit()
        self.together = QListWidget()
        self.together.setFixedHeight(66)
        self.together.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # channels differ at the end
        self.together.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.mask = LayerChooser(dock, lambda layer: isinstance(layer, Labels), "None")
        self.reference = LayerChooser(dock, nothing="None")
        self._axes_row = labelled(
            "Axes",
            self.axes,
            "A letter for each axis: T time, C channel, Z, Y and X space. Type to correct them.",
        )
        self._together_row = labelled(
            "With channels", self.together, "Other layers to restore as channels of this image."
        )
        self.main = column(labelled("Image", self.image, "The layer to restore."), self._axes_row)
        self.more = column(
            self._together_row,
            labelled("Leave out", self.mask, "A Labels layer; painted pixels get weight zero."),
            labelled("Reference", self.reference, "A clean layer to score the result against."),
        )
        self.image.changed.connect(self.follow)
        self.axes.editingFinished.connect(self.changed)
        self.mask.changed.connect(self.changed)
        self.together.itemChanged.connect(self.layers_changed)
        self.layers_changed.connect(self.changed)
        events = self._layers.events
        for event in (events.inserted, events.removed, events.renamed):
            dock.listen(event, self._list_others)

    @property
    def layers(self) -> list[ImageLayer]:
        """The layers to restore, in the order of their channels."""
        ticks = [self.together.item(i) for i in range(self.together.count())]
        ticked = [
            layer
            for layer, tick in zip(self._others, ticks, strict=True)
            if tick and tick.checkState() == Qt.CheckState.Checked
        ]
        return [layer for layer in self._layers if layer is self.image.value or layer in ticked]

    @property
    def value(self) -> Inputs:
        image, reference, mask = self.image.required(), self.reference.value, self.mask.value
        return Inputs(
            channels=tuple(snapshot(layer, self.axes.text()) for layer in self.layers),
            chosen=self.layers.index(image),
            reference=None if reference is None else image_of(reference),
            painted=None if mask is None else mask.data,
            painted_source=None if mask is None else mask.unique_id,
        )

    def follow(self) -> None:
        """Start afresh from what the chosen image says of itself."""
        image = self.image.value
        truth = facts(image).get("reference") if image else None
        self.reference.choose(next((x for x in self._layers if x.name == truth), None))
        self.mask.choose(None)
        self.axes.clear()
        self._axes_row.setVisible(image is not None and image.ndim > 2)
        self._others = []
        self.together.clear()
        self._list_others()
        self.layers_changed.emit()

    def show_axes(self, psf_dimensions: int | None) -> None:
        """Show the axes that will be used unless others are typed."""
        if (layer := self.image.value) is None:
            return
        named = axes_of(layer)
        try:
            guess = as_image(image_of(layer), None, psf_dimensions).axes
        except InputError:
            guess = named
        self.axes.setPlaceholderText(f"{guess} (a guess)" if UNKNOWN in named else named)

    def suggest_axes(self, axes: str | None) -> None:
        """Take a recipe's `axes`, if the layer does not name its own and they fit."""
        if self.image.value and (fitting := fallback_axes(axes_of(self.image.value), axes)):
            self.axes.setText(fitting)

    def _list_others(self) -> None:
        image, before, listed = self.image.value, self.layers, self._others
        self._others = [layer for layer in self._layers if _could_join(image, layer)]
        # napari shows all but the first of the channels that it splits with additive blending.
        family = [layer for layer in self._others if layer.source == image.source]
        if sum(layer.blending != "additive" for layer in [image, *family] if layer) > 1:
            family = [x for x in family if x.blending == image.blending == "additive"]
        with signals_blocked(self.together):
            self.together.clear()
            for layer in self._others:
                tick = QListWidgetItem(layer.name, self.together)
                ticked = layer in (before if layer in listed else family)
                tick.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self._together_row.setVisible(bool(self._others))
        if self.layers != before:
            self.layers_changed.emit()


def _shape(layer: ImageLayer) -> tuple[int, ...]:
    return tuple(layer.level_shapes[0])[: layer.ndim]


def _could_join(image: ImageLayer | None, other: Layer) -> bool:
    if image is None or other is image or not is_image(other) or "source" in facts(other):
        return False
    return _shape(other) == _shape(image) and "C" not in axes_of(image) + axes_of(other)
