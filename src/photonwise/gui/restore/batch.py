"""Restores every file in a folder with the widget's settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from photonwise.gui.dock import Dock, Status
from photonwise.gui.fields import path_field
from photonwise.gui.forms import Form, labelled_field
from photonwise.gui.parts import column
from photonwise.gui.restore.noise import Detector
from photonwise.gui.restore.request import Request
from photonwise.pipeline.batch import Batch, BatchReport, restoring_files
from photonwise.pipeline.export import Output
from photonwise.progress import Job


class BatchSection:
    def __init__(self, dock: Dock, request: Callable[[], Request]) -> None:
        self._request = request
        self.runner = dock.new_runner()  # its own, so that pressing Restore does not end a batch
        self.status = Status(self.runner)
        self.source = path_field("input folder", "The images to restore.", "d")
        self.target = path_field("output folder", "Where the results go.", "d")
        self.batch = Form(Batch)
        self.output = Form(Output)
        self.run = dock.button(
            "Restore the folder",
            "Restore every image with the settings above. Finished files are skipped.",
            self._start,
            self.status,
        )
        self.runner.busy_changed.connect(self.run.setDisabled)
        self.widget = column(
            labelled_field(self.source),
            labelled_field(self.target),
            self.batch,
            self.output,
            self.run,
            self.status,
        )

    def _start(self) -> None:
        folders = self.source.required(), self.target.required()
        work = partial(_restoring, self._request(), *folders, self.output.value, self.batch.value)
        self.runner.start(work, self._show)

    def _show(self, report: BatchReport) -> None:
        self.status.say(report.summary, *report.failures, *report.notes)


def _restoring(
    request: Request, source: Path, target: Path, output: Output, batch: Batch
) -> Job[BatchReport]:
    detector = request.detector
    # Noise that is stated in part is completed from the folder, not from the image on show.
    stated = detector.stated if detector.needs_image and detector.is_plain else {}
    recipe = (replace(request, detector=Detector({})) if stated else request).recipe()
    return restoring_files([source], target, recipe, output=output, batch=batch, detector=stated)
