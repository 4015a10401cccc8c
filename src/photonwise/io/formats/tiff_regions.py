"""Reading part of a TIFF without the rest.

tifffile's Zarr store is meant for this, but zarr 3.5 asks it for parts of chunks, which it refuses.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from tifffile import TiffPageSeries

from photonwise.io.formats import Region, extent, paste, whole


def region_reader(series: TiffPageSeries) -> tuple[tuple[int, ...], Callable[[Region], np.ndarray]]:
    """The smallest piece of `series` that can be read alone, and a function that reads regions."""
    page, shape = series.keyframe, series.shape
    if (offset := series.dataoffset) is not None:
        handle, dtype = page.parent.filehandle, series.dtype.newbyteorder(page.parent.byteorder)
        handle.open()  # in a set of OME files, tifffile closes all but the first
        # Mapped anew for each region, or every page that was touched would count as our memory.
        return (1,) * len(shape), lambda at: np.array(handle.memmap_array(dtype, shape, offset)[at])
    outer = len(shape) - len(page.shape)
    if outer < 0 or shape[outer:] != page.shape or math.prod(shape[:outer]) != len(series):
        return shape, lambda region: series.asarray()[region]  # its pages are not its planes
    chunks = ((1,) * len(shape) + page.chunks)[-len(shape) :]
    return chunks, partial(_load, series, chunks)


def _load(series: TiffPageSeries, chunks: tuple[int, ...], region: Region) -> np.ndarray:
    """Decode the strips or tiles that `region` touches."""
    if region == whole(series.shape):
        return series.asarray()
    counts = [math.ceil(length / size) for length, size in zip(series.shape, chunks, strict=True)]
    per_page = math.prod(series.keyframe.chunked)
    pixels, corner = np.zeros(extent(region), series.dtype), np.array([at.start for at in region])
    touched = (
        range(at.start // size, math.ceil(at.stop / size))
        for at, size in zip(region, chunks, strict=True)
    )
    for cell in product(*touched):
        number, index = divmod(int(np.ravel_multi_index(cell, counts)), per_page)
        if (segment := _decode(series[number], index)) is None:
            continue  # a sparse file leaves out tiles of zeros
        rows = series.axes.index("Y")  # the last strip may have fewer
        segment = segment.reshape(*chunks[:rows], -1, *chunks[rows + 1 :])
        paste(segment, np.multiply(cell, chunks) - corner, pixels)
    return pixels


def _decode(page: Any, index: int) -> np.ndarray | None:
    handle, key = page.parent.filehandle, page.keyframe
    was_closed = handle.closed
    handle.open()
    handle.seek(page.dataoffsets[index])
    data = handle.read(page.databytecounts[index])
    if was_closed:  # a set of OME files may be more than a process can have open
        handle.close()
    return key.decode(data or None, index, jpegtables=page.jpegtables, jpegheader=key.jpegheader)[0]
