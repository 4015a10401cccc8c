"""What a comparison is about: a layer or its visible part, with a PSF and perhaps a reference."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qtpy.QtWidgets import QCheckBox

from photonwise.errors import InputError
from photonwise.gui.choosers import PsfChooser
from photonwise.gui.dock import Dock
from photonwise.gui.layers import Snapshot, carried
from photonwise.gui.parts import Fold, column, labelled
from photonwise.gui.restore.inputs import InputSection
from photonwise.gui.restore.region import Region, region_in_view
from photonwise.pipeline.geometry import describe_each, fitted_mask, name_axes


@dataclass(frozen=True)
class Subject:
    """The layers as they were when a job began."""

    source: Snapshot
    psf: Any
    noise: Any
    reference: Any
    mask: Any
    region: Region | None

    def cropped(self) -> "Subject":
        """Cut to `region`, but for the axes that the blur or the colours span. May read files."""
        if self.region is None:
            return self
        psf = None if self.psf is None else describe_each(self.psf)
        image, _, layout = name_axes(self.source.image, None, psf)
        whole = "C" + layout.space.removesuffix("YX")
        index = tuple(
            slice(0, None) if axis in whole else part
            for axis, part in zip(image.axes, self.region, strict=False)
        )
        geometry = {**self.source.geometry, "translate": self.source.corner(index)}
        source = replace(self.source, image=replace(image, data=image.data[index]))
        return replace(
            self,
            source=replace(source, geometry=geometry),
            reference=None if self.reference is None else self.reference[index],
            mask=None if self.mask is None else fitted_mask(self.mask, image)[index],
            region=None,
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """By the names that `compare` and `sweep` take."""
        names = ("psf", "noise", "reference", "mask")
        return {"image": self.source.image} | {name: getattr(self, name) for name in names}


class SubjectSection:
    """The fields that choose a `Subject`."""

    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self.inputs = InputSection(dock)
        self.psf = PsfChooser(dock)
        self.in_view = QCheckBox()
        more = Fold(
            "Reference, mask and region",
            labelled("Reference", self.inputs.reference, "A clean layer to score against."),
            labelled("Leave out", self.inputs.mask, "A Labels layer; painted pixels do not count."),
            labelled(
                "Only what is in view", self.in_view, "Compare on the present view and frame."
            ),
        )
        self.widget = column(self.inputs.main, self.psf, more)
        self.inputs.layers_changed.connect(self._follow)
        self.inputs.follow()

    @property
    def value(self) -> Subject:
        layer, inputs = self.inputs.image.required(), self.inputs.value
        source = inputs.channels[inputs.chosen]
        reference = None if inputs.reference is None else inputs.reference.data
        if reference is not None and reference.shape != source.image.data.shape:
            raise InputError("The reference must have the image's shape; choose another, or None.")
        region = None
        if self.in_view.isChecked() and not (
            region := region_in_view(self._viewer, layer, None, 2)
        ):
            raise InputError("The image is not in view; move to it, or compare all of it.")
        mask = replace(inputs, channels=(source,)).mask()
        mask = None if mask is None else np.broadcast_to(mask, source.image.data.shape)
        return Subject(source, self.psf.value, carried([layer], "noise"), reference, mask, region)

    def _follow(self) -> None:
        self.psf.follow(self.inputs.image.value)
        self.inputs.show_axes(None)
