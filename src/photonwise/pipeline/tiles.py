"""Where to cut an image, so that each tile fits in memory and no seam shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from photonwise.errors import InputError
from photonwise.io.formats import Region, whole
from photonwise.pipeline.plan import Plan

# Restored at once, overlap included. It is fixed, and not a share of the memory that happens to be
# free, so that a recipe gives the same pixels on every day and on every machine.
MOST_VOXELS = 5 * 2**20

TileSize = int | Sequence[int] | None


@dataclass(frozen=True)
class Tile:
    """A region that is kept, and the larger one that is restored to get it."""

    inner: Region
    outer: Region

    @property
    def crop(self) -> Region:
        """Where `inner` lies in `outer`."""
        pairs = zip(self.inner, self.outer, strict=True)
        return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in pairs)


def widen(plan: Plan, region: Region) -> Tile:
    """The tile that gives `region` as a whole run would. Both span the plan's spatial axes."""
    return _tile(region, list(_margins(plan).values()))


def cuts(plan: Plan, tile: TileSize = None) -> dict[str, list[slice]]:
    """The parts that each axis of the image is cut into. Channels stay together."""
    image, margins = plan.image, _margins(plan)
    spatial = list(margins.values())
    sides = _fitting_sides(spatial) if tile is None else _stated_sides(tile, len(spatial))
    parts = {axis: _parts(side, *margins[axis]) for axis, side in zip(margins, sides, strict=True)}
    voxels = math.prod(_longest(parts[axis], margins[axis].overlap) for axis in margins)
    frames = MOST_VOXELS // (voxels * image.size("C"))
    for axis in reversed(plan.layout.series):
        parts[axis] = _parts(max(frames, 1), image.size(axis))
        frames //= image.size(axis)
    parts["C"] = [slice(0, image.size("C"))]
    return {axis: parts[axis] for axis in image.axes}


def tiles(plan: Plan, tile: TileSize = None) -> list[Tile]:
    """Tiles that cover the image once, in all its axes."""
    spatial = _margins(plan)
    margins = [spatial.get(axis, _Axis(plan.image.size(axis))) for axis in plan.image.axes]
    return [_tile(region, margins) for region in product(*cuts(plan, tile).values())]


def halves(plan: Plan, shape: tuple[int, ...]) -> list[Tile]:
    """A block, (frames, channels, *space), cut in two; not at all if it is mostly overlap."""
    spatial = map(_Axis, shape[2:], plan.overlap, plan.alignment)
    margins = [_Axis(shape[0]), _Axis(shape[1]), *spatial]
    cut = max(range(2, len(shape)), key=lambda i: shape[i] / margins[i].overlap)
    if shape[0] > 1:
        cut = 0
    elif shape[cut] < 4 * margins[cut].overlap:
        return []
    middle, region = shape[cut] // 2 // margins[cut].step * margins[cut].step, whole(shape)
    return [
        _tile((*region[:cut], part, *region[cut + 1 :]), margins)
        for part in (slice(middle), slice(middle, None))
    ]


class _Axis(NamedTuple):
    length: int
    overlap: int = 0
    step: int = 1  # what a tile's origin divides by


def _margins(plan: Plan) -> dict[str, _Axis]:
    space = plan.layout.space
    axes = map(_Axis, map(plan.image.size, space), plan.overlap, plan.alignment)
    return dict(zip(space, axes, strict=True))


def _tile(region: Region, margins: list[_Axis]) -> Tile:
    inner, outer = [], []
    for part, (length, overlap, step) in zip(region, margins, strict=True):
        start, stop, _ = part.indices(length)
        inner.append(slice(start, stop))
        outer.append(slice(max(start - overlap, 0) // step * step, min(stop + overlap, length)))
    return Tile(tuple(inner), tuple(outer))


def _parts(side: int, length: int, overlap: int = 0, step: int = 1) -> list[slice]:
    """Aligned parts of about `side` pixels, none of them shorter than the overlap."""
    side = math.ceil(max(side, overlap) / step) * step
    starts = range(0, max(length - max(overlap - 1, 0), 1), side)
    return [slice(start, stop) for start, stop in pairwise([*starts, length])]


def _longest(parts: list[slice], overlap: int) -> int:
    end = parts[-1].stop
    ends = (*parts[:2], parts[-1])  # those between are like the second
    return max(min(part.stop + overlap, end) - max(part.start - overlap, 0) for part in ends)


def _stated_sides(tile: int | Sequence[int], dimensions: int) -> list[int]:
    sides: list = list(tile) if isinstance(tile, Sequence) else [tile] * dimensions
    if len(sides) != dimensions or not all(
        isinstance(n, int | np.integer) and n > 0 for n in sides
    ):
        raise InputError(
            f"tile must be a number of pixels above 0, or {dimensions} of them, not {tile!r}."
        )
    return sides


def _fitting_sides(margins: list[_Axis]) -> list[int]:
    """Cut the axis that wastes least on overlap once more, until a tile fits.

    A tile stays twice as wide as the overlap even if it then does not fit, since smaller ones would
    take many times as long and save little memory.
    """
    counts = [1] * len(margins)
    while True:
        sides = [
            math.ceil(margin.length / count) for margin, count in zip(margins, counts, strict=True)
        ]
        outer = (_longest(_parts(s, *m), m.overlap) for s, m in zip(sides, margins, strict=True))
        room = [
            m.length / (count + 1) / m.overlap for m, count in zip(margins, counts, strict=True)
        ]
        if math.prod(outer) <= MOST_VOXELS or max(room) < 2:
            return sides
        counts[room.index(max(room))] += 1
