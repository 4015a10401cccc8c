"""The choice of a method, and the chosen method's settings alone."""

import inspect
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, Qt, Signal

from photonwise.gui.choosers import Choice
from photonwise.gui.dock import Dock
from photonwise.gui.forms import Form, Forms
from photonwise.gui.parts import column, labelled, row
from photonwise.gui.trained import TRAINED
from photonwise.methods import DEFAULT, METHODS


class MethodSection(QObject):
    changed = Signal()

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock)
        self._each_channel: tuple[Any, ...] = ()
        self.menu = Choice()
        self.forms = Forms(sliders=True)
        self.defaults = dock.button("Defaults", "Reset this method's settings.", self._reset)
        self.paper = dock.button(
            "As published", "Use the paper's algorithm and nothing more.", self._as_published
        )
        self.widget = column(
            labelled("Method", self.menu, "How to restore. Models from Train are listed too."),
            self.forms,
            row(self.defaults, self.paper),
        )
        self.menu.changed.connect(self._chosen)
        self.forms.changed.connect(self.changed)
        dock.listen(TRAINED.events.added, self._list)
        self._list()

    @property
    def form(self) -> Form:
        assert self.forms.current
        return self.forms.current

    @property
    def value(self) -> Any:
        """The method. Given one for each channel, the form shows the first and edits them all."""
        shown = self.form.value
        if not self._each_channel:
            return shown
        first = self._each_channel[0]
        edits = {name: value for name, value in shown if value != getattr(first, name)}
        return tuple(
            method.replace(**edits) if method.name == first.name else method
            for method in self._each_channel
        )

    def assign(self, method: Any) -> None:
        first = method[0] if isinstance(method, tuple) else method
        self.choose(first.name)
        self.form.assign(first)
        self._each_channel = method if isinstance(method, tuple) else ()
        self.changed.emit()

    def choose(self, name: str, model: Path | None = None) -> None:
        self.menu.choose((name, model))

    def _list(self, *_: object) -> None:
        entries: list[tuple[str, Any]] = [(name, (name, None)) for name in METHODS]
        entries += [(f"{name}: {path.name}", (name, path)) for path, name in TRAINED.items()]
        self.menu.offer(entries, list(METHODS).index(DEFAULT))
        for i, (_text, (name, _path)) in enumerate(entries):
            summary = (inspect.getdoc(METHODS[name]) or "").partition("\n")[0]
            self.menu.setItemData(i, summary, Qt.ItemDataRole.ToolTipRole)

    def _chosen(self) -> None:
        name, model = self.menu.value
        self._each_channel = ()
        self.forms.choose(METHODS[name])
        self.form.fill({"model": model})
        self.paper.setVisible(hasattr(METHODS[name], "paper"))
        self.changed.emit()

    def _reset(self) -> None:
        self.form.reset()
        self._chosen()

    def _as_published(self) -> None:
        trained = {name: field.value for name, field in self.form.fields.items() if name == "model"}
        self.form.assign(self.form.model.paper(**trained))  # type: ignore[attr-defined]
        self._each_channel = ()
        self.changed.emit()
