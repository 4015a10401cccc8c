"""Which images a batch covers, and the name of each one's output."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, fallback_axes
from photonwise.io import read, scene_names
from photonwise.io.folders import image_files
from photonwise.io.source import FORMATS
from photonwise.pipeline.export import stem_of


@dataclass(frozen=True)
class Item:
    """One image to restore: a file, or one scene of it."""

    name: str  # for the user
    source: Path
    scene: int | str | None
    target: Path

    def image(self, axes: str | None, fallback: str | None, lazy: bool | None = None) -> Image:
        """The image, its axes named by `axes`, else by its file, else by `fallback` if it fits."""
        image = read(self.source, self.scene, lazy=lazy)
        axes = axes or fallback_axes(image.axes, fallback)
        return replace(image, axes=axes.strip().upper()) if axes else image

    def fingerprint(self) -> str:
        """Tells this image from another of the same name, by its shape and some of its pixels."""
        image = read(self.source, self.scene, lazy=True)
        middle = tuple(
            slice(max(n // 2 - 128, 0), n // 2 + 128) if axis in "YX" else n // 2
            for axis, n in zip(image.axes, image.data.shape, strict=True)
        )
        pixels = np.asarray(image.data[middle].compute(scheduler="synchronous"))
        return hashlib.sha256(str(image.data.shape).encode() + pixels.tobytes()).hexdigest()[:16]


def is_folder(path: Path) -> bool:
    """Whether `path` holds images, rather than being one, as an OME-Zarr folder is."""
    return path.is_dir() and path.suffix.lower() not in FORMATS


def files_of(inputs: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Each input file, and its place below `folder` without a suffix. Subfolders are mirrored."""
    files: dict[Path, Path] = {}
    for given in inputs:
        if not is_folder(given):
            files[given] = Path(given.name)
            continue
        if given.resolve() == folder.resolve():
            raise InputError(f"{folder} is the input folder; choose another for the outputs.")
        inside = folder.resolve().is_relative_to(given.resolve())
        prefix = Path(given.resolve().name if len(inputs) > 1 else "")
        for file in image_files(given):
            if not (inside and file.resolve().is_relative_to(folder.resolve())):
                files[file] = prefix / file.relative_to(given)
    short = {file: place.with_name(stem_of(place)) for file, place in files.items()}
    uses = Counter(str(place).lower() for place in short.values())
    # a.tif and a.png keep their suffixes, which tell their outputs apart.
    return {f: place if uses[str(place).lower()] == 1 else files[f] for f, place in short.items()}


def items_of(file: Path, place: Path, suffix: str, scene: int | str | None) -> Iterator[Item]:
    """An item for each scene of `file`, or for the one that is asked for."""
    names = scene_names(file)
    if len(names) == 1 or scene is not None:
        yield Item(str(file), file, scene, Path(f"{place}.{suffix}").absolute())
        return
    for number, name in enumerate(names):
        # A scene's name is anybody's text, and must not steer the path.
        label = re.sub(r"[^\w-]+", "_", name.removeprefix(f"scene {number}"))[:60].strip("_")
        target = Path(f"{place}.{number}{'-' * bool(label)}{label}.{suffix}")
        # A plate's field is an image by itself, and opens without a walk through all the wells.
        field = "/" in name and (file / name).is_dir() and not Path(name).is_absolute()
        source, choice = (file / name, None) if field and ".." not in name else (file, number)
        yield Item(f"{file} ({name})", source, choice, target.absolute())
