"""Everything that the Restore widget has been told, and the jobs that act on it."""

import atexit
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from photonwise.gui.restore.inputs import Inputs
from photonwise.gui.restore.noise import Detector
from photonwise.image import Image
from photonwise.physics.psf import PSF
from photonwise.pipeline.geometry import describe_each
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.restore import restoring
from photonwise.pipeline.result import Result
from photonwise.progress import Job
from photonwise.tuning.metrics import Scores, scores


@dataclass(frozen=True)
class Outcome:
    result: Result
    scores: dict[str, Scores]  # of the input and of the result, if there is a reference
    on_disk: bool


@dataclass(frozen=True)
class Request:
    """A snapshot of the widget. Its methods may be slow, and belong off the GUI thread."""

    inputs: Inputs | None
    psf: Any
    detector: Detector
    rest: Recipe  # all but the PSF and the noise

    def described_psf(self) -> PSF | tuple[PSF, ...] | None:
        return None if self.psf is None else describe_each(self.psf)

    def recipe(self, image: Image | None = None) -> Recipe:
        """The whole recipe. Noise that is stated only in part is completed from the image."""
        if self.detector.needs_image and image is None and self.inputs:
            image = self.inputs.image()
        return self.rest.replace(psf=self.described_psf(), noise=self.detector.noise(image))

    def restoring(self) -> Job[Outcome]:
        assert self.inputs
        image = self.inputs.image()
        scored = self._score("Input", image.data)  # first, so that a wrong reference fails early
        # A lazy result would be computed on the GUI thread, slice by slice, so it goes to disk.
        store = None if isinstance(image.data, np.ndarray) else _scratch_folder()
        try:
            result = yield from restoring(
                image, recipe=self.recipe(image), mask=self.inputs.mask(), store=store
            )
        except BaseException:  # a cancelled job too
            if store:
                shutil.rmtree(store, ignore_errors=True)
            raise
        _ = result.verdict  # judged once, here rather than on the GUI thread
        return Outcome(result, scored | self._score("Restored", result.image), bool(store))

    def _score(self, name: str, pixels: Any) -> dict[str, Scores]:
        assert self.inputs
        if self.inputs.reference is None:
            return {}
        axes = self.inputs.channels[self.inputs.chosen].image.axes
        estimate = self.inputs.split(pixels)[self.inputs.chosen]
        return {name: scores(estimate, self.inputs.reference.data, axes)}


def _scratch_folder() -> Path:
    """An empty folder that lasts as long as any layer could read from it."""
    folder = tempfile.mkdtemp(prefix="photonwise-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
