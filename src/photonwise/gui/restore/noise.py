"""The detector's noise: measured from the image, except for the values that the user states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from napari.layers import Layer
from qtpy.QtCore import QObject, Signal

from photonwise.errors import InputError
from photonwise.gui.choosers import LayerChooser
from photonwise.gui.dock import Dock, Status
from photonwise.gui.fields import NumberField, as_text
from photonwise.gui.forms import labelled_field
from photonwise.gui.layers import carried, image_of
from photonwise.gui.parts import column, labelled, row
from photonwise.gui.plot import Plot
from photonwise.gui.restore.inputs import Inputs, InputSection
from photonwise.image import Image, as_image
from photonwise.physics.noise import Noise
from photonwise.pipeline.calibrate import noise_reports
from photonwise.pipeline.recipe import collapsed
from photonwise.settings import AUTO, dealt, declarations
from photonwise.tuning.calibration import NoiseReport


@dataclass(frozen=True)
class Detector:
    """What the user knows of the noise. A stated value is a number, or a tuple of one a channel."""

    stated: Mapping[str, Any]
    dark: Image | None = None
    repeats: Image | None = None

    @property
    def needs_image(self) -> bool:
        told = self.stated or self.dark or self.repeats
        return bool(told) and self.stated.keys() != Noise.model_fields.keys()

    @property
    def is_plain(self) -> bool:
        """Whether all that is known is one number for each of some settings."""
        return len(self._by_channel()) == 1 and not (self.dark or self.repeats)

    def noise(self, image: Image | None) -> Noise | tuple[Noise, ...] | None:
        """The noise for a recipe; None leaves all of it to calibration."""
        if self.needs_image:
            if image is None:
                raise InputError("Open an image to measure the rest of the noise from.")
            noises = [report.noise for report in self.reports(image)]
        else:
            noises = [Noise(**values) for values in self._by_channel() if values]
        return tuple(noises) if len(noises) > 1 else next(iter(noises), None)

    def reports(self, image: Image) -> list[NoiseReport]:
        measure = partial(noise_reports, image, dark=self.dark, repeats=self.repeats)
        stated = self._by_channel()
        if len(stated) == 1:
            return measure(**stated[0])
        if len(stated) != (channels := as_image(image).size("C")):
            raise InputError(
                f"Give each noise setting one number, or one for each of the {channels} channels."
            )
        return [measure(**values)[channel] for channel, values in enumerate(stated)]

    def _by_channel(self) -> list[dict[str, Any]]:
        return dealt({name: v if isinstance(v, tuple) else [v] for name, v in self.stated.items()})


class NoiseSection(QObject):
    changed = Signal()

    def __init__(self, dock: Dock, inputs: InputSection) -> None:
        super().__init__(dock)
        self._inputs = inputs
        self._followed = False
        self.runner = dock.new_runner()
        self.status = Status(self.runner)
        self.fields = {
            declared.name: NumberField(
                replace(
                    declared,
                    choices=(AUTO,),
                    help=f"{declared.help} Empty is measured; several numbers are one a channel.",
                )
            )
            for declared in declarations(Noise)
        }
        self.dark = LayerChooser(dock, nothing="None")
        self.repeats = LayerChooser(dock, nothing="None")
        self.calibrate = dock.button(
            "Calibrate",
            "Measure the empty fields, and show what was found.",
            self._calibrate,
            self.status,
        )
        clear = dock.button("Clear", "Leave every value to be measured.", self._clear)
        self.plot = Plot("mean (units)", "variance (units²)", legend="top left")
        self.plot.hide()
        self.widget = column(
            *map(labelled_field, self.fields.values()),
            labelled("Dark frames", self.dark, "Frames taken with no light; they give the offset."),
            labelled("Repeats", self.repeats, "Several frames of one unchanging scene."),
            row(self.calibrate, clear),
            self.status,
            self.plot,
        )
        edits = [field.changed for field in self.fields.values()]
        for edit in (*edits, self.dark.changed, self.repeats.changed):
            edit.connect(self.changed)
        self.changed.connect(self._forget)

    @property
    def value(self) -> Detector:
        stated = {name: field.value for name, field in self.fields.items() if field.value != AUTO}
        dark, repeats = (x.value and image_of(x.value) for x in (self.dark, self.repeats))
        return Detector(stated, dark, repeats)

    def assign(self, noise: Noise | Sequence[Noise] | None) -> None:
        self._followed = False
        for name, field in self.fields.items():
            field.assign(AUTO if noise is None else _of_each(noise, name))
        self.changed.emit()

    def follow(self, layers: Sequence[Layer]) -> None:
        """Take the noise that the channel `layers` carry, and drop that of the layers before."""
        noise = carried(layers, "noise")
        if noise or self._followed:
            self.assign(noise)
        self._followed = bool(noise)
        self._forget()

    def show_measured(self, noise: Noise | Sequence[Noise] | None) -> None:
        """Show in grey, in the empty fields, what "auto" came to."""
        for name, field in self.fields.items():
            found = "" if noise is None else f": {as_text(_of_each(noise, name), digits=3)}"
            field.editor.native.setPlaceholderText(AUTO + found)

    def _clear(self) -> None:
        self.assign(None)

    def _forget(self) -> None:
        """Take down a measurement that no longer belongs to the image and the stated values."""
        self.runner.cancel()
        self.show_measured(None)
        self.status.say()
        self.plot.hide()

    def _calibrate(self) -> None:
        self.runner.start(partial(_measure, self.value, self._inputs.value), self._show)

    def _show(self, reports: list[NoiseReport]) -> None:
        self.show_measured([report.noise for report in reports])
        self.plot.wipe()
        names = [f"channel {c + 1}" if len(reports) > 1 else "" for c in range(len(reports))]
        for name, report in zip(names, reports, strict=True):
            self.plot.draw(name or "measured", report.means, report.variances, dots=True)
            self.plot.draw(f"{name} fitted".strip(), report.means, report.fitted)
        self.plot.setVisible(any(len(report.means) for report in reports))
        self.status.say(
            *(
                f"{name.capitalize()}: " * bool(name) + r.summary
                for name, r in zip(names, reports, strict=True)
            )
        )


def _measure(detector: Detector, inputs: Inputs) -> list[NoiseReport]:
    return detector.reports(inputs.image())


def _of_each(noise: Noise | Sequence[Noise], name: str) -> float | tuple[float, ...]:
    return collapsed(
        [getattr(each, name) for each in ([noise] if isinstance(noise, Noise) else noise)]
    )
