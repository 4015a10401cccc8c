"""What every docked widget shares: a scrolling column, a job runner and a clean end."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from napari.viewer import ViewerModel
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import (
    QApplication,
    QFrame,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from photonwise.errors import explain
from photonwise.gui.jobs import Runner
from photonwise.gui.parts import Text, row
from photonwise.progress import Progress

log = logging.getLogger(__name__)


class Status(QWidget):
    """A runner's progress bar and Cancel button, and what there is to say afterwards."""

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self.bar = QProgressBar()
        self.cancel = QPushButton("Cancel")
        self.cancel.setToolTip("Stop the job.")
        self.message = Text()
        self._running = row(self.bar, self.cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._running, self.message):
            layout.addWidget(widget)
            widget.hide()
        self.cancel.clicked.connect(runner.cancel)
        runner.busy_changed.connect(self._set_busy)
        runner.progressed.connect(self.advance)
        runner.failed.connect(self.complain)

    def stop_with(self, action: Callable[[], object], tooltip: str) -> None:
        """Replace Cancel, which drops the job's result, by a Stop that calls `action`."""
        self.cancel.clicked.disconnect()
        self.cancel.clicked.connect(lambda: action())
        self.cancel.setText("Stop")
        self.cancel.setToolTip(tooltip)

    def say(self, *lines: str) -> None:
        self.message.setStyleSheet("")
        self.message.say(*lines)

    def complain(self, sentence: str) -> None:
        self.message.setStyleSheet("border-left: 3px solid #e5484d; padding-left: 4px;")
        self.message.say(sentence)

    def _set_busy(self, busy: bool) -> None:
        self._running.setVisible(busy)
        if busy:
            self.say()
            self.advance(Progress("Starting", 0, 1))

    def advance(self, report: object) -> None:
        if isinstance(report, Progress):
            self.bar.setRange(0, max(report.total, 1))
            self.bar.setValue(report.done)
            self.bar.setFormat(f"{report.stage}  %p%")


class Dock(QScrollArea):
    """The base of the plugin's widgets. Closing one stops its jobs and lets go of the viewer.

    A subclass takes `napari_viewer`, lays itself out with `add`, and includes `self.status`.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__()
        # napari may hand over a proxy, through which no layer is ever `is` another.
        self.viewer: ViewerModel = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.on_close = ExitStack()
        self.runner = self.new_runner()
        self.status = Status(self.runner)
        content = QWidget()
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(6, 6, 6, 6)
        self._column.setSpacing(4)
        self._column.addStretch()
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(380)
        self.destroyed.connect(self.on_close.close)
        if application := QApplication.instance():
            application.aboutToQuit.connect(self._shut)

    def add(self, *widgets: QWidget) -> None:
        """Put `widgets` below those already there."""
        for widget in widgets:
            self._column.insertWidget(self._column.count() - 1, widget)

    def button(
        self, text: str, tooltip: str, action: Callable[[], object], status: Status | None = None
    ) -> QPushButton:
        """A button whose `action` may raise: the user is then told why, in one sentence."""

        def click() -> None:
            with self.explaining(status):
                action()

        button = QPushButton(text)
        button.setToolTip(tooltip)
        button.clicked.connect(click)
        return button

    @contextmanager
    def explaining(self, status: Status | None = None) -> Iterator[None]:
        """Show an error as a sentence in `status`, by default the dock's own."""
        try:
            yield
        except Exception as error:
            log.debug("An action failed", exc_info=True)
            (status or self.status).complain(explain(error))
            self.ensureWidgetVisible(status or self.status)

    def new_runner(self) -> Runner:
        """A runner that closes with this dock."""
        runner = Runner()
        self.on_close.callback(runner.close)
        return runner

    def listen(self, event: Any, callback: Callable[..., object]) -> None:
        """Connect `callback` to one of napari's events for as long as this dock is open."""
        event.connect(callback)
        self.on_close.callback(event.disconnect, callback)

    def sizeHint(self) -> QSize:
        return QSize(380, 560)

    def event(self, event: QEvent | None) -> bool:
        # napari closes a dock by taking its widget's parent away; no close event comes.
        if event and event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self._shut()
            self.deleteLater()
        return super().event(event)

    def _shut(self) -> None:
        self.on_close.close()
