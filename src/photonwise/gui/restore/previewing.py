"""The live preview's jobs: plan once for the whole image, then restore any region of it."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from photonwise.gui.restore.inputs import Inputs
from photonwise.gui.restore.region import Region
from photonwise.gui.restore.request import Request
from photonwise.image import Image
from photonwise.pipeline.geometry import name_axes
from photonwise.pipeline.memory import Memory
from photonwise.pipeline.plan import Plan, planning
from photonwise.pipeline.recipe import per_channel
from photonwise.pipeline.run import running
from photonwise.pipeline.tiles import widen
from photonwise.progress import Job, Progress, relayed

FIRST_PICTURE = 0.09  # seconds; an earlier estimate would only flicker before the finished one


@dataclass(frozen=True)
class Prepared:
    inputs: Inputs
    image: Image  # with the axes that the plan has guessed still unnamed
    plan: Plan
    memory: Memory  # of the last region's run


def without_strength(method: Any) -> Any:
    """What of `method` a plan depends on: strength is only a factor on what the plan chose."""
    if isinstance(method, tuple):
        return tuple(map(without_strength, method))
    return method.replace(strength=1)


def preparing(request: Request, earlier: Prepared | None) -> Job[Prepared]:
    """Plan the request. Since `earlier`, if given, only the method and the PSF have changed."""
    assert request.inputs
    image = earlier.image if earlier else request.inputs.image()
    mask = request.inputs.mask()
    psf = request.described_psf()
    if earlier and name_axes(image, None, psf)[2] == earlier.plan.layout:
        recipe = earlier.plan.recipe.replace(method=request.rest.method, psf=psf)  # calibrated
    else:
        recipe = request.recipe(image)
    plan = yield from planning(image, recipe=recipe, mask=mask)
    return Prepared(request.inputs, image, plan, earlier.memory if earlier else Memory())


def restoring_region(prepared: Prepared, method: Any, region: Region) -> Job[np.ndarray]:
    """What the full run gives in `region`, with every channel, in the axes of the plan's image."""
    due = time.monotonic() + FIRST_PICTURE
    plan = _with_strength(prepared.plan, method)
    layout = plan.layout
    layer_axes = plan.image.axes[len(prepared.inputs.channels) > 1 :]
    wanted = dict(zip(layer_axes, region, strict=False))  # napari leaves out the axis of colours
    tile = widen(plan, tuple(wanted[axis] for axis in layout.space))
    outer = {**wanted, "C": slice(None), **dict(zip(layout.space, tile.outer, strict=True))}
    inner = {"C": wanted.get("C", slice(None)), **dict(zip(layout.space, tile.crop, strict=True))}
    index = tuple(outer[axis] for axis in layout.axes)
    pixels = np.asarray(plan.image.data[index])
    block = layout.gather(pixels)
    mask = None if plan.mask is None else layout.gather(np.asarray(plan.mask[index]))

    def cropped(restored: np.ndarray) -> np.ndarray:
        crop = tuple(inner.get(axis, slice(None)) for axis in layout.axes)
        return layout.scatter(restored, pixels.shape)[crop].copy()

    def so_far(report: Progress) -> np.ndarray | None:
        if report.picture is None or time.monotonic() < due:
            return None
        restored = report.picture()
        begun = restored.any(tuple(range(2, restored.ndim)), keepdims=True)
        return cropped(np.where(begun, restored, block).astype(np.float32))

    maps = yield from relayed(
        running(plan, block, mask, prepared.memory),
        lambda report: replace(report, picture=partial(so_far, report)),
    )
    return cropped(maps.image)


def _with_strength(plan: Plan, method: Any) -> Plan:
    asked = per_channel(method, plan.image.size("C"), "The method")
    groups = tuple(
        replace(g, method=g.method.replace(strength=asked[g.channels[0].index].strength))
        for g in plan.groups
    )
    return replace(plan, groups=groups)
