"""Keeping the light that priors would lose or invent."""

import torch
from torch import Tensor
from torch.nn import functional

from photonwise.physics.filters import extend, smooth
from photonwise.physics.measurement import Measurement

CELL = 8  # pixels; regions restored separately agree if their origins are multiples of this
SMOOTHING = 2.2  # cells


def keep_signal(estimate: Tensor, data: Measurement) -> Tensor:
    """`estimate`, clipped at zero and scaled to explain as much light as each region received.

    Shrinking peaks loses light and clipping adds some. The scale varies so slowly that it brings
    almost no noise back.
    """
    estimate = estimate.clamp(min=0)
    seen, explained = (_cells(x, data.valid) for x in (data.counts, data.blur.forward(estimate)))
    target, ratio = smooth(seen, SMOOTHING).clamp(min=0), torch.ones_like(seen)
    for _ in range(2):  # the ratio varies across what it was averaged over, so once is not quite it
        reached = smooth(explained * ratio, SMOOTHING).clamp(min=0) + 1e-9
        ratio = (ratio * target / reached).clamp(max=4)
    scale = functional.interpolate(
        ratio,
        scale_factor=CELL,
        mode="bilinear" if data.dimensions == 2 else "trilinear",
    )
    return estimate * scale[(slice(None), slice(None), *map(slice, data.grid.shape))]


def _cells(x: Tensor, valid: Tensor) -> Tensor:
    x = x * valid + 1e-5 * (1 - valid)  # where nothing is measured, the ratio is 1
    for axis in range(2, x.ndim):
        x = extend(x, axis, 0, -x.shape[axis] % CELL).unflatten(axis, (-1, CELL)).mean(axis + 1)
    return x
