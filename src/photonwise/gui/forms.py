"""Forms made from settings models, so that no widget restates a setting."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic_core import PydanticUndefined
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QVBoxLayout, QWidget

from photonwise.gui.fields import Field, field_for
from photonwise.gui.parts import labelled
from photonwise.settings import Declaration, Settings, declarations


def labelled_field(field: Field) -> QWidget:
    """`field` under its declared name, unit and help."""
    return labelled(_label(field.declared), field, field.declared.help)


def _label(declared: Declaration) -> str:
    name = declared.name.replace("_", " ")
    return f"{name} ({declared.unit})" if declared.unit else name


class Form(QWidget):
    """A field for each declared setting of `model`, but for those in `without`."""

    changed = Signal()  # the user has edited a field

    def __init__(
        self, model: type[Settings], *, sliders: bool = False, without: Collection[str] = ()
    ) -> None:
        super().__init__()
        self.model = model
        self.fields = {
            declared.name: field_for(declared, sliders)
            for declared in declarations(model)
            if declared.name not in without
        }
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for field in self.fields.values():
            layout.addWidget(labelled_field(field))
            field.changed.connect(self.changed)
        self.reset()

    @property
    def value(self) -> Any:
        """The settings, validated. An empty field takes its default, unless it may be None."""
        entered = {name: field.value for name, field in self.fields.items()}
        given = {
            name: value
            for name, value in entered.items()
            if value is not None or type(None) in self.fields[name].declared.types
        }
        return self.model(**self._unshown, **given)

    def assign(self, settings: Settings) -> None:
        """Show `settings`. What has no field is kept, so that `value` gives them back whole."""
        self._unshown = {name: value for name, value in settings if name not in self.fields}
        self.fill(dict(settings))

    def fill(self, values: Mapping[str, Any]) -> None:
        """Show those of `values` that have a field, and leave the other fields as they are."""
        for name in values.keys() & self.fields.keys():
            self.fields[name].assign(values[name])

    def reset(self) -> None:
        """Go back to the defaults."""
        self._unshown = {}
        defaults = {name: field.declared.default for name, field in self.fields.items()}
        self.fill({name: v for name, v in defaults.items() if v is not PydanticUndefined})


class Forms(QWidget):
    """Shows the form of one model at a time. The others keep what was typed into them."""

    changed = Signal()

    def __init__(self, *, sliders: bool = False) -> None:
        super().__init__()
        self.current: Form | None = None
        self._sliders = sliders
        self._forms: dict[type[Settings], Form] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)

    def of(self, model: type[Settings]) -> Form:
        """The form of `model`, which is made when it is first wanted."""
        if model not in self._forms:
            form = self._forms[model] = Form(model, sliders=self._sliders)
            form.changed.connect(self.changed)
            self._layout.addWidget(form)
            form.hide()
        return self._forms[model]

    def choose(self, model: type[Settings] | None) -> None:
        if self.current:
            self.current.hide()
        self.current = self.of(model) if model else None
        if self.current:
            self.current.show()
