import math
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtGui import QWheelEvent
from qtpy.QtWidgets import QComboBox, QSlider

from photonwise import InputError, Noise
from photonwise.errors import explain
from photonwise.gui.fields import SLIDER_STEPS
from photonwise.gui.forms import Form
from photonwise.physics.psf import Gaussian
from photonwise.settings import Auto, Positive, Settings, setting

pytestmark = pytest.mark.usefixtures("qapp")


class Knobs(Settings):
    strength: Positive = setting(1.0, "How hard.")
    tau: Positive | Auto = setting("auto", "How much.", unit="photons")
    p: float = setting(0.5, "How sparse.", gt=0, le=1)
    steps: int = setting(10, "How long.", ge=1)
    order: Literal[1, 2, "auto"] = setting("auto", "Which.")
    shift: bool = setting(True, "Whether.")
    model: Path | None = setting(None, "Where.")
    internal: float = 0.0


def type_into(form, name, text):
    form.fields[name].editor.value = text
    form.fields[name].editor.native.editingFinished.emit()


def test_a_new_form_gives_the_defaults():
    assert Form(Knobs, sliders=True).value == Knobs()
    assert Form(Noise).value.r == math.inf


def test_settings_come_back_exactly_though_they_are_shown_rounded():
    form = Form(Knobs, sliders=True)

    @given(st.floats(1e-9, 1e9), st.integers(1, 10**6), st.sampled_from([1, 2, "auto"]))
    def check(number, steps, order):
        knobs = Knobs(
            strength=number, tau=number, steps=steps, order=order, model="a b.x", internal=number
        )
        form.assign(knobs)
        assert form.value == knobs

    check()


@pytest.mark.parametrize(
    ("model", "name", "text", "value"),
    [
        (Knobs, "tau", " 2.5 ", 2.5),
        (Knobs, "tau", "Auto", "auto"),
        (Knobs, "steps", "1e3", 1000),
        (Noise, "r", "∞", math.inf),
        (Gaussian, "sigma", "3, 1.5 1.5", (3, 1.5, 1.5)),
    ],
)
def test_typed_text_is_understood(model, name, text, value):
    form = Form(model)
    type_into(form, name, text)
    assert getattr(form.value, name) == value


def test_a_decimal_comma_is_not_taken_for_two_numbers():
    form = Form(Gaussian)
    type_into(form, "sigma", "1,3")
    with pytest.raises(InputError, match="decimal point"):
        _ = form.value


def test_a_value_out_of_range_is_named():
    form = Form(Knobs, sliders=True)
    type_into(form, "p", "2")
    with pytest.raises(ValidationError) as caught:
        _ = form.value
    assert explain(caught.value).startswith("p must be less than or equal to 1")


@pytest.mark.parametrize(
    ("name", "ends"), [("strength", [0.1, 10]), ("p", [0.01, 1]), ("steps", [1, 100])]
)
def test_sliders_span_valid_values(name, ends):
    form = Form(Knobs, sliders=True)
    seen = []
    form.changed.connect(lambda: seen.append(getattr(form.value, name)))
    form.fields[name].slider.value = 0
    form.fields[name].slider.value = SLIDER_STEPS
    assert seen == ends


def test_the_wheel_changes_no_setting(qapp):
    form = Form(Knobs, sliders=True)
    for control in (*form.findChildren(QSlider), *form.findChildren(QComboBox)):
        for turn in (120, 120, -120):
            at, flags = QPointF(5, 5), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
            phase = Qt.ScrollPhase.NoScrollPhase
            qapp.sendEvent(
                control, QWheelEvent(at, at, QPoint(), QPoint(0, turn), *flags, phase, False)
            )
    assert form.value == Knobs()


def test_assigning_is_not_an_edit(qtbot):
    form = Form(Knobs, sliders=True)
    with qtbot.assertNotEmitted(form.changed):
        form.assign(Knobs(strength=3, order=2, shift=False, model="m"))
