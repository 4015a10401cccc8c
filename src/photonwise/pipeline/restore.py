"""`photonwise.restore`."""

import time
from typing import Any

import numpy as np
import torch

from photonwise.methods import Method
from photonwise.physics.noise import Noise
from photonwise.pipeline.plan import planning
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.result import Result
from photonwise.pipeline.run import running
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
) -> Result:
    """Restore a blurred, noisy image.

    Parameters
    ----------
    image
        A NumPy, Dask or torch array, or an `Image`.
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
    """
    options = {"recipe": recipe, "axes": axes, "mask": mask, "device": device}
    return finish(restoring(image, psf, method=method, noise=noise, **options))


def restoring(image: Any, psf: Any = None, **options: Any) -> Job[Result]:
    """`restore` as a job that reports its progress."""
    start = time.perf_counter()
    plan = yield from planning(image, psf, **options)
    layout, shape = plan.layout, plan.image.data.shape
    mask = None if plan.mask is None else layout.gather(np.asarray(plan.mask))
    maps = yield from running(plan, layout.gather(np.asarray(plan.image.data)), mask)
    left_out = [f"{count:,} {why} pixels were left out." for why, count in maps.excluded.items()]
    return Result(
        layout.scatter(maps.image, shape),
        layout.scatter(maps.weights, shape),
        layout.scatter(maps.residual, shape),
        plan.recipe,
        plan.image,
        (*plan.notes, *left_out),
        time.perf_counter() - start,
    )
