"""From the tables of a hand-edited TOML file to a `Recipe`."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
from pydantic import ValidationError

from photonwise.errors import InputError, explain
from photonwise.image import Image
from photonwise.io import read
from photonwise.methods import METHODS
from photonwise.networks.model import Model
from photonwise.physics.noise import Noise
from photonwise.physics.psf import AnyPSF
from photonwise.pipeline.recipe import Recipe
from photonwise.settings import AUTO, Settings

PSFS = {kind.model_fields["kind"].default: kind for kind in get_args(get_args(AnyPSF)[0])}
S = TypeVar("S", bound=Settings)


class RecipeReader:
    """Builds settings table by table, so that an error can say which key is at fault."""

    def __init__(self, folder: Path, packed: Mapping[str, Path]) -> None:
        self._folder, self._packed = folder, packed

    def recipe(self, document: dict[str, Any]) -> Recipe:
        for key, build in (("method", self._method), ("psf", self._psf), ("noise", self._noise)):
            if isinstance(value := document.get(key), list) and value:
                document[key] = tuple(build(item, f"{key}[{c}]") for c, item in enumerate(value))
            elif (key, value) in (("noise", AUTO), ("psf", "none")):
                del document[key]
            elif value is not None:
                document[key] = build(value, key)
        if isinstance(axes := document.get("axes"), str):
            document["axes"] = Image(np.empty((0,) * len(axes)), axes.upper()).axes
        return _built(Recipe, document, "")

    def _method(self, value: Any, where: str) -> Settings:
        table = as_table({"name": value} if isinstance(value, str) else value, where)
        table["name"] = _one_of(METHODS, table.get("name"), f"{where}.name")
        if "model" in table:
            path = self._path(table["model"])
            table["model"] = Model.load(path) if path in self._packed.values() else path
        return _built(METHODS[table["name"]], table, where)

    def _psf(self, value: Any, where: str) -> Settings:
        if isinstance(value, str):
            value = {"kind": value} if value.lower() in PSFS else {"path": value}
        table = as_table(value, where)
        kind = _one_of(
            PSFS, table.get("kind", "file" if "path" in table else None), f"{where}.kind"
        )
        if "path" in table:
            table["path"] = self._path(table["path"])
        if isinstance(table.get("values"), str):
            table["values"] = read(self._path(table["values"]), lazy=False).data
        return _built(PSFS[kind], table | {"kind": kind}, where)

    def _noise(self, value: Any, where: str) -> Noise:
        return _built(Noise, as_table(value, where), where)

    def _path(self, name: Any) -> Path:
        # A recipe that was typed on Windows may be run on a cluster.
        text = str(name).replace("\\", "/")
        return self._packed.get(text) or self._folder / Path(text).expanduser()


def as_table(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be a table of settings, not {value!r:.40}.")
    return value


def _one_of(allowed: Collection[str], value: Any, key: str) -> str:
    if str(value).lower() not in allowed:
        found = "it is missing" if value is None else f"not {value!r}"
        raise InputError(f"{key} must be one of {', '.join(allowed)}; {found}.")
    return str(value).lower()


def _built(model: type[S], table: Mapping[str, Any], where: str) -> S:
    fields, prefix = model.model_fields, f"{where}." if where else ""
    for key in table:
        if key not in fields:
            above = f"; {key} belongs above the first table" if key in Recipe.model_fields else ""
            raise InputError(
                f"{prefix}{key} is not a setting; there are {', '.join(fields)}{above}."
            )
    for key, declared in fields.items():
        if declared.is_required() and key not in table:
            raise InputError(f"{prefix}{key} is missing; add it.")
    try:
        return model(**table)
    except ValidationError as error:
        raise InputError(prefix + explain(error)) from error
