"""Results that are Dask arrays: restored when they are computed, or read from a store."""

import uuid
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np

from photonwise.io.formats import whole
from photonwise.pipeline.plan import Plan
from photonwise.pipeline.streaming import MAPS, Tally, portable, restore_on_worker, streaming
from photonwise.pipeline.tiles import TileSize, cuts
from photonwise.progress import Job


def lazy_maps(plan: Plan, tile: TileSize, device: Any) -> list[Any]:
    """The image, weights and residual, with a tile for each chunk. Nothing is restored yet."""
    parts = cuts(plan, tile)
    chunks = tuple(tuple(part.stop - part.start for part in axis) for axis in parts.values())
    overlap = dict(zip(plan.layout.space, plan.overlap, strict=True))
    depth = {i: overlap.get(a, 0) if len(parts[a]) > 1 else 0 for i, a in enumerate(parts)}

    def widened(array: Any) -> Any:
        cut = array.rechunk(chunks) if isinstance(array, da.Array) else _chunked(array, chunks)
        return da.overlap.overlap(cut, depth, "none", allow_rechunk=False)

    values = widened(plan.image.data)
    # The maps lie along a new last axis, so that computing them together restores a tile once.
    stacked = da.map_blocks(
        partial(_restore_chunk, portable(plan), device),
        values,
        None if plan.mask is None else widened(plan.mask),
        new_axis=values.ndim,
        chunks=(*values.chunks, (len(MAPS),)),
        meta=np.empty((0,) * (values.ndim + 1), np.float32),
        name=f"restore-{uuid.uuid4().hex}",
    )
    trimmed = da.overlap.trim_internal(stacked, depth, "none")
    return [trimmed[..., i] for i in range(len(MAPS))]


def _chunked(array: Any, chunks: Any) -> Any:
    return da.from_array(array, chunks, name=False)  # a name would come from hashing every pixel


def _restore_chunk(plan: Plan, device: Any, values: np.ndarray, mask: Any) -> np.ndarray:
    kept, _ = restore_on_worker(plan, device, MAPS, values, mask, whole(values.shape))
    return np.stack([kept[name] for name in MAPS], axis=-1)


def storing(plan: Plan, folder: Path, tile: TileSize, device: Any) -> Job[tuple[list[Any], Tally]]:
    """Restore into Zarr arrays in `folder`, in chunks that suit showing one plane."""
    import zarr

    image = plan.image
    chunks = tuple(min(image.size(axis), 512) if axis in "YX" else 1 for axis in image.axes)
    layout: Any = {"shape": image.data.shape, "chunks": chunks, "dtype": "float32"}
    arrays = {name: zarr.create_array(folder / name, compressors=None, **layout) for name in MAPS}
    tally = yield from streaming(plan, arrays, tile, device)
    return [_chunked(array, chunks) for array in arrays.values()], tally
