"""The Restore widget: an image, a PSF and one button, with everything else folded below."""

from contextlib import suppress
from functools import partial
from typing import Any

from napari.viewer import ViewerModel
from qtpy.QtWidgets import QFileDialog

from photonwise.gui.choosers import PsfChooser
from photonwise.gui.dock import Dock
from photonwise.gui.forms import Form
from photonwise.gui.grid import Grid
from photonwise.gui.parts import Fold, column, row
from photonwise.gui.plot import Plot
from photonwise.gui.restore.batch import BatchSection
from photonwise.gui.restore.convergence import Curve
from photonwise.gui.restore.inputs import Inputs, InputSection
from photonwise.gui.restore.method import MethodSection
from photonwise.gui.restore.noise import NoiseSection
from photonwise.gui.restore.preview import Preview
from photonwise.gui.restore.recipes import RecipeSection
from photonwise.gui.restore.request import Outcome, Request
from photonwise.gui.restore.results import Run, add_result, method_name, newest_result, side_by_side
from photonwise.gui.writer import write_layers
from photonwise.physics.psf import PSF
from photonwise.pipeline.recipe import Recipe
from photonwise.progress import relayed
from photonwise.settings import AUTO


class RestoreWidget(Dock):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.inputs = InputSection(self)
        self.psf = PsfChooser(self)
        self.method = MethodSection(self)
        self.noise = NoiseSection(self, self.inputs)
        self.pixels = Form(Recipe)
        self._level: Any = AUTO  # a recipe's typical brightness, which has no field
        self.preview = Preview(self, self.inputs, self.request)
        self.recipes = RecipeSection(self, self.inputs, self.request, self.assign)
        self.batch = BatchSection(self, self.request)
        self.run = self.button("Restore", "Restore the whole image.", self._restore)
        self.run.setMinimumHeight(30)
        self.side_by_side = self.button(
            "Side by side",
            "Show the input and its results beside their weights; press again to go back.",
            self._arrange,
        )
        self.save = self.button(
            "Save result…", "Write the newest result, with its recipe inside.", self._save
        )
        self._afterwards = row(self.side_by_side, self.save)
        self._afterwards.hide()
        self.convergence = Plot("step", "misfit (1 is noise)")
        self._grid = Grid(self.viewer)
        self.folds = {
            "method": Fold(
                "Method and live preview",
                self.preview.widget,
                self.method.widget,
                self.preview.message,
            ),
            "noise": Fold("Noise", self.noise.widget),
            "pixels": Fold("Channels, mask and reference", column(self.inputs.more, self.pixels)),
            "recipe": Fold("Recipe", self.recipes.widget),
            "batch": Fold("Whole folder", self.batch.widget),
        }
        self.add(self.inputs.main, self.psf, self.run, self.status, self._afterwards)
        self.add(*self.folds.values(), self.convergence)
        self.convergence.hide()

        for chooser in (self.psf.menu, self.inputs.reference, self.noise.dark):
            self.inputs.image.give_way_to(chooser)
        self.inputs.layers_changed.connect(self._follow)
        self.psf.changed.connect(self._show_axes)
        for source in (self.inputs, self.noise, self.pixels):
            source.changed.connect(self.preview.start_over)
        self.noise.changed.connect(self._forget_level)
        self.psf.changed.connect(self.preview.psf_changed)
        self.method.changed.connect(self.preview.update)
        self.runner.busy_changed.connect(self.save.setDisabled)  # saving would end the job
        self.listen(self.viewer.layers.events, self._layer_changed)
        self.inputs.follow()
        for layer in self.viewer.layers:
            self.psf.take(layer)

    def request(self) -> Request:
        """A snapshot of every field."""
        inputs = self.inputs.value if self.inputs.image.value else None
        typed = self.inputs.axes.text().strip().upper() if len(self.inputs.layers) == 1 else ""
        rest = self.pixels.value.replace(
            method=self.method.value, axes=typed or None, level=self._level
        )
        return Request(inputs, self.psf.value, self.noise.value, rest)

    def assign(self, recipe: Recipe) -> None:
        """Set every field from `recipe`."""
        self.pixels.fill(dict(recipe))
        self.inputs.suggest_axes(recipe.axes)
        self.method.assign(recipe.method)
        self.psf.assign(recipe.psf, "From the recipe")
        self.noise.assign(recipe.noise)
        self._level = recipe.level

    def _forget_level(self) -> None:
        self._level = AUTO  # it is in photons, whose size the noise defines

    def _follow(self) -> None:
        self.psf.follow(*self.inputs.layers)
        self.noise.follow(self.inputs.layers)
        count = len(self.inputs.layers)
        self.run.setText(f"Restore {count} channels" if count > 1 else "Restore")
        self._show_axes()

    def _layer_changed(self, event: Any) -> None:
        if event.type == "inserted":
            self.psf.take(event.value)
        elif event.type == "data" and event.sources[0] is self.psf.menu.value:
            self.psf.changed.emit()

    def _show_axes(self) -> None:
        dimensions = None
        with suppress(ValueError, OSError):  # a PSF that is wrong is explained when it is used
            psf = self.psf.value
            psf = psf[0] if isinstance(psf, tuple) else psf
            dimensions = psf and (psf.dimensions if isinstance(psf, PSF) else psf.data.ndim)
        self.inputs.show_axes(dimensions)

    def _restore(self) -> None:
        inputs, request = self.inputs.value, self.request()
        self.preview.switch.setChecked(False)  # it would hide the result, and halve its speed
        curve = Curve(self.convergence)
        work = partial(relayed, request.restoring(), curve.record)
        self.runner.start(work, partial(self._show, inputs, curve), watch=curve.draw)

    def _show(self, inputs: Inputs, curve: Curve, outcome: Outcome) -> None:
        curve.draw()
        result = outcome.result
        arranged = self._grid.shown
        if arranged:
            self._grid.hide()
        self.recipes.source.choose(add_result(self.viewer, inputs, result))
        if arranged:
            side_by_side(self.viewer, self._grid)
        self._afterwards.show()
        if Run.on(inputs).sources == tuple(layer.unique_id for layer in self.inputs.layers):
            self.noise.show_measured(result.recipe.noise)
        self.status.say(
            f"{method_name(result.recipe.method)}, {result.seconds:.1f} s. {result.verdict}",
            *(
                f"{name}: PSNR {s.psnr:.2f} dB, SSIM {s.ssim:.3f}, RMSE {s.rmse_percent:.1f}%"
                for name, s in outcome.scores.items()
            ),
            *(f"• {note}" for note in result.notes),
            "The result is in a temporary folder: save it before closing napari." * outcome.on_disk,
        )

    def _arrange(self) -> None:
        if self._grid.shown:
            self._grid.hide()
        else:
            side_by_side(self.viewer, self._grid)

    def _save(self) -> None:
        layers = [layer.as_layer_data_tuple() for layer in newest_result(self.viewer)]
        formats = "OME-TIFF (*.ome.tif);;OME-Zarr (*.ome.zarr)"
        if name := QFileDialog.getSaveFileName(self, "Save", "restored.ome.tif", formats)[0]:
            work = partial(write_layers, name, layers)
            self.runner.start(work, lambda _: self.status.say(f"Saved {name}."))
