"""The PSF widget: makes a PSF from optics, beads or a file, and shows it with its widths."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image as ImageLayer
from napari.viewer import ViewerModel

from photonwise.errors import InputError
from photonwise.gui.beads import BeadsPanel
from photonwise.gui.choosers import Choice, ImageChooser, PsfChooser
from photonwise.gui.dock import Dock
from photonwise.gui.fields import NumberField
from photonwise.gui.layers import KEY, facts, image_of
from photonwise.gui.parts import labelled, row
from photonwise.gui.plot import Plot
from photonwise.image import Image, as_image
from photonwise.physics.psf import PSF, Kernel, Optics, describe, per_channel
from photonwise.physics.psf.kernel import axes_of, profiles, stacked
from photonwise.settings import AUTO


@dataclass(frozen=True)
class Channel:
    """One channel's PSF: as Restore is given it, and as it looks on the image's pixels."""

    description: PSF
    kernel: Kernel


class PsfWidget(Dock):
    """Adds a PSF layer, which Restore then uses."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._channels: list[Channel] = []  # of the PSF that was made last
        self._shown: object = None  # its layer's `unique_id`
        self.image = ImageChooser(self)
        self.beads = BeadsPanel(self, self.image)
        self.psf = PsfChooser(self, "Choose one")
        self.psf.assign(Optics())
        self.source = Choice()
        self.source.offer([("Optics, formula or file", self.psf), ("Beads", self.beads)])
        self.make = self.button("Make PSF", "Add the PSF as a layer.", partial(self._make, False))
        self.extend = self.button(
            "Add as next channel",
            "Join this PSF to the last one, to build up one for each channel.",
            partial(self._make, True),
        )
        self.plot = Plot("distance from the peak (px)", "intensity")
        self.add(
            labelled("Image", self.image, "The image that the PSF is for, or that of the beads."),
            labelled("From", self.source, "Where the PSF comes from."),
            self.psf,
            self.beads,
            row(self.make, self.extend),
            self.status,
            self.plot,
        )
        self.plot.hide()
        self.extend.setEnabled(False)
        for changed in (self.source.changed, self.image.changed):
            changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for panel in (self.psf, self.beads):
            panel.setVisible(panel is self.source.value)
        # What the layer states is shown behind "auto", so it cannot linger for the next layer.
        stated = _stated(image_of(self.image.value)) if self.image.value else {}
        for form in (self.psf.forms.of(Optics), self.beads.form):
            for name, field in form.fields.items():
                if isinstance(field, NumberField) and AUTO in field.declared.choices:
                    hint = f"{AUTO}: {stated[name]}" if stated.get(name) else AUTO
                    field.editor.native.setPlaceholderText(hint)

    def _make(self, extend: bool) -> None:
        layer = self.image.value
        if self.source.value is self.beads:
            self.beads.measure(lambda psfs: self._show(layer, extend, _channels(psfs, None)))
        elif (psf := self.psf.value) is None:
            raise InputError("Choose where the PSF comes from.")
        else:
            work = partial(_channels, psf, layer and image_of(layer))
            self.runner.start(work, partial(self._show, layer, extend))

    def _show(self, beside: ImageLayer | None, extend: bool, made: list[Channel]) -> None:
        channels = self._channels * extend + made
        kernels = [channel.kernel for channel in channels]
        plane = self.viewer.dims.point[-3] if self.viewer.dims.ndim > 2 else 0
        layer = _layer(stacked(kernels), beside, plane)
        descriptions = tuple(channel.description for channel in channels)
        psf = descriptions if len(set(descriptions)) > 1 else descriptions[0]
        layer.metadata[KEY] |= {"role": "psf", "psf": psf}
        for old in [old for old in self.viewer.layers if extend and old.unique_id == self._shown]:
            self.viewer.layers.remove(old)
        self.viewer.add_layer(layer)
        self._channels, self._shown = channels, layer.unique_id
        self.extend.setEnabled(True)
        if "Z" in facts(layer)["axes"]:
            self.viewer.dims.set_point(-3, plane)
        self._describe(kernels)

    def _describe(self, kernels: list[Kernel]) -> None:
        several = len(kernels) > 1
        sizes = [f"Channel {i}: " * several + kernel.summary() for i, kernel in enumerate(kernels)]
        self.status.say(*sizes, *dict.fromkeys(note for k in kernels for note in k.notes))
        values, reach = kernels[-1].values, 3 * max(kernels[-1].widths().values())
        self.plot.wipe()
        for axis, line in reversed(list(zip(axes_of(values), profiles(values), strict=True))):
            self.plot.draw(axis, np.arange(len(line)) - line.argmax(), line / line.max())
        self.plot.setXRange(-reach, reach)
        self.plot.show()


def _stated(image: Image) -> dict[str, str]:
    """What `image` says of each setting, for all its channels."""
    sizes = {"pixel_size": image.spacing.get("X"), "z_step": image.spacing.get("Z")}
    sources = [*image.optics, sizes]
    numbers = {name: [source.get(name) for source in sources] for name in Optics.model_fields}
    return {
        name: ", ".join(dict.fromkeys(f"{v:.4g}" for v in values if isinstance(v, int | float)))
        for name, values in numbers.items()
    }


def _channels(psf: Any, image: Image | None) -> list[Channel]:
    """The PSF of each channel of `image`; a single one if they are all alike."""
    given = per_channel(psf) if isinstance(psf, Image) else psf
    psfs = [describe(one) for one in given] if isinstance(given, Sequence) else [describe(given)]
    if image is None:
        return [Channel(one, one.kernel()) for one in psfs]
    image = as_image(image, psf_dimensions=psfs[0].dimensions)
    psfs = psfs * image.size("C") if len(psfs) == 1 else psfs
    settled = [one.settled(image, channel) for channel, one in enumerate(psfs)]
    count = len(settled) if len(set(settled)) > 1 else 1
    return [Channel(psfs[i], settled[i].kernel(image.spacing)) for i in range(count)]


def _layer(psf: Image, beside: ImageLayer | None, plane: float) -> ImageLayer:
    """`psf` at its true size, inset in the corner of its image, with its focus at `plane`."""
    scale = np.array([psf.spacing.get(axis, 1) for axis in psf.axes], float)
    units = ["µm" if axis in psf.spacing else "pixel" for axis in psf.axes]
    corner = np.zeros(len(scale))
    if beside is not None:
        shared = min(len(psf.axes.removeprefix("C")), beside.ndim)
        scale[-shared:], units[-shared:] = beside.scale[-shared:], beside.units[-shared:]
        corner[-2:] = beside.data_to_world([0] * beside.ndim)[-2:]
    if "Z" in psf.axes:
        corner[-3] = plane - scale[-3] * (psf.size("Z") // 2)
    return ImageLayer(
        psf.data,
        name="PSF",
        scale=scale,
        translate=corner,
        units=units,
        axis_labels=tuple(psf.axes),
        rgb=False,
        colormap="magma",
        gamma=0.5,  # or the rings and the cone would not show
        contrast_limits=(0, float(psf.data.max())),
        metadata={KEY: {"axes": psf.axes}},
    )
