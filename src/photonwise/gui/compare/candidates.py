"""The list of methods and recipes to tick."""

from pathlib import Path
from typing import Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QFileDialog, QListWidget, QListWidgetItem

from photonwise.gui.dock import Dock
from photonwise.gui.restore.recipes import FILES
from photonwise.gui.trained import TRAINED
from photonwise.methods import DEFAULT, METHODS
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import load_recipe


class Candidates(QListWidget):
    """Every method, every model trained since napari started, and any recipes that are added."""

    extended = Signal()

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self.recipes: dict[str, Recipe] = {}
        self.setToolTip("Tick what to compare.")
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setSpacing(3)
        self.setFixedHeight(62)
        # The default, beside the first few that it is meant to improve on.
        usual = [DEFAULT, *list(METHODS)[:3]]
        for name in METHODS:
            self.add(name, Recipe.model_validate({"method": name}), name in usual)
        for path, name in TRAINED.items():
            self._add_model(path, name)
        dock.listen(TRAINED.events.added, self._add_model)

    @property
    def ticked(self) -> dict[str, Recipe]:
        items = (self.item(row) for row in range(self.count()))
        names = [i.text() for i in items if i and i.checkState() == Qt.CheckState.Checked]
        return {name: self.recipes[name] for name in names}

    def add(self, name: str, recipe: Recipe, ticked: bool = True) -> None:
        """List `recipe`, in place of any of the same name."""
        if name not in self.recipes:
            QListWidgetItem(name, self)
        self.recipes[name] = recipe
        self.tick(name, ticked)
        self.extended.emit()

    def tick(self, name: str, ticked: bool = True) -> None:
        if item := self.item(list(self.recipes).index(name)):
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def browse(self) -> None:
        for file in QFileDialog.getOpenFileNames(self, "Add recipes", "", FILES)[0]:
            recipe, path = load_recipe(Path(file)), Path(file)
            taken = self.recipes.get(path.name, recipe) != recipe
            self.add(str(path) if taken else path.name, recipe)

    def _add_model(self, path: Path, name: Any) -> None:
        method = {"name": name, "model": path}
        self.add(f"{name}: {path.name}", Recipe.model_validate({"method": method}), False)
