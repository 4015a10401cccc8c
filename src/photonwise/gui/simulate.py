"""The Simulate widget: blurs a clean image and records it with few photons."""

from functools import partial
from typing import Any

from napari.layers import Layer
from napari.viewer import ViewerModel

from photonwise.gui.choosers import ImageChooser, PsfChooser
from photonwise.gui.dock import Dock
from photonwise.gui.forms import Form
from photonwise.gui.layers import Snapshot, add_on, facts, snapshot
from photonwise.gui.parts import Fold, column, labelled
from photonwise.physics.noise import Noise
from photonwise.physics.psf import Gaussian
from photonwise.pipeline.simulate import Exposure, Shot, simulate


class Degradation:
    """The fields that say how a clean image is blurred and recorded."""

    def __init__(self, dock: Dock, without: tuple[str, ...] = ()) -> None:
        self.psf = PsfChooser(dock, "None (noise only)")
        self.psf.assign(Gaussian())
        self.exposure = Form(Exposure, sliders=True, without=without)
        self.noise = Form(Noise)
        self.widget = column(self.psf, self.exposure, Fold("Detector", self.noise))

    @property
    def arguments(self) -> dict[str, Any]:
        """The fields, by the names that `simulate` and `train` take."""
        exposure = {name: getattr(self.exposure.value, name) for name in self.exposure.fields}
        return {"psf": self.psf.value, "noise": self.noise.value, **exposure}


class SimulateWidget(Dock):
    """Adds the degraded image, which carries its PSF and noise, and its truth."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.image = ImageChooser(self, prefers=_is_clean)
        self.degradation = Degradation(self)
        self.run = self.button("Simulate", "Blur the image and add noise.", self._simulate)
        self.add(
            labelled("Clean image", self.image, "The layer to degrade."),
            self.degradation.widget,
            self.run,
            self.status,
        )

    def _simulate(self) -> None:
        clean = snapshot(self.image.required())
        work = partial(simulate, clean.image, **self.degradation.arguments)
        self.runner.start(work, partial(self._show, clean))

    def _show(self, clean: Snapshot, shot: Shot) -> None:
        axes = {"axes": shot.axes}
        truth = add_on(self.viewer, clean, shot.truth, f"{clean.name} truth", axes, visible=False)
        carried = axes | {"psf": shot.psf, "noise": shot.noise, "reference": truth.name}
        layer = add_on(self.viewer, clean, shot.image, f"{clean.name} degraded", carried)
        self.status.say(f"Added {layer.name}. Restore knows its PSF, its noise and its truth.")


def _is_clean(layer: Layer) -> bool:
    return not {"noise", "source"} & facts(layer).keys()
