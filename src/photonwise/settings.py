"""A setting is declared once, as a field; forms, options, recipes and docs are made from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Final, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

from photonwise.errors import InputError

Auto = Literal["auto"]
AUTO: Final = "auto"

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Finite = Annotated[float, Field(allow_inf_nan=False)]


class Settings(BaseModel):
    """Frozen, validated settings that refuse unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{**dict(self), **changes})

    def undecided(self) -> list[str]:
        """The names of the settings that are still "auto"."""
        return [name for name, value in self if isinstance(value, str) and value == AUTO]


def setting(default: Any, help: str, *, unit: str = "", **limits: Any) -> Any:
    """Declare a field with its line of help, its unit and pydantic's limits (`ge`, `lt`, ...).

    A field that also takes "auto" carries its limits in its type, as in `Positive | Auto`.
    """
    return Field(default, description=help, json_schema_extra={"unit": unit}, **limits)


def dealt(stated: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """The settings of each channel, given for each name one value for all or one a channel."""
    counts = {name: len(values) for name, values in stated.items() if len(values) > 1}
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{count} for {name}" for name, count in counts.items())
        raise InputError(f"Give each setting one value, or one for each channel, not {found}.")
    return [
        {name: values[channel % len(values)] for name, values in stated.items()}
        for channel in range(max(counts.values(), default=1))
    ]


@dataclass(frozen=True)
class Declaration:
    """What a form, a command-line option or a reference page needs to know of one setting."""

    name: str
    help: str
    unit: str
    default: Any
    types: tuple[type, ...]  # what it takes besides `choices`, such as (float,) or (Path, NoneType)
    choices: tuple[Any, ...]  # the literal values it takes, "auto" among them
    limits: dict[str, float]  # by pydantic's names: gt, ge, lt, le


def declarations(model: type[Settings]) -> list[Declaration]:
    """The settings of `model` that were declared with `setting`, in order."""
    return [
        _declaration(name, field, str(field.json_schema_extra["unit"]))
        for name, field in model.model_fields.items()
        if isinstance(field.json_schema_extra, dict)
    ]


def _declaration(name: str, field: FieldInfo, unit: str) -> Declaration:
    types, choices, constraints = list[type](), list[Any](), list(field.metadata)
    for member, extras in _members(field.annotation):
        constraints += [rule for extra in extras for rule in getattr(extra, "metadata", [])]
        if get_origin(member) is Literal:
            choices += get_args(member)
        else:
            types.append(get_origin(member) or member)
    limits = {
        bound: getattr(rule, bound)
        for rule in constraints
        for bound in ("gt", "ge", "lt", "le")
        if hasattr(rule, bound)
    }
    return Declaration(
        name, field.description or "", unit, field.default, tuple(types), tuple(choices), limits
    )


def _members(annotation: Any, extras: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple]]:
    """Each alternative of a union, with whatever `Annotated` attached to it."""
    if get_origin(annotation) is Annotated:
        inner, *attached = get_args(annotation)
        yield from _members(inner, (*extras, *attached))
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from _members(member, extras)
    else:
        yield annotation, extras
