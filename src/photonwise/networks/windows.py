"""Overlapping windows for a convolutional network. Features of a whole large image would take
gigabytes, and allocating them takes longer than computing them."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

WIDEST = {2: 700, 3: 512}  # by dimensions
SLAB_VOXELS = 2**17  # the features of so many stay in a processor's cache
OVERLAP = 40
ALIGNMENT = 16  # the coarsest pooling grid

Index = tuple[slice, ...]


class Window(NamedTuple):
    seen: Index  # what the network is given
    kept: Index  # the part of the image that its output is used for
    crop: Index  # where that part lies in the output


def windows(shape: Sequence[int]) -> list[list[Window]]:
    """Columns over the last two axes of (frames, channels, *space), each as a list of slabs."""
    whole, side = [(slice(None),) * 3], WIDEST[len(shape) - 2]
    slabs = [_slabs(shape[2], shape[-2] * shape[-1])] if len(shape) == 5 else []
    return [
        [Window(*zip(*spans, strict=True)) for spans in product(whole, whole, *slabs, [y], [x])]
        for y, x in product(_spans(shape[-2], side), _spans(shape[-1], side))
    ]


def _slabs(depth: int, area: int) -> list[tuple[slice, slice, slice]]:
    step = 2 * max(1, SLAB_VOXELS // (2 * area))  # the network pairs planes
    return [(slice(z, z + step),) * 2 + (slice(None),) for z in range(0, depth, step)]


def _spans(length: int, side: int) -> list[tuple[slice, slice, slice]]:
    step = ALIGNMENT * math.ceil(length / math.ceil(length / side) / ALIGNMENT)
    spans = []
    for start, stop in pairwise([*range(0, length, step), length]):
        first = max(0, start - OVERLAP)
        crop = slice(start - first, stop - first)
        spans.append((slice(first, stop + OVERLAP), slice(start, stop), crop))
    return spans
