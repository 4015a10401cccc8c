"""The live preview's jobs: plan once for the whole image, then restore any region of it."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from photonwise.gui.restore.inputs import Inputs
from photonwise.gui.restore.region import Region
from photonwise.gui.restore.request import Request
from photonwise.pipeline.plan import Plan, planning
from photonwise.pipeline.recipe import per_channel
from photonwise.pipeline.run import running
from photonwise.pipeline.tiles import widen
from photonwise.progress import Job, Progress

PICTURE_INTERVAL = 0.1  # seconds; an earlier estimate would only flicker before the finished one


@dataclass(frozen=True)
class Prepared:
    """A plan, and the method as it was asked for, with its "auto" settings still open."""

    inputs: Inputs
    asked: Any
    plan: Plan


def same_but_for_strength(one: Any, other: Any) -> bool:
    """Whether two choices of method share a plan: strength is a factor on what a plan chose."""

    def plain(method: Any) -> Any:
        if isinstance(method, tuple):
            return tuple(map(plain, method))
        return method and method.replace(strength=1)

    return plain(one) == plain(other)


def preparing(request: Request, earlier: Prepared | None) -> Job[Prepared]:
    """Plan the request. If only the method has changed since `earlier`, the rest is reused."""
    assert request.inputs
    method = request.rest.method
    if earlier:
        image, mask = earlier.plan.image, earlier.plan.mask
        recipe = earlier.plan.recipe.replace(method=method)
    else:
        image, mask = request.inputs.image(), request.inputs.mask()
        recipe = request.recipe(image)
    return Prepared(request.inputs, method, (yield from planning(image, recipe=recipe, mask=mask)))


def restoring_region(prepared: Prepared, method: Any, region: Region) -> Job[np.ndarray]:
    """What the full run gives in `region`, with every channel, in the axes of the plan's image."""
    due = time.monotonic() + PICTURE_INTERVAL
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
        nonlocal due
        if report.picture is None or time.monotonic() < due:
            return None
        due = time.monotonic() + 3 * PICTURE_INTERVAL
        restored = report.picture()
        begun = restored.any(tuple(range(2, restored.ndim)), keepdims=True)
        return cropped(np.where(begun, restored, block).astype(np.float32))

    job = running(plan, block, mask)
    while True:
        try:
            report = next(job)
        except StopIteration as end:
            return cropped(end.value.image)
        yield replace(report, picture=partial(so_far, report))


def _with_strength(plan: Plan, method: Any) -> Plan:
    asked = per_channel(method, plan.image.size("C"), "The method")
    groups = tuple(
        replace(g, method=g.method.replace(strength=asked[g.channels[0].index].strength))
        for g in plan.groups
    )
    return replace(plan, groups=groups)
