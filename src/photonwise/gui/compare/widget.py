"""The Compare widget: several restorations of one image, to look at and to rank."""

from functools import partial

from napari.viewer import ViewerModel
from qtpy.QtCore import Qt, QTimer, Slot
from qtpy.QtWidgets import QFileDialog, QWidget

from photonwise.gui.compare.candidates import Candidates
from photonwise.gui.compare.exhibit import Findings, finding
from photonwise.gui.compare.subject import SubjectSection
from photonwise.gui.compare.sweep import SweepSection
from photonwise.gui.compare.table import Table
from photonwise.gui.compare.views import Views
from photonwise.gui.dock import Dock
from photonwise.gui.parts import Fold, column, row
from photonwise.pipeline.comparison import Comparison
from photonwise.pipeline.recipe import Recipe

SETTLING = 50  # ms, for Qt to lay out what has just been shown


class CompareWidget(Dock):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.comparison: Comparison | None = None
        self.subject = SubjectSection(self)
        self.candidates = Candidates(self)
        self.run = self.button("Compare", "Restore the image in each ticked way.", self._compare)
        self.add_recipes = self.button(
            "Add recipes…", "List saved recipes beside the methods.", self.candidates.browse
        )
        self.export = self.button("Export CSV…", "Save the table for a spreadsheet.", self._export)
        self.table = Table()
        self.views = Views(self)
        self.sweep = SweepSection(self, lambda: self.subject.value, self.candidates)
        self._results = column(self.table, self.views.widget)
        self._wanted = self._results  # what to scroll to
        self.sweep_fold = Fold("Sweep one setting", self.sweep.widget)
        self.add(self.subject.widget, self.candidates, row(self.run, self.add_recipes, self.export))
        self.add(self.status, self._results, self.sweep_fold)
        self._results.hide()
        self.export.setEnabled(False)

        self.table.cellDoubleClicked.connect(self._adopt_row)
        self.sweep.adopted.connect(self._adopt_point)
        self.sweep.about_to_show.connect(self.views.step_aside)
        self.sweep.runner.busy_changed.connect(partial(self._scroll_to, self.sweep.widget))
        # Queued, because napari is still inserting the image that has just been opened.
        self.subject.inputs.image.changed.connect(
            self.views.step_aside, Qt.ConnectionType.QueuedConnection
        )

    def _compare(self) -> None:
        self.runner.start(partial(finding, self.subject.value, self.candidates.ticked), self._show)

    def _show(self, findings: Findings) -> None:
        self.comparison = comparison = findings.comparison
        self.table.show_figures(comparison)
        self._results.show()
        self.export.setEnabled(True)
        self.views.show(findings)
        self.status.say(*comparison.notes)
        self._scroll_to(self._results)

    def _export(self) -> None:
        # The dialog itself asks before it lets a file be replaced.
        name = QFileDialog.getSaveFileName(self, "Export", "comparison.csv", "CSV (*.csv)")[0]
        if name and self.comparison:
            self.comparison.to_csv(name, overwrite=True)
            self.status.say(f"Saved {name}.")

    def _adopt_row(self, row: int) -> None:
        name = self.table.name_at(row)
        if self.comparison and (recipe := self.comparison.entries[name].recipe):
            self._adopt(recipe)
            self.status.say(f"Restore now has the settings of {name}.")

    def _adopt_point(self, recipe: Recipe) -> None:
        self._adopt(recipe)
        self.sweep.status.say("Restore now has the settings of this point.")

    def _adopt(self, recipe: Recipe) -> None:
        window = self.viewer.window
        restore = window.add_plugin_dock_widget("photonwise", "Restore", tabify=True)[1]
        if (layer := self.subject.inputs.image.value) is not None:
            restore.inputs.image.choose(layer)
        restore.assign(recipe)

    def _scroll_to(self, widget: QWidget, *_: object) -> None:
        self._wanted = widget
        QTimer.singleShot(SETTLING, self._scroll)

    @Slot()
    def _scroll(self) -> None:
        self.ensureWidgetVisible(self._wanted)
