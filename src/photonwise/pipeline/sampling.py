"""A bounded sample of an image, from which the automatic settings are worked out."""

import math
from itertools import product
from typing import Any

import numpy as np

from photonwise.image import Layout

MOST_PIXELS = 2**22  # for each channel
LARGEST_PIECE = {2: (512, 512), 3: (64, 128, 128)}


def sample_of(data: Any, layout: Layout, mask: Any = None) -> np.ndarray:
    """Pieces of `data` as floats, (pieces, channels, *space), with NaN where `mask` is false.

    A small image is its own sample. Of a large one, pieces spread over its frames and its field
    are read, and nothing else.
    """
    size = dict(zip(layout.axes, data.shape, strict=True))
    extent = [size[axis] for axis in layout.space]
    piece = extent
    if math.prod(extent) > MOST_PIXELS:
        piece = list(map(min, extent, LARGEST_PIECE[len(extent)]))
    lengths = dict.fromkeys(layout.series, 1) | dict(zip(layout.space, piece, strict=True))
    counts = [size[axis] // length for axis, length in lengths.items()]
    pieces = []
    for place in _spread(counts, max(1, MOST_PIXELS // math.prod(piece))):
        window = {}
        for (axis, length), index in zip(lengths.items(), place, strict=True):
            start = index * length + size[axis] % length // 2
            window[axis] = slice(start, start + length)
        region = tuple(window.get(axis, slice(None)) for axis in layout.axes)
        values = np.asarray(data[region])
        values = values.astype(np.result_type(values.dtype, np.float32).newbyteorder("="))
        if mask is not None:
            values[np.asarray(mask[region]) == 0] = np.nan
        pieces.append(layout.gather(values))
    return np.concatenate(pieces)


def _spread(counts: list[int], most: int) -> list[tuple[int, ...]]:
    """At most `most` cells of a lattice, covering each of its axes evenly."""
    if math.prod(counts) <= most:
        return list(product(*map(range, counts)))
    rng = np.random.default_rng(0)
    strata = [rng.permutation(((np.arange(most) + 0.5) * n / most).astype(int)) for n in counts]
    return sorted(set(zip(*(stratum.tolist() for stratum in strata), strict=True)))
