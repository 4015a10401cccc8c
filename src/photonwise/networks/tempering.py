"""Mending two habits of the network for volumes: a pattern from its cells, and lost grain."""

from collections.abc import Sequence

import torch
from torch import Tensor

from photonwise.physics.filters import correlate, smooth
from photonwise.physics.measurement import Measurement
from photonwise.physics.points import NEIGHBOURHOOD, refitted

NOTCH = (-1 / 16, 1 / 4, 5 / 8, 1 / 4, -1 / 16)  # flat at low frequencies, and 0 at the highest
PEAKED = (1.3, 2.0)  # mean square over squared mean, for the whole notch and for none


def without_cell_pattern(estimate: Tensor) -> Tensor:
    """`estimate` without a period of two voxels, except at points, where that is real detail.

    The blur hides this pattern, so no residual reveals it.
    """
    mean, (low, high) = smooth(estimate, NEIGHBOURHOOD), PEAKED
    peakedness = smooth(estimate.square(), NEIGHBOURHOOD).div_(mean.square_().add_(1e-6))
    share = peakedness.sub_(high).div_(low - high).clamp_(0, 1)
    notched = correlate(estimate, NOTCH, range(2, estimate.ndim))
    return torch.lerp(estimate, notched, share).clamp_(min=1e-6)


def tempered(estimate: Tensor, data: Measurement, rungs: Sequence[Tensor]) -> Tensor:
    """`estimate` without that pattern, and refitted to the data where the network kept detail."""
    crop = data.grid.crop  # the margin is a raw rung, whose noise would pass for detail
    estimate = estimate.clamp(min=1e-6)
    field = crop(estimate)
    field.copy_(without_cell_pattern(field))
    kept, dropped = (smooth((field - crop(rungs[n])).square_(), NEIGHBOURHOOD) for n in (1, -3))
    field.lerp_(crop(refitted(estimate, data)), kept / dropped.add_(kept).add_(1e-9))
    return estimate
