"""The Train widget: fits a method to a folder of images, and offers the model in Restore."""

import threading
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from napari.viewer import ViewerModel
from qtpy.QtWidgets import QCheckBox

from photonwise.gui.choosers import Choice
from photonwise.gui.dock import Dock
from photonwise.gui.fields import path_field
from photonwise.gui.forms import Form, labelled_field
from photonwise.gui.parts import Fold, labelled
from photonwise.gui.simulate import Degradation
from photonwise.gui.train.job import checkpoint_of, model_file, training_into
from photonwise.gui.train.monitor import Monitor
from photonwise.gui.trained import TRAINED
from photonwise.methods import METHODS
from photonwise.physics.device import choose_device
from photonwise.progress import Progress
from photonwise.training.loop import TrainingProgress
from photonwise.training.schedule import Schedule
from photonwise.training.train import TRAINABLE

SOURCES = [  # which of `training`'s folders each way of learning needs
    ("Clean images", ("folder",)),
    ("Clean and noisy pairs", ("folder", "noisy")),
    ("Noisy images alone", ("noisy",)),
]


class TrainWidget(Dock):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._stop = threading.Event()
        self.source, self.method, self.device = Choice(), Choice(), Choice()
        self.source.offer(SOURCES)
        self.method.offer([(name, name) for name in TRAINABLE])
        best = choose_device().type
        self.device.offer([(f"auto ({best})", None), *((d, d) for d in sorted({best, "cpu"}))])
        self.folders = {
            "folder": path_field("clean folder", "Clean images, of any sizes and depths.", "d"),
            "noisy": path_field("noisy folder", "Raw images; a pair shares its name.", "d"),
        }
        self.degradation = Degradation(self, without=("seed",))
        self.measure, self.published = QCheckBox(), QCheckBox()
        self.measure.setChecked(True)
        self.start = path_field("start from", "A model of yours; empty is the shipped one.", "r")
        self.target = path_field("save as", "The model's file; empty is beside the folder.", "w")
        self.schedule = Form(Schedule)
        self.run = self.button("Train", "Train, or resume a run that was cut short.", self._train)
        self.monitor = Monitor()
        self._rows = {name: labelled_field(field) for name, field in self.folders.items()}
        self._measure_row = labelled(
            "Measure the noise", self.measure, "From the noisy images; otherwise see Detector."
        )
        self._published_row = labelled("As published", self.published, "The paper's algorithm.")
        self.add(
            labelled("Learn from", self.source, "Clean images are degraded as Simulate does it."),
            *self._rows.values(),
            labelled("Method", self.method, "The learned methods go on from the shipped models."),
            self.degradation.widget,
            self._measure_row,
            Fold(
                "Schedule and model",
                self.schedule,
                self._published_row,
                labelled_field(self.start),
                labelled_field(self.target),
            ),
            labelled("Device", self.device, "Where the arithmetic runs."),
            self.run,
            self.status,
            self.monitor.widget,
        )
        self.status.stop_with(self._stop.set, "End now, and keep the best model so far.")
        self.runner.busy_changed.connect(self.run.setDisabled)
        self.source.changed.connect(self._show_what_applies)
        self.method.changed.connect(self._show_what_applies)
        self._show_what_applies()

    def _show_what_applies(self) -> None:
        for name, folder_row in self._rows.items():
            folder_row.setVisible(name in self.source.value)
        self._measure_row.setVisible("noisy" in self.source.value)
        self.degradation.exposure.setVisible("noisy" not in self.source.value)
        self._published_row.setVisible(hasattr(METHODS[self.method.value], "paper"))

    def _train(self) -> None:
        folders = {name: self.folders[name].required() for name in self.source.value}
        kind: Any = METHODS[self.method.value]
        make = getattr(kind, "paper", kind) if self.published.isChecked() else kind
        arguments = {
            **folders,
            **self.degradation.arguments,
            **dict(self.schedule.value),
            "method": make(model=self.start.value),
            "device": self.device.value,
        }
        if "noisy" in folders and self.measure.isChecked():
            arguments["noise"] = None
        path = model_file(self.target.value, next(iter(folders.values())), self.method.value)
        resuming = checkpoint_of(path).exists()
        self._stop.clear()
        self.monitor.widget.hide()
        work = partial(training_into, path, arguments, self._stop)
        self.runner.start(work, partial(self._finish, path), watch=partial(self._watch, resuming))

    def _watch(self, resuming: bool, report: TrainingProgress) -> None:
        self.status.advance(Progress(report.stage, report.step, report.steps))
        if report.seconds_left is not None:
            left = timedelta(seconds=round(report.seconds_left))
            resumed = "Resumed. " * resuming
            self.status.say(f"{resumed}Step {report.step} on {report.device}; {left} left.")
        self.monitor.show(report)

    def _finish(self, path: Path, report: TrainingProgress) -> None:
        self.monitor.show(report)
        if report.best and path.exists():
            TRAINED[path] = report.best.method
            gain = report.best.trained_for["validation_gain"]
            verdict = f"Saved {path}, {gain:.2f} dB better than at the start. Restore lists it."
        else:
            verdict = "Nothing was saved: no step did clearly better than the starting model."
        self.status.say(verdict, *report.notes)
