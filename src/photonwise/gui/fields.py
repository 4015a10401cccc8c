"""The magicgui widget that edits one declared setting."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from magicgui.types import FileDialogMode
from magicgui.widgets import CheckBox, ComboBox, FileEdit, LineEdit, Slider
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QHBoxLayout, QWidget

from photonwise.errors import InputError
from photonwise.gui.parts import ignore_wheel
from photonwise.settings import AUTO, Declaration

SLIDER_STEPS = 200
OPEN_RANGE = 10  # a slider with no stated end reaches this factor either side of the default


class Field(QWidget):
    """An editor with a `value`. `changed` tells of the user's edits, never of assignments."""

    changed = Signal()

    def __init__(self, declared: Declaration, *editors: Any) -> None:
        super().__init__()
        self.declared = declared
        self.editor = editors[-1]
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for editor in editors:
            layout.addWidget(editor.native)
            ignore_wheel(editor.native)
        self._listen()

    def _listen(self) -> None:
        self.editor.changed.connect(self._edited)

    def _edited(self) -> None:
        self.changed.emit()

    @property
    def value(self) -> Any:
        return self.editor.value

    def assign(self, value: Any) -> None:
        with self.editor.changed.blocked():
            self.editor.value = value


class PathField(Field):
    """A file or folder; empty is None. A model held in memory is kept until a path is typed."""

    def __init__(self, declared: Declaration, mode: str = "r") -> None:
        """`mode` is magicgui's: "r" opens a file, "w" saves one and "d" chooses a folder."""
        super().__init__(declared, FileEdit(mode=FileDialogMode(mode)))
        self.editor.choose_btn.text = "Browse"
        self.editor.line_edit.min_width = 60
        self._object: Any = None

    @property
    def value(self) -> Any:
        text = self.editor.line_edit.value.strip().strip('"')  # Windows copies paths in quotes
        return Path(text).expanduser() if text else self._object

    def required(self) -> Path:
        if self.value is None:
            raise InputError(f"Choose the {self.declared.name} first.")
        return self.value

    def assign(self, value: Any) -> None:
        is_path = isinstance(value, str | Path)
        self._object = None if is_path else value
        with self.editor.changed.blocked():
            self.editor.line_edit.value = str(value) if is_path else ""


class NumberField(Field):
    """A number as text, which also holds "auto", "inf" or one number an axis, and a slider."""

    def __init__(self, declared: Declaration, slider: bool = False) -> None:
        # At "auto" a slider would have nowhere honest to stand.
        self._span = _span(declared) if slider and declared.default != AUTO else None
        self.slider = Slider(min=0, max=SLIDER_STEPS, readout=False) if self._span else None
        super().__init__(declared, *([self.slider] if self.slider else []), LineEdit())
        self._blank = AUTO if AUTO in declared.choices else None
        self._exact: Any = self._blank  # the text is rounded; this is not
        self._shown = ""
        self.editor.native.setPlaceholderText(self._blank or "")
        self.editor.min_width = 40
        if self.slider:
            self.editor.max_width = 64
            self.slider.changed.connect(self._slid)

    def _listen(self) -> None:
        self.editor.native.editingFinished.connect(self._typed)

    @property
    def value(self) -> Any:
        text = self.editor.value.strip()
        return self._exact if text == self._shown else self._parse(text)

    def assign(self, value: Any) -> None:
        self._show(value)
        if self.slider and self._span and isinstance(value, int | float):
            with self.slider.changed.blocked():
                self.slider.value = round(SLIDER_STEPS * _fraction(value, *self._span))

    def _show(self, value: Any) -> None:
        self._exact, self._shown = value, "" if value == self._blank else as_text(value)
        self.editor.value = self._shown

    def _typed(self) -> None:
        if self.editor.value.strip() != self._shown:
            with suppress(InputError):  # whoever reads the value next says what is wrong
                self.assign(self.value)
            self.changed.emit()

    def _slid(self, position: int) -> None:
        assert self._span
        number = _between(position / SLIDER_STEPS, *self._span)
        self._show(round(number) if _whole(self.declared) else float(f"{number:.3g}"))
        self.changed.emit()

    def _parse(self, text: str) -> Any:
        if not text or text.lower() in self.declared.choices:
            return text.lower() or self._blank
        try:
            # "1,5" may be one number or two, so only a comma with a space after it separates.
            numbers = [float(word) for word in re.split(r"[,;]?\s+", text.replace("∞", "inf"))]
        except ValueError:
            raise InputError(
                f"{self.declared.name} cannot be {text!r}; write a number with a decimal point, "
                "as in 1.5, and put spaces between several."
            ) from None
        if int in self.declared.types:
            numbers = [int(number) if number.is_integer() else number for number in numbers]
        return numbers[0] if len(numbers) == 1 else tuple(numbers)


def field_for(declared: Declaration, slider: bool = False) -> Field:
    """The editor that suits a setting's type. With `slider`, a number gets one if it can."""
    if Path in declared.types:
        return PathField(declared)
    if declared.types == (bool,):
        return Field(declared, CheckBox())
    if {int, float, tuple} & set(declared.types):
        return NumberField(declared, slider)
    choices = [*declared.choices, *((True, False) if bool in declared.types else ())]
    return Field(declared, ComboBox(choices=choices) if choices else LineEdit())


def path_field(name: str, help: str, mode: str) -> PathField:
    """A field for a file or folder that is no part of any settings model."""
    return PathField(Declaration(name, help, "", None, (Path,), (), {}), mode)


def as_text(value: Any, digits: int = 5) -> str:
    if isinstance(value, tuple):
        return " ".join(as_text(each, digits) for each in value)
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def _whole(declared: Declaration) -> bool:
    return int in declared.types and float not in declared.types


def _span(declared: Declaration) -> tuple[float, float] | None:
    """The ends of a setting's slider: its limits, narrowed to a useful range about its default."""
    limits, default = declared.limits, declared.default
    low = limits.get("ge", limits.get("gt", -math.inf))
    high = limits.get("le", limits.get("lt", math.inf))
    if isinstance(default, int | float) and 0 < default < math.inf and high > OPEN_RANGE * default:
        return max(low, default / OPEN_RANGE), default * OPEN_RANGE
    if math.isinf(high - low):
        return None
    step = 1 if _whole(declared) else (high - low) / 100
    return low + step * ("gt" in limits), high - step * ("lt" in limits)


def _is_wide(low: float, high: float) -> bool:
    """Whether a slider should move by factors rather than by steps."""
    return low > 0 and high > 2 * OPEN_RANGE * low


def _between(fraction: float, low: float, high: float) -> float:
    return low * (high / low) ** fraction if _is_wide(low, high) else low + fraction * (high - low)


def _fraction(number: float, low: float, high: float) -> float:
    number = min(max(number, low), high)
    if _is_wide(low, high):
        return math.log(number / low, high / low)
    return (number - low) / (high - low)
