"""Keeping the light that priors would lose or invent."""

from torch import Tensor
from torch.nn import functional

from photonwise.physics.filters import extend, smooth
from photonwise.physics.measurement import Measurement

CELL = 8  # pixels; regions restored separately agree if their origins are multiples of this
SMOOTHING = 2.0  # cells


def keep_signal(estimate: Tensor, data: Measurement) -> Tensor:
    """`estimate`, clipped at zero and scaled to explain as much light as each region received.

    Shrinking peaks loses light and clipping adds some. The scale varies so slowly that it brings
    almost no noise back.
    """
    estimate = estimate.clamp(min=0)
    seen, explained = (
        _regional(data.valid * x) for x in (data.counts, data.blur.forward(estimate))
    )
    scale = functional.interpolate(
        (seen / explained).clamp(0.25, 4),
        scale_factor=CELL,
        mode="bilinear" if data.dimensions == 2 else "trilinear",
    )
    return estimate * scale[(..., *map(slice, data.grid.shape))]


def _regional(x: Tensor) -> Tensor:
    for axis in range(2, x.ndim):
        x = extend(x, axis, 0, -x.shape[axis] % CELL).unflatten(axis, (-1, CELL)).mean(axis + 1)
    return smooth(x, SMOOTHING).clamp(min=0) + 1e-4
