"""`photonwise.restore`."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from photonwise.methods import Method
from photonwise.physics.noise import Noise
from photonwise.pipeline.plan import planning
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.result import Result
from photonwise.pipeline.streaming import MAPS, streaming
from photonwise.pipeline.tiles import TileSize
from photonwise.progress import Job, finish


def restore(
    image: Any,
    psf: Any = None,
    *,
    method: str | Method | None = None,
    noise: Noise | list[Noise] | None = None,
    recipe: Recipe | None = None,
    axes: str | None = None,
    mask: Any = None,
    device: str | torch.device | None = None,
    tile: TileSize = None,
) -> Result:
    """Restore a blurred, noisy image.

    Parameters
    ----------
    image
        A NumPy, Dask or torch array, or an `Image`. A lazy one gives a lazy result.
    psf
        An array, a file, a description from `photonwise.psf`, or a list with one a channel.
        Without one the image is denoised only.
    method
        A name from `photonwise.methods.METHODS`, or a method's settings.
    noise
        A `Noise`, or a list with one a channel. Without one it is measured from the image.
    recipe
        An earlier result's settings. The other arguments take precedence over it.
    axes
        A letter for each axis, as in "TCZYX".
    mask
        True where a pixel counts.
    device
        "cpu", "cuda" or "mps". By default, a GPU if there is one.
    tile
        The side of a tile in pixels, or one for each spatial axis. By default only an image too
        large to restore at once is tiled. Tiles run on a Dask `Client`, if one is active.
    """
    options = {"recipe": recipe, "axes": axes, "mask": mask, "device": device}
    return finish(restoring(image, psf, method=method, noise=noise, tile=tile, **options))


def restoring(
    image: Any, psf: Any = None, *, tile: TileSize = None, store: Path | None = None, **options: Any
) -> Job[Result]:
    """`restore` as a job that reports its progress.

    Given `store`, an empty folder, the maps are written there now and read back on demand.
    """
    start = time.perf_counter()
    plan = yield from planning(image, psf, **options)
    data, device, notes = plan.image.data, options.get("device"), list(plan.notes)
    if store is None and not isinstance(data, np.ndarray):
        from photonwise.pipeline.lazy import lazy_maps

        maps = lazy_maps(plan, tile, device)
    elif store is None:
        arrays = {name: np.empty(data.shape, np.float32) for name in MAPS}
        notes += (yield from streaming(plan, arrays, tile, device)).notes
        maps = list(arrays.values())
    else:
        from photonwise.pipeline.lazy import storing

        maps, tally = yield from storing(plan, store, tile, device)
        notes += tally.notes
    restored, weights, residual = maps
    seconds = time.perf_counter() - start
    return Result(restored, weights, residual, plan.recipe, plan.image, tuple(notes), seconds)
