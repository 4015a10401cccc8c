"""Forward-backward iterations, which both papers' methods share."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from photonwise.physics.blur import Operator
from photonwise.physics.richardson_lucy import momentum
from photonwise.priors.wavelets import grid_shift

# Given a point, the result of a gradient step from it, and the threshold that goes with the step.
Descend = Callable[[Tensor], tuple[Tensor, Tensor]]
Prox = Callable[[Tensor, Tensor], Tensor]
MOST_MOMENTUM = 0.6  # more would amplify the jitter that shifting the wavelet grid causes


def local_steps(weights: Tensor, operator: Operator) -> Tensor:
    """For each pixel, the longest step that is safe for the data term with these weights.

    A blur sums to one, so the diagonal matrix of `A^T w` bounds the curvature `A^T w A`. A single
    step for the whole image would have to suit its darkest pixel.
    """
    # The pixel's own weight guards against rounding in the FFT where weights span many decades.
    return 1 / torch.maximum(operator.adjoint(weights), weights / 4).clamp(min=1e-20)


def forward_backward(
    start: Tensor, descend: Descend, prox: Prox, iterations: int, *, accelerated: bool, levels: int
) -> Iterator[Tensor]:
    """The iterates of `x <- prox(descend(x))`.

    When `accelerated`, there is momentum, the grid of a prox with so many wavelet `levels` moves
    at every step, and the later steps yield their running mean, in which the grid leaves no trace.
    """
    axes = tuple(range(2, start.ndim))
    point = previous = mean = start
    for step in range(1, iterations + 1):
        moved, threshold = descend(point)
        if not accelerated:
            yield (point := prox(moved, threshold))
            continue
        shift = grid_shift(step, len(axes), levels)
        if threshold.ndim == moved.ndim:
            threshold = threshold.roll(shift, axes)
        x = prox(moved.roll(shift, axes), threshold).roll([-n for n in shift], axes)
        point, previous = torch.lerp(x, previous, -min(momentum(step), MOST_MOMENTUM)), x
        yield (mean := torch.lerp(mean, x, 1 / max(1, step - iterations // 3)))
