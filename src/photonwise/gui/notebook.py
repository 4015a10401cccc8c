"""Opens a `Result` in napari."""

from dataclasses import replace

import napari
import numpy as np
from napari.layers import Layer
from napari.viewer import ViewerModel

from photonwise.gui.layers import snapshot
from photonwise.gui.reader import layers_of
from photonwise.gui.restore.inputs import Inputs
from photonwise.gui.restore.results import add_result
from photonwise.pipeline.result import Result


def open_result(result: Result, viewer: ViewerModel | None = None) -> ViewerModel:
    """Add the input, the reconstruction and its maps to `viewer`, or to a new window."""
    viewer = napari.Viewer(title="photonwise") if viewer is None else viewer
    inputs = [viewer.add_layer(Layer.create(*each)) for each in layers_of(result.input, "input")]
    axes = result.input.axes
    if len(inputs) > 1:  # split into one layer a channel; `add_result` expects them in front
        names = ("image", "weights", "residual")
        maps = {name: np.moveaxis(getattr(result, name), axes.index("C"), 0) for name in names}
        source = np.moveaxis(result.input.data, axes.index("C"), 0)
        image = replace(result.input, data=source, axes="C" + axes.replace("C", ""))
        result = replace(result, input=image, **maps)
    add_result(viewer, Inputs(tuple(map(snapshot, inputs)), 0, None, None, None), result)
    return viewer
