"""Drop-down lists of the viewer's layers, and of the ways to give a PSF."""

from collections.abc import Callable
from typing import Any, get_args

from napari.layers import Image as ImageLayer
from napari.layers import Layer
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QVBoxLayout, QWidget
from superqt.utils import signals_blocked

from photonwise.errors import InputError
from photonwise.gui.dock import Dock
from photonwise.gui.forms import Forms
from photonwise.gui.layers import carried, facts, image_of
from photonwise.gui.parts import Menu, labelled
from photonwise.physics.psf import PSF, AnyPSF, Optics
from photonwise.settings import declarations


def is_image(layer: Layer) -> bool:
    """Whether `layer` is an image that can be worked on: not a map, a preview or a PSF."""
    return isinstance(layer, ImageLayer) and facts(layer).get("role") in (None, "restored")


class Choice(Menu):
    """A list of named values. `changed` tells when another one is chosen, by whatever cause."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._values: list[Any] = []  # kept here, as Qt would copy or convert some of them
        self.currentIndexChanged.connect(self.changed)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def choose(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value))

    def offer(self, entries: list[tuple[str, Any]], fallback: int = 0) -> None:
        """Replace the entries. The chosen value stays chosen if it is still among them."""
        before = self.value
        self._values = [value for _, value in entries]
        with signals_blocked(self):
            self.clear()
            self.addItems([text for text, _ in entries])
            kept = before in self._values
            self.setCurrentIndex(self._values.index(before) if kept else fallback)
        if self.value != before:
            self.changed.emit()


class LayerChooser(Choice):
    """The layers that `accepts` passes, kept up to date. With `nothing`, None is offered too."""

    def __init__(
        self, dock: Dock, accepts: Callable[[Layer], bool] = is_image, nothing: str = ""
    ) -> None:
        super().__init__()
        self._layers, self._accepts = dock.viewer.layers, accepts
        self._fixed: list[tuple[str, Any]] = [(nothing, None)] if nothing else []
        events = self._layers.events
        for event in (events.inserted, events.removed, events.renamed):
            dock.listen(event, self.refresh)
        self.refresh()

    def required(self) -> Any:
        """The chosen layer."""
        if self.value is None:
            raise InputError("Open an image first, or a sample from File > Open Sample.")
        return self.value

    def put_first(self, entries: list[tuple[str, Any]]) -> None:
        """Offer `entries`, which are not layers, ahead of the layers."""
        self._fixed = entries
        self.refresh()

    def refresh(self) -> None:
        layers = [(layer.name, layer) for layer in self._layers if self._accepts(layer)]
        self.offer(self._fixed + layers)


class ImageChooser(LayerChooser):
    """The image to work on. It moves to a newly opened one, but not to a result or a truth."""

    def __init__(self, dock: Dock, prefers: Callable[[Layer], bool] | None = None) -> None:
        super().__init__(dock)
        self._prefers = prefers or self._is_data
        self._before: object = None  # the `unique_id` of the layer that it last moved from
        for layer in self._layers:
            self._consider(layer)
        dock.listen(self._layers.events.inserted, self._inserted)

    def give_way_to(self, other: LayerChooser) -> None:
        """Move back if the layer that was just opened turns out to be meant for `other`."""

        def check() -> None:
            layer = other.value
            before = [x for x in self._layers if x.unique_id == self._before and x is not layer]
            if layer is self.value and before:
                self.choose(before[0])
                other.choose(layer)

        other.changed.connect(check)

    def _inserted(self, event: Any) -> None:
        self.refresh()
        self._consider(event.value)

    def _consider(self, layer: Layer) -> None:
        if is_image(layer) and not facts(layer).get("role") and self._prefers(layer):
            self._before = self.value.unique_id
            self.choose(layer)

    def _is_data(self, layer: Layer) -> bool:
        return all(facts(other).get("reference") != layer.name for other in self._layers)


class PsfChooser(QWidget):
    """No PSF, a description with its form, a file, or a layer."""

    changed = Signal()
    _GIVEN = "given"  # one that no form can show: an array, or one for each channel

    def __init__(self, dock: Dock, nothing: str = "None (denoise only)") -> None:
        super().__init__()
        kinds = [kind for kind in get_args(get_args(AnyPSF)[0]) if _has_form(kind)]
        self._entries = [(nothing, None), *((kind.__name__, kind) for kind in kinds)]
        self._given: Any = None
        self._followed = False
        self.menu = LayerChooser(dock, _may_be_psf)
        self.menu.put_first(self._entries)
        self.forms = Forms(sliders=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        tooltip = "The point spread function: a formula, a file, or a layer that shows a point."
        layout.addWidget(labelled("PSF", self.menu, tooltip))
        layout.addWidget(self.forms)
        self.menu.changed.connect(self._chosen)
        self.forms.changed.connect(self.changed)

    @property
    def value(self) -> Any:
        """The choice, as `photonwise.restore` takes it: None, descriptions or an `Image`."""
        chosen = self.menu.value
        if isinstance(chosen, Layer):
            made_here = facts(chosen).get("role") == "psf" and facts(chosen).get("psf")
            return made_here or image_of(chosen)
        if self.forms.current:
            return self.forms.current.value
        return self._given if chosen == self._GIVEN else None

    def assign(self, psf: Any, label: str = "As given") -> None:
        """Show a description. One that has no form is listed under `label`."""
        self._followed = False
        self._given = None if psf is None or _has_form(type(psf)) else psf
        self.menu.put_first(self._entries + [(label, self._GIVEN)] * bool(self._given))
        if psf is not None and not self._given:
            self.forms.of(type(psf)).assign(psf)
        self.menu.choose(self._GIVEN if self._given else psf and type(psf))
        self.changed.emit()

    def follow(self, *layers: Layer | None) -> None:
        """Take the PSF that the channel `layers` carry, and drop that of the layers before."""
        psf = carried(layers, "psf")
        if psf is None and self._followed:
            self.assign(None)
        if psf is None and self.menu.value is None and carried(layers, "optics"):
            psf = Optics()
        if psf is not None:
            self.assign(psf, "From the image")
            self._followed = True

    def take(self, layer: Layer) -> None:
        """Choose `layer` if the PSF widget made it."""
        if facts(layer).get("role") == "psf":
            self.menu.refresh()
            self.menu.choose(layer)

    def _chosen(self) -> None:
        self._followed = False
        self.forms.choose(self.menu.value if isinstance(self.menu.value, type) else None)
        self.changed.emit()


def _has_form(kind: type) -> bool:
    return issubclass(kind, PSF) and bool(declarations(kind))


def _may_be_psf(layer: Layer) -> bool:
    return isinstance(layer, ImageLayer) and facts(layer).get("role") in (None, "psf")
