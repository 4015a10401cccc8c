"""Options made from the settings models, and the settings that they give back."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from photonwise.errors import InputError
from photonwise.io.atomic import refuse_existing
from photonwise.settings import Declaration, Settings, dealt, declarations


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_settings(
    group: Any,
    models: Mapping[str, type[Settings]] | type[Settings],
    *,
    without: Iterable[str] = (),
    per_channel: bool = False,
    defaults: bool = True,
) -> None:
    """Add an option for each setting of one model, or of named alternatives, which may share it.

    An option that is not typed leaves no trace, so that it overrides nothing.
    """
    models = models if isinstance(models, Mapping) else {"": models}
    users: dict[str, dict[str, Declaration]] = defaultdict(dict)
    for owner, model in models.items():
        for declared in declarations(model):
            if declared.name not in without:
                users[declared.name][owner] = declared
    for name, by_owner in users.items():
        first = next(iter(by_owner.values()))
        options: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if first.types != (bool,):
            is_text = Path in first.types or str in first.types
            choices = dict.fromkeys(c for each in by_owner.values() for c in each.choices)
            options = {
                "action": "append" if per_channel else "store",
                "type": str if is_text else parse_value,
                "metavar": "|".join(map(str, choices)) if not first.types else _placeholder(first),
            }
        text = _help(by_owner, len(by_owner) == len(models), defaults)
        group.add_argument(flag(name), default=argparse.SUPPRESS, help=text, **options)


def _placeholder(declared: Declaration) -> str:
    return "FILE" if Path in declared.types else "TEXT" if str in declared.types else "N"


def _help(by_owner: Mapping[str, Declaration], everyone: bool, defaults: bool) -> str:
    owners = defaultdict(list)
    for owner, declared in by_owner.items():
        unit = f" [{declared.unit}]" if declared.unit else ""
        owners[declared.help + unit].append(owner)
    shared = everyone and len(owners) == 1
    text = " ".join(
        line if shared else f"({', '.join(who)}) {line}" for line, who in owners.items()
    )
    default, *others = {str(declared.default) for declared in by_owner.values()}
    if defaults and not others and default != "None":
        text += f" Default: {default}."
    return text.replace("%", "%%")


def parse_value(text: str) -> Any:
    """A number, several with commas between them, or a word. The model checks it."""
    if "," in text:
        return tuple(map(parse_value, text.split(",")))
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def given(arguments: argparse.Namespace, *models: type[Settings]) -> dict[str, Any]:
    """The options that were typed, of those that `models` declare."""
    names = {declared.name for model in models for declared in declarations(model)}
    return {name: value for name, value in vars(arguments).items() if name in names}


def by_channel(typed: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Settings for each channel, from options that were typed once for all or once a channel."""
    return dealt({name: v if isinstance(v, list) else [v] for name, v in typed.items()})


def add_image_options(group: Any) -> None:
    group.add_argument("--scene", help="Which image of a file with several: a number or a name.")
    group.add_argument(
        "--axes", help="A letter for each axis, as in TCZYX, if the file lacks them."
    )


def add_overwrite(group: Any) -> None:
    group.add_argument("--overwrite", action="store_true", help="Replace outputs that exist.")


def add_device(group: Any) -> None:
    group.add_argument("--device", help="cuda, cuda:N, mps or cpu. Default: the first there is.")


def check_suffix(path: Path, suffix: str, overwrite: bool) -> None:
    """Refuse a bad output other than an image. The suffix keeps a slip from replacing an image."""
    if path.suffix.lower() != suffix:
        raise InputError(f"{path} must end in {suffix}.")
    refuse_existing(path, overwrite)
