"""Richardson-Lucy iterations: the Poisson likelihood alone, with no prior."""

from collections.abc import Iterator
from itertools import count

import torch
from torch import Tensor

from photonwise.physics.filters import smooth
from photonwise.physics.measurement import Measurement
from photonwise.physics.photons import LEAST_VARIANCE

START = 3.0  # pixels of smoothing
LEAST_COVERAGE = 0.2  # pixels that send the detector less of their light than this move slowly


def momentum(step: int) -> float:
    """Nesterov's extrapolation factor after `step` steps, counted from 1."""
    return (step - 1) / (step + 2)


def smooth_start(data: Measurement) -> Tensor:
    """A first estimate with no detail. It is local, so that tiles start alike."""
    return smooth(data.counts, START).clamp_(min=0)


def richardson_lucy(data: Measurement, start: Tensor, accelerated: bool = True) -> Iterator[Tensor]:
    """Endless steps of `x <- x * H^T(y / Hx) / H^T 1`, summed over the valid pixels alone."""
    step_size = 1 / data.blur.adjoint(data.valid).clamp_(min=LEAST_COVERAGE)
    x = point = start
    for step in count(1):
        blurred = data.blur.forward(point)
        surplus = (data.counts - blurred).mul_(data.valid)
        surplus /= blurred.add_(data.noise.read_variance).clamp_(min=LEAST_VARIANCE)
        # Counts below zero could turn the factor negative, and zero is a trap.
        factor = data.blur.adjoint(surplus).mul_(step_size).add_(1).clamp_(min=0.01)
        previous, x = x, factor.mul_(point).clamp_(min=1e-6)
        point = x
        if accelerated and step > 1:
            point = torch.lerp(x, previous, -momentum(step))
            torch.maximum(point, 0.3 * x, out=point)
        yield x
