"""Recipes as TOML: in files of their own, and inside the images that they made."""

import base64
import hashlib
import os
import re
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.io import read, read_annotations, write
from photonwise.io.atomic import atomic_path
from photonwise.io.source import FORMATS
from photonwise.networks.model import Model
from photonwise.physics.psf import Array, File
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_tables import RecipeReader, as_table
from photonwise.settings import Settings

FORMAT_VERSION = 1
MOST_BYTES = 2**24
MOST_EMBEDDED_VOXELS = 2**20  # a larger PSF file is named in an output, and not copied into it
# The annotations that hold how an image was restored, and what blur and noise it was given.
RESTORED, SIMULATED = "recipe", "simulation"


def save_recipe(recipe: Recipe, path: str | os.PathLike[str]) -> None:
    """Write `recipe` as TOML, replacing `path`. A PSF that is pixels goes in a file beside it."""
    path = Path(path).expanduser().absolute()
    with atomic_path(path) as draft:
        draft.write_text(tomli_w.dumps(_document(recipe, path)), encoding="utf-8")


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    """Read a recipe from a TOML file, or from an image that photonwise restored."""
    path = Path(path).expanduser()
    if path.suffix.lower() in FORMATS:
        if not (text := read_annotations(path).get(RESTORED)):
            raise InputError(f"{path} holds no recipe; give a .toml file or a restored image.")
        return recipe_from_text(text, path)
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES >> 20} MB, which no recipe is.")
    try:
        return recipe_from_text(path.read_text(encoding="utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save the recipe as UTF-8.") from error


def recipe_as_text(recipe: Recipe) -> str:
    """TOML that needs no file beside it, to keep inside an image."""
    with tempfile.TemporaryDirectory() as folder:
        document = _document(recipe, Path(folder, "recipe.toml"), MOST_EMBEDDED_VOXELS)
        files = {f.name: base64.b64encode(f.read_bytes()).decode() for f in Path(folder).iterdir()}
    return tomli_w.dumps(document | ({"files": dict(sorted(files.items()))} if files else {}))


def recipe_from_text(text: str, origin: Path) -> Recipe:
    """The recipe in `text`, which is from the file `origin`. Paths start at that file's folder."""
    try:
        if not (document := tomllib.loads(text)):
            raise InputError("it has no settings; save the recipe again.")
        if str(version := document.pop("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
            raise InputError(
                f"format_version is {version!r}, and this photonwise reads {FORMAT_VERSION}; "
                "correct it, or update photonwise."
            )
        with tempfile.TemporaryDirectory() as folder:
            packed: dict[str, Path] = {}
            for name, content in as_table(document.pop("files", {}), "files").items():
                packed[name] = Path(folder, f"{len(packed)}{Path(name).suffix}")
                packed[name].write_bytes(base64.b64decode(str(content)))
            return RecipeReader(origin.absolute().parent, packed).recipe(document)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{origin} is not valid TOML: {_located(error, text)}.") from error
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from error


def _located(error: Exception, text: str) -> str:
    """The parser's words and the line that they are about, with any invisible character spelt."""
    found = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    hint = "; write paths with / or in 'single quotes'" * ("\\" in line)
    return f"{error}, in {line[:60]!a}{hint}" if line else str(error)


def psf_files(psf: Any) -> list[Path]:
    """The files that a recipe's `psf` is read from."""
    each = psf if isinstance(psf, tuple) else (psf,)
    return [entry.path for entry in each if isinstance(entry, File)]


def _document(recipe: Recipe, path: Path, most_voxels: float = float("inf")) -> dict[str, Any]:
    """`recipe` as plain values, for a file at `path`. Pixels and models are written beside it."""

    def plain(value: Any) -> Any:
        if isinstance(value, File) and not value.path.absolute().is_relative_to(path.parent):
            pixels = value.load() if value.channel is not None or _has_one_psf(value) else None
            value = pixels if pixels is not None and pixels.values.size <= most_voxels else value
        if isinstance(value, Array):
            return plain(dict(value) | {"values": _beside(path, value)})
        if isinstance(value, Settings | dict):
            entries = sorted(dict(value).items(), key=lambda item: item[0] not in ("kind", "name"))
            return {key: plain(item) for key, item in entries if item is not None and item != {}}
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        if isinstance(value, Model):
            return _beside(path, value)
        if isinstance(value, Path):
            value = value.expanduser().absolute()
            near = value.is_relative_to(path.parent)
            return (value.relative_to(path.parent) if near else value).as_posix()
        return value

    return {"format_version": FORMAT_VERSION, **plain(recipe)}


def _has_one_psf(file: File) -> bool:
    return read(file.path, lazy=True).size("C") == 1


def _beside(recipe_path: Path, thing: Array | Model) -> str:
    """Write `thing` under a name made from its content, so that it replaces no other file."""
    suffix = ".safetensors" if isinstance(thing, Model) else ".psf.tif"
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft" + suffix)
        if isinstance(thing, Model):
            thing.save(draft)
        else:
            write(draft, Image(thing.values, "ZYX"[-thing.values.ndim :]))
        content = draft.read_bytes()
    name = f"{recipe_path.stem}-{hashlib.sha256(content).hexdigest()[:8]}{suffix}"
    with atomic_path(recipe_path.with_name(name)) as draft:
        draft.write_bytes(content)
    return name
