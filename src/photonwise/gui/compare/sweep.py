"""Sweeps one setting into a layer with a slider, and plots the score along it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image as ImageLayer
from qtpy.QtCore import QObject, Signal

from photonwise.gui.choosers import Choice
from photonwise.gui.compare.candidates import Candidates
from photonwise.gui.compare.subject import Subject
from photonwise.gui.dock import Dock, Status
from photonwise.gui.fields import NumberField
from photonwise.gui.layers import Snapshot, add_on, contrast
from photonwise.gui.parts import column, labelled
from photonwise.gui.plot import COLOURS, Plot
from photonwise.methods import DEFAULT
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.sweep import Sweep, sweepable, sweeping
from photonwise.progress import Job
from photonwise.settings import AUTO, Declaration

VALUES = Declaration("values", "", "", AUTO, (float, int, tuple), (AUTO,), {})


class SweepSection(QObject):
    about_to_show = Signal()
    adopted = Signal(object)  # the recipe of the point that was clicked

    def __init__(self, dock: Dock, subject: Callable[[], Subject], candidates: Candidates) -> None:
        super().__init__(dock)
        self._viewer, self._subject, self._candidates = dock.viewer, subject, candidates
        self.layer: ImageLayer | None = None
        self._recipes: list[Recipe | None] = []
        self.runner = dock.new_runner()
        self.status = Status(self.runner)
        self.method, self.setting, self.values = Choice(), Choice(), NumberField(VALUES)
        self.run = dock.button("Sweep", "Restore once for each value.", self._start)
        self.plot = Plot("", "")
        self.plot.hide()
        self._marker: Any = None
        self.widget = column(
            labelled("Method", self.method, "The method or recipe to vary."),
            labelled("Setting", self.setting, "The number to vary; r belongs to the noise."),
            labelled("Values", self.values, "Numbers with spaces between; auto tries seven."),
            self.run,
            self.status,
            self.plot,
        )
        candidates.extended.connect(self._list_methods)
        self.method.changed.connect(self._list_settings)
        self.setting.changed.connect(partial(self.values.assign, AUTO))
        self._list_methods()
        dock.listen(self._viewer.dims.events.point, self._mark)
        dock.listen(self._viewer.layers.events.removed, self._removed)

    def _list_methods(self) -> None:
        names = list(self._candidates.recipes)
        self.method.offer([(name, name) for name in names], names.index(DEFAULT))

    def _list_settings(self) -> None:
        names = sweepable(self._candidates.recipes[self.method.value])
        self.setting.offer([(name, name) for name in names])

    def _start(self) -> None:
        typed = self.values.value
        options = {
            "method": self._candidates.recipes[self.method.value],
            "setting": self.setting.value,
            "values": None if typed == AUTO else np.atleast_1d(typed).tolist(),
        }
        self.runner.start(partial(_stacking, self._subject(), options), self._show)

    def _show(self, outcome: tuple[Sweep, Snapshot, np.ndarray]) -> None:
        sweep, source, stack = outcome
        self.about_to_show.emit()
        if self.layer is not None:
            self._viewer.layers.remove(self.layer)
        best = sweep.values.index(sweep.best)
        self._recipes = [entry.recipe for entry in sweep.entries.values()]
        stated = {"role": "sweep", "axes": source.image.axes}
        name, limits = f"{sweep.setting} sweep", contrast(stack[best])
        self.layer = add_on(self._viewer, source, stack, name, stated, contrast_limits=limits)
        self._viewer.dims.set_axis_label(-self.layer.ndim, sweep.setting)

        # The points are evenly spaced, like the slider's steps.
        heading = sweep.columns[1]
        figures = [entry.figures[heading] for entry in sweep.entries.values()]
        self.plot.wipe()
        self.plot.setLabels(bottom=sweep.setting, left=heading)
        self.plot.getAxis("bottom").setTicks([[(i, f"{v:g}") for i, v in enumerate(sweep.values)]])
        self.points = self.plot.plot(figures, pen=COLOURS[0], symbolBrush=COLOURS[0], symbolSize=11)
        self.points.sigPointsClicked.connect(self._clicked)
        self._marker = self.plot.addLine(x=best, pen=COLOURS[1], z=-1)
        self.plot.show()
        self._viewer.dims.set_point(-self.layer.ndim, best)
        self.status.say(f"Best: {sweep.ranking[0]}. Click a point to use it in Restore.")

    def _clicked(self, _curve: object, points: Any, _event: object = None) -> None:
        index = round(points[0].pos().x())
        if self.layer is not None:
            self._viewer.dims.set_point(-self.layer.ndim, index)
        self.adopted.emit(self._recipes[index])

    def _mark(self, *_: object) -> None:
        if self.layer is not None and self._marker and self.layer.ndim <= self._viewer.dims.ndim:
            self._marker.setValue(self._viewer.dims.point[-self.layer.ndim])

    def _removed(self, event: Any) -> None:
        if event.value is self.layer:
            self.layer = None


def _stacking(subject: Subject, options: dict[str, Any]) -> Job[tuple[Sweep, Snapshot, np.ndarray]]:
    """The sweep, and its images along a new first axis with a geometry to match."""
    subject = subject.cropped()
    sweep = yield from sweeping(**options, **subject.arguments)
    stack = np.stack([entry.image for entry in sweep.entries.values()])
    old = subject.source.geometry
    geometry = {
        "rgb": old["rgb"],
        "scale": (1, *old["scale"]),
        "translate": (0, *old["translate"]),
        "units": ("pixel", *old["units"]),
        "axis_labels": (sweep.setting, *old["axis_labels"]),
        # napari applies a transform of fewer dimensions to the last axes.
        **{name: old[name] for name in ("rotate", "affine")},
        "shear": np.r_[np.zeros(len(old["scale"])), old["shear"]],
    }
    image = replace(sweep.input, data=stack, axes="Q" + sweep.input.axes)
    return sweep, replace(subject.source, image=image, geometry=geometry), stack
