"""An open image file, whose pixels are read when they are asked for."""

import errno
import importlib
import math
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.io.formats import Scene

FORMATS = {  # suffix: module
    **dict.fromkeys((".tif", ".tiff", ".btf", ".tf2", ".tf8", ".lsm", ".stk"), "tiff"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "picture"),
    ".zarr": "ome_zarr",
    ".czi": "zeiss",
    ".nd2": "nikon",
    ".lif": "leica",
}
MOST_BYTES = 4 * 10**12  # of one image
MOST_PIECE_BYTES = 4 * 10**9  # of a compressed piece, which has to be in memory whole
LONGEST_SIDE = 10**7


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the file in any error. Each library has its own exceptions for a damaged one."""
    try:
        yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(
            f"{path} is truncated, damaged or not a {path.suffix} file ({reason}); "
            "copy or export it again."
        ) from error


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    """The file's scenes, which can be read until `resources` is closed."""
    if not path.exists():
        raise InputError(f"{path}: {os.strerror(errno.ENOENT)}.")
    suffix = path.suffix.lower()
    if path.is_dir() and any((path / name).exists() for name in (".zattrs", "zarr.json")):
        suffix = ".zarr"  # one image of a plate
    if suffix not in FORMATS:
        raise InputError(f"{path} is not an image of a known format: {', '.join(FORMATS)}.")
    try:
        module = importlib.import_module(f"photonwise.io.formats.{FORMATS[suffix]}")
    except ModuleNotFoundError as error:
        raise InputError(
            f"Reading {path} needs the package {error.name}; install photonwise[formats]."
        ) from error
    with _blaming(path):
        scenes = module.open_scenes(path, resources)
        if not scenes:
            raise ValueError("it has no image")
    return [Scene(name or f"scene {i}", describe) for i, (name, describe) in enumerate(scenes)]


class Source:
    """One scene of a file, sliced like an array. Sent to another process, it opens there anew."""

    def __init__(self, path: Path, scene: int | str | None) -> None:
        self.path, self._absolute = path, path.absolute()
        self._lock = threading.Lock()  # the libraries seek in one shared file handle
        resources = ExitStack()
        self.close = weakref.finalize(self, resources.close)
        scenes = open_scenes(path, resources)
        self.scene = _choose(path, [entry.name for entry in scenes], scene)
        with _blaming(path):
            self.stored = scenes[self.scene].describe()
        self.shape, self.ndim = self.stored.shape, len(self.stored.shape)
        self.dtype = np.dtype(self.stored.dtype).newbyteorder("=")
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        piece = math.prod(self.stored.chunks) * self.dtype.itemsize
        if self.nbytes > MOST_BYTES or piece > MOST_PIECE_BYTES or max(self.shape) > LONGEST_SIDE:
            raise InputError(
                f"{path} claims a shape of {self.shape}, beyond the limits of {LONGEST_SIDE:,} "
                f"pixels a side, {MOST_BYTES // 10**12} TB an image and "
                f"{MOST_PIECE_BYTES // 10**9} GB a compressed piece; check the file or split it."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self._absolute, self.scene)

    def __getitem__(self, key: tuple[slice | int, ...]) -> np.ndarray:
        """Read the box around `key`, which has a slice or an index for each leading axis."""
        key = (*key, *[slice(None)] * (self.ndim - len(key)))
        picks = [range(length)[part] for part, length in zip(key, self.shape, strict=True)]
        runs = [range(pick, pick + 1) if isinstance(pick, int) else pick for pick in picks]
        if not all(runs):
            return np.broadcast_to(np.zeros((), self.dtype), self.shape)[key]
        box = tuple(slice(min(run[0], run[-1]), max(run[0], run[-1]) + 1) for run in runs)
        with self._lock, _blaming(self.path):
            pixels = self.stored.load(box).astype(self.dtype, copy=False)
        return pixels[tuple(0 if isinstance(p, int) else slice(None, None, p.step) for p in picks)]


def _choose(path: Path, names: list[str], scene: int | str | None) -> int:
    if scene is None and len(names) == 1:
        return 0
    if isinstance(scene, str) and names.count(scene) == 1:
        return names.index(scene)
    if str(scene).isdecimal() and int(str(scene)) < len(names):
        return int(str(scene))
    listing = ", ".join(f"{i} ({name})" for i, name in enumerate(names[:12]))
    problem = f"{len(names)} scenes" if scene is None else f"no single scene {scene!r}"
    raise InputError(
        f"{path} has {problem}; choose a scene by number or name: "
        f"{listing}{', ...' if len(names) > 12 else ''}."
    )
