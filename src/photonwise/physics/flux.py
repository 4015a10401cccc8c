"""Keeping the light that priors would lose or invent."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from photonwise.physics.filters import extend, smooth
from photonwise.physics.measurement import Measurement

CELL = 8  # pixels; regions restored separately agree if their origins are multiples of this
SMOOTHING = 2.2  # cells
FINE = 3.5  # pixels
FAINT = 0.15  # of the typical level


def keep_signal(estimate: Tensor, data: Measurement) -> Tensor:
    """`estimate`, clipped at zero and scaled to explain as much light as each region received.

    Shrinking peaks loses light and clipping adds some. The scale varies so slowly that it brings
    almost no noise back.
    """
    estimate = estimate.clamp(min=0)
    unmeasured = 1e-5 * (1 - data.valid)  # there, the ratio is 1
    seen, explained = (
        cell_means(torch.addcmul(unmeasured, x, data.valid))
        for x in (data.counts, data.blur.forward(estimate))
    )
    target, ratio = smooth(seen, SMOOTHING).clamp(min=0), torch.ones_like(seen)

    def reached(ratio: Tensor) -> Tensor:
        return smooth(explained * ratio, SMOOTHING).clamp(min=0) + 1e-9

    for _ in range(3):  # the ratio varies across what it was averaged over, so once is not quite it
        ratio = (ratio * target / reached(ratio)).clamp(max=4)
    # Smoothing the last correction as the light was smoothed makes the totals agree exactly.
    ratio = ratio * smooth((target / reached(ratio)).clamp(max=4), SMOOTHING)
    return estimate * spread_cells(ratio, data.grid.shape)


def keep_faint_signal(estimate: Tensor, data: Measurement) -> Tensor:
    """The same over a few pixels, but only where the image is far darker than is typical.

    A prior that is judged by its squared error is careless there, and would misstate faint objects
    beside bright ones. The noise that this brings back is as small as the light.
    """
    seen = smooth(data.counts * data.valid, FINE).clamp_(min=0)
    share = (1 - seen / (FAINT * data.level)).clamp_(min=0)
    for _ in range(2):
        explained = smooth(data.blur.forward(estimate).mul_(data.valid), FINE).clamp_(min=0)
        ratio = ((seen + 1e-4) / explained.add_(1e-4)).clamp_(max=4)
        estimate = estimate * ratio.sub_(1).mul_(share).add_(1)
    return estimate


def cell_means(x: Tensor) -> Tensor:
    """The mean of (frames, channels, *space) over each cell."""
    for axis in range(2, x.ndim):
        x = extend(x, axis, 0, -x.shape[axis] % CELL).unflatten(axis, (-1, CELL)).mean(axis + 1)
    return x


def spread_cells(cells: Tensor, size: Sequence[int]) -> Tensor:
    """A value for each cell, interpolated to the pixels of a space of this size."""
    mode = "bilinear" if len(size) == 2 else "trilinear"
    spread = functional.interpolate(cells, scale_factor=CELL, mode=mode)
    return spread[tuple(map(slice, (*cells.shape[:2], *size)))]
