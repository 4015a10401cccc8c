"""Proximal operators of the l1 and lp penalties."""

import torch
from torch import Tensor


def soft_threshold(x: Tensor, threshold: Tensor) -> Tensor:
    """The minimiser over z of `(z - x)**2 / 2 + threshold * |z|`."""
    return (x.abs() - threshold).relu() * x.detach().sign()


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
