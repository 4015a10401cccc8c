"""Proximal operators of the l1 and lp penalties."""

from typing import Any

import torch
from torch import Tensor


class _SoftThreshold(torch.autograd.Function):
    """A third of the passes over memory that autograd's own pieces would make."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, threshold: Tensor) -> Tensor:
        shrunk = x - x.clamp(-threshold, threshold)
        if any(ctx.needs_input_grad):
            ctx.save_for_backward(shrunk.sign())
            ctx.shape = threshold.shape
        return shrunk

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        (sign,) = ctx.saved_tensors
        outward = gradients[0] * sign
        return outward * sign, -outward.sum_to_size(ctx.shape)


def soft_threshold(x: Tensor, threshold: Tensor) -> Tensor:
    """The minimiser over z of `(z - x)**2 / 2 + threshold * |z|`."""
    return _SoftThreshold.apply(x, threshold)


def lp_threshold(x: Tensor, weight: Tensor, p: float) -> Tensor:
    """The minimiser over z of `(z - x)**2 / 2 + weight * |z|**p`, for 0 < p <= 1.

    This is the generalised soft thresholding of Zuo et al. (2013): zero up to a threshold, and
    beyond it the root of `z = |x| - weight * p * z**(p - 1)`.
    """
    if p == 1:
        return soft_threshold(x, weight)
    least_root = (2 * (1 - p) * weight) ** (1 / (2 - p))
    survives = x.abs() > least_root * ((2 - p) / (2 - 2 * p))
    values = x[survives]  # few do, so the powers below are cheap
    pull = p * weight.expand_as(x)[survives]
    root = size = values.abs()
    for _ in range(3):  # Newton's method, which falls to the root from above
        penalty = pull * root ** (p - 1)
        root = root - (root - size + penalty) / (1 - (1 - p) * penalty / root)
    return torch.zeros_like(x).masked_scatter_(survives, root.copysign(values))
