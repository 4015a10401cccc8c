"""Turns a result into layers, and sets them side by side."""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from napari.layers import Layer
from napari.viewer import ViewerModel

from photonwise.errors import InputError
from photonwise.gui.grid import Grid
from photonwise.gui.layers import add_on, facts
from photonwise.gui.restore.inputs import Inputs
from photonwise.pipeline.result import Result

MOST_RESULTS = 5  # beyond this many results, the cells are too small to judge
_numbers = itertools.count()


@dataclass(frozen=True)
class Run:
    """What the layers of one restoration share. Layers are named by their `unique_id`."""

    sources: tuple[Hashable, ...]
    mask: Hashable
    number: int = field(default_factory=_numbers.__next__)

    @classmethod
    def on(cls, inputs: Inputs) -> "Run":
        return cls(tuple(channel.source for channel in inputs.channels), inputs.painted_source)


def blending(channel: int) -> str:
    """The first channel hides what is below it, and the others add their colours to it."""
    return "additive" if channel else "translucent_no_depth"


def method_name(method: Any) -> str:
    methods = method if isinstance(method, tuple) else (method,)
    return "+".join(dict.fromkeys(each.name for each in methods))


def add_result(viewer: ViewerModel, inputs: Inputs, result: Result) -> Layer:
    """Add the reconstruction on top, and its residual and weights hidden below it."""
    several = len(inputs.channels) > 1
    shared = {"run": Run.on(inputs), "recipe": result.recipe, "axes": result.input.axes[several:]}
    maps = {"residual": result.residual, "weights": result.weights, "restored": result.image}
    for role, values in maps.items():
        title = ("" if role == "restored" else f"{role} of ") + method_name(result.recipe.method)
        for channel, part in enumerate(inputs.split(values)):
            source = inputs.channels[channel]
            options: dict[str, Any] = {"visible": role == "restored", "blending": blending(channel)}
            if several:  # the maps of different channels add up, so each keeps its colour
                options["colormap"] = source.look["colormap"]
            name = f"{title} · {source.name}"  # napari shortens long names, but keeps their start
            stated = {**shared, "role": role, "channel_name": source.name if several else ""}
            layer = add_on(viewer, source, part, name, stated, **options)
    return layer


def _made(viewer: ViewerModel) -> tuple[dict[tuple[Run, str], list[Layer]], list[Run]]:
    """The layers of each run and role, and the runs from oldest to newest."""
    made: dict[tuple[Run, str], list[Layer]] = {}
    for layer in viewer.layers:
        if run := facts(layer).get("run"):
            made.setdefault((run, facts(layer)["role"]), []).append(layer)
    runs = sorted({run for run, role in made if role == "restored"}, key=lambda run: run.number)
    if not runs:
        raise InputError("There is no result; press Restore first.")
    return made, runs


def newest_result(viewer: ViewerModel) -> list[Layer]:
    """The last reconstruction, as a layer for each channel."""
    made, runs = _made(viewer)
    return made[runs[-1], "restored"]


def side_by_side(viewer: ViewerModel, grid: Grid) -> None:
    """Each reconstruction next to its weights, after the input and the newest residual."""
    made, runs = _made(viewer)
    newest = runs[-1]
    runs = [run for run in runs if run.sources == newest.sources][-MOST_RESULTS:]
    inputs = [layer for layer in viewer.layers if layer.unique_id in newest.sources]
    pairs = [
        (inputs, made.get((newest, "residual"), [])),
        *((made[run, "restored"], made.get((run, "weights"), [])) for run in runs),
    ]
    latest = made[newest, "restored"]
    for picture, _ in pairs:
        for layer, model in zip(picture, latest, strict=False):
            layer.contrast_limits = model.contrast_limits
    # A pair that has lost a layer would push the others out of line.
    pairs = [pair for pair in pairs if len(pair[0]) == len(pair[1]) == len(latest)]
    if not pairs:
        raise InputError("The weights have been deleted; press Restore again.")
    across = [cell for pair in pairs for cell in pair]
    layouts = [(across[::2] + across[1::2], len(pairs)), (across, 2), (across, 4)]
    picture_size = np.ptp(latest[0].extent.world[:, -2:], axis=0) + 1e-9

    def zoom(layout: tuple[list, int]) -> float:
        shape = math.ceil(len(across) / layout[1]), layout[1]
        return float(np.min(np.divide(viewer.canvas.size, shape) / picture_size))

    grid.show(*max(layouts, key=zoom))
