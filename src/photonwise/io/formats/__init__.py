"""One module a format. Each has `open_scenes(path, resources) -> list[Scene]`.

It leaves what it opened in `resources`, an `ExitStack`, and reads no pixel before it is asked to.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Region = tuple[slice, ...]  # for each axis a start and a stop, both stated and within the array


@dataclass(frozen=True)
class Stored:
    """An image as its file describes it."""

    axes: str  # as in `Image`, and S for the samples of a colour pixel
    shape: tuple[int, ...]
    dtype: np.dtype
    chunks: tuple[int, ...]  # the smallest piece that can be read alone
    load: Callable[[Region], np.ndarray]
    spacing: Mapping[str, float] = field(default_factory=dict)
    channel_names: tuple[str, ...] = ()
    optics: tuple[Mapping[str, Any], ...] = ()
    annotations: Mapping[str, str] = field(default_factory=dict)  # our own, such as the recipe
    alpha: bool = False  # whether the last sample is opacity


class Scene(NamedTuple):
    """One of a file's images."""

    name: str
    describe: Callable[[], Stored]


def extent(region: Region) -> tuple[int, ...]:
    """The shape of `region`."""
    return tuple(part.stop - part.start for part in region)


def whole(shape: tuple[int, ...]) -> Region:
    """The region that is all of an array."""
    return tuple(slice(0, length) for length in shape)


def paste(piece: np.ndarray, at: np.ndarray, pixels: np.ndarray) -> None:
    """Copy into `pixels` whatever of `piece` lies within it, with the piece's corner `at`."""
    low, high = np.maximum(at, 0), np.minimum(at + piece.shape, pixels.shape)
    pixels[tuple(map(slice, low, high))] = piece[tuple(map(slice, low - at, high - at))]


def load_frames(
    frame: Callable[[tuple[int, ...]], np.ndarray], outer: int, dtype: np.dtype, region: Region
) -> np.ndarray:
    """Assemble `region` from whole frames, which the first `outer` axes count."""
    pixels = np.empty(extent(region), dtype)
    for index in np.ndindex(pixels.shape[:outer]):
        position = tuple(part.start + i for part, i in zip(region, index, strict=False))
        pixels[index] = frame(position)[region[outer:]]
    return pixels
