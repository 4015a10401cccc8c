"""Overlapping windows for a convolutional network. Features of a whole large image would take
gigabytes, and allocating them takes longer than computing them."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

MOST_PIXELS = 700**2
NARROWEST = 256  # below this, a deep stack's windows would be mostly overlap
OVERLAP = 32
ALIGNMENT = 16  # the coarsest pooling grid

Index = tuple[slice, ...]


class Window(NamedTuple):
    seen: Index  # what the network is given
    kept: Index  # the part of the image that its output is used for
    crop: Index  # where that part lies in the output


def windows(shape: Sequence[int]) -> list[Window]:
    """Windows over the last two axes of (frames, channels, *space)."""
    side = max(NARROWEST, math.isqrt(MOST_PIXELS // math.prod(shape[2:-2])))
    whole = (slice(None),) * (len(shape) - 2)
    return [
        Window(*((*whole, row, column) for row, column in zip(rows, columns, strict=True)))
        for rows, columns in product(_spans(shape[-2], side), _spans(shape[-1], side))
    ]


def _spans(length: int, side: int) -> list[tuple[slice, slice, slice]]:
    step = ALIGNMENT * math.ceil(length / math.ceil(length / side) / ALIGNMENT)
    spans = []
    for start, stop in pairwise([*range(0, length, step), length]):
        first = max(0, start - OVERLAP)
        crop = slice(start - first, stop - first)
        spans.append((slice(first, stop + OVERLAP), slice(start, stop), crop))
    return spans
