"""Which part of a layer the user is looking at."""

import itertools
from collections.abc import Sequence

import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Shapes
from napari.viewer import ViewerModel

from photonwise.errors import InputError

Region = tuple[slice, ...]  # one for each of a layer's dimensions

# The longest side of a preview by the dimensions of the PSF; a wider view shows its middle.
LONGEST_SIDE = {2: 768, 3: 192}


def region_in_view(
    viewer: ViewerModel, layer: ImageLayer, drawn: Shapes | None, dimensions: int
) -> Region | None:
    """The present slice of `layer`, within the canvas or the last shape `drawn`; None if none."""
    shape = layer.level_shapes[0][: layer.ndim]
    corners = np.array([layer.world_to_data(point) for point in _corners(viewer, drawn)])
    hidden = viewer.dims.ndim - layer.ndim
    region = []
    for axis, (low, high) in enumerate(zip(corners.min(0), corners.max(0), strict=True)):
        start, stop = max(round(low), 0), min(round(high) + 1, int(shape[axis]))
        if start >= stop:
            return None
        if axis + hidden in viewer.dims.displayed:
            start += max(stop - start - LONGEST_SIDE[dimensions], 0) // 2
        region.append(slice(start, min(stop, start + LONGEST_SIDE[dimensions])))
    return tuple(region)


def _corners(viewer: ViewerModel, drawn: Shapes | None) -> Sequence[np.ndarray]:
    """The corners, in the world, of a box that is flat along the axes with sliders."""
    dims = viewer.dims
    spans = [(point,) for point in dims.point]
    for axis in dims.displayed:
        spans[axis] = dims.range[axis][:2]
    if drawn is not None:
        if not drawn.data:
            raise InputError(f"Draw a rectangle in the layer {drawn.name!r}.")
        outline = np.array([drawn.data_to_world(point) for point in drawn.data[-1]])
    elif dims.ndisplay == 2:
        size = viewer.canvas.viewbox_size(viewer.layers)
        outline = np.array([viewer.canvas_to_world(corner) for corner in ((0, 0), size)])
    else:
        outline = np.empty((0, 0))
    for axis in dims.displayed:
        back = axis - dims.ndim  # a layer with fewer axes has the viewer's last ones
        if -back <= outline.shape[1] and np.ptp(outline[:, back]):
            spans[axis] = outline[:, back].min(), outline[:, back].max()
    return [np.array(corner) for corner in itertools.product(*spans)]
