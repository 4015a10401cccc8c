"""Loads and saves recipes, and copies them as Python."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QApplication, QFileDialog

from photonwise.gui.choosers import LayerChooser
from photonwise.gui.dock import Dock, Status
from photonwise.gui.layers import facts
from photonwise.gui.parts import column, labelled, row
from photonwise.gui.restore.code import as_python
from photonwise.gui.restore.inputs import InputSection
from photonwise.gui.restore.request import Request
from photonwise.gui.restore.results import Run
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import load_recipe, save_recipe

FILES = "Recipes (*.toml)"


class RecipeSection:
    """Acts on the widget's own settings, or on the recipe that a result layer remembers."""

    def __init__(
        self,
        dock: Dock,
        inputs: InputSection,
        request: Callable[[], Request],
        assign: Callable[[Recipe], None],
    ) -> None:
        self._dock, self._inputs, self._request, self._assign = dock, inputs, request, assign
        self.runner = dock.new_runner()
        self.status = Status(self.runner)
        button = partial(dock.button, status=self.status)
        self.source = LayerChooser(dock, _remembers, "The settings above")
        self.save = button("Save…", "Write this recipe to a file.", self._save)
        self.copy = button(
            "Copy as Python", "Copy code that reproduces this recipe's result.", self._copy
        )
        self.use = button("Use", "Set the fields above from this recipe.", self._use)
        self.load = button("Load a recipe…", "Set the fields above from a file.", self._load)
        tooltip = 'A result remembers its recipe, with the value that each "auto" came to.'
        self.widget = column(
            labelled("Recipe of", self.source, tooltip),
            row(self.use, self.save, self.copy),
            self.load,
            self.status,
        )

    def _recipe(self) -> Callable[[], Recipe]:
        """Makes the chosen recipe, off the GUI thread."""
        layer = self.source.value
        return self._request().recipe if layer is None else facts(layer)["recipe"].replace

    def _use(self) -> None:
        self.runner.start(self._recipe(), self._adopt)

    def _load(self) -> None:
        if name := QFileDialog.getOpenFileName(self._dock, "Load a recipe", "", FILES)[0]:
            self.runner.start(partial(load_recipe, Path(name)), self._adopt)

    def _adopt(self, recipe: Recipe) -> None:
        self._assign(recipe)
        self.source.choose(None)
        self.status.say("The fields above now hold the recipe.")

    def _save(self) -> None:
        recipe = self._recipe()
        name = QFileDialog.getSaveFileName(self._dock, "Save the recipe", "recipe.toml", FILES)[0]
        if name:
            self.runner.start(
                lambda: save_recipe(recipe(), Path(name)),
                lambda _: self.status.say(f"Saved {name}."),
            )

    def _copy(self) -> None:
        recipe, layer = self._recipe(), self.source.value
        known = {} if layer is None else facts(layer)
        run = known.get("run") or Run.on(self._inputs.value)
        names = {layer.unique_id: layer.name for layer in self._dock.viewer.layers}

        def name(source: Hashable) -> str:
            return names.get(source, "the deleted layer")

        axes = known["axes"] if "run" in known else self._inputs.axes.text()
        layers, mask = list(map(name, run.sources)), name(run.mask) if run.mask else None
        self.runner.start(lambda: as_python(recipe(), layers, axes, mask), self._copied)

    def _copied(self, code: str) -> None:
        if clipboard := QApplication.clipboard():
            clipboard.setText(code)
            self.status.say("Copied. Paste it into napari's console.")


def _remembers(layer: object) -> bool:
    return "recipe" in facts(layer) and facts(layer).get("role", "restored") == "restored"
