"""Small pieces of layout that every dock uses."""

from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

LABEL_WIDTH = 136  # pixels; one width for all, so that the fields of different forms line up


def column(*widgets: QWidget) -> QWidget:
    """`widgets`, one above the other."""
    return _box(QVBoxLayout(), widgets)


def row(*widgets: QWidget) -> QWidget:
    """`widgets`, side by side."""
    return _box(QHBoxLayout(), widgets)


def _box(layout: QHBoxLayout | QVBoxLayout, widgets: tuple[QWidget, ...]) -> QWidget:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    box = QWidget()
    box.setLayout(layout)
    return box


def labelled(text: str, field: QWidget, tooltip: str) -> QWidget:
    """`field` with a label on its left; both show `tooltip`."""
    label = Text(text)
    label.setFixedWidth(LABEL_WIDTH)
    field.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    for widget in (label, field):
        widget.setToolTip(tooltip)
    return row(label, field)


class Text(QLabel):
    """Wrapped plain text: a layer or file named like markup is shown as it is named."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # or a long path would widen the dock
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setText(text)

    def say(self, *lines: str) -> None:
        """Show the `lines` that are not empty; with none, take up no room."""
        self.setText("\n".join(filter(None, lines)))
        self.setVisible(bool(self.text()))


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is None or event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()
        return True


def ignore_wheel(widget: QWidget) -> None:
    """Let the mouse wheel scroll the dock, rather than change whichever setting passes under it."""
    for part in (widget, *widget.findChildren(QSlider)):
        if isinstance(part, QComboBox | QSlider):
            part.installEventFilter(_WheelGuard(part))


class Menu(QComboBox):
    """A drop-down list that long entries do not widen."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        ignore_wheel(self)


class Fold(QWidget):
    """A heading that shows and hides what is under it. It starts closed."""

    def __init__(self, title: str, *widgets: QWidget) -> None:
        super().__init__()
        self.heading = QToolButton()
        self.heading.setText(title)
        self.heading.setToolTip("Show or hide this section.")
        self.heading.setCheckable(True)
        self.heading.setArrowType(Qt.ArrowType.RightArrow)
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.setStyleSheet("QToolButton { border: none; background: transparent; }")
        self.heading.toggled.connect(self.set_open)
        self._body = column(*widgets)
        self._body.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.heading)
        layout.addWidget(self._body)

    def set_open(self, is_open: bool) -> None:
        self.heading.setChecked(is_open)
        self.heading.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self._body.setVisible(is_open)
