"""Smoothed total variation of the first and second order, from finite differences."""

from itertools import combinations_with_replacement

import torch
from torch import Tensor

from photonwise.physics.filters import correlate


def differences(x: Tensor, order: int) -> list[Tensor]:
    """The gradient's components, or the Hessian's, scaled to give its Frobenius norm. Periodic."""
    axes = range(2, x.ndim)
    first = {axis: x.roll(-1, axis).sub_(x) for axis in axes}
    if order == 1:
        return list(first.values())
    return [
        _backward(first[i], j) if i == j else _backward(first[i], j).mul_(2**0.5)
        for i, j in combinations_with_replacement(axes, 2)
    ]


def differences_adjoint(parts: list[Tensor], order: int) -> Tensor:
    """The adjoint of `differences`."""
    axes = range(2, parts[0].ndim)
    if order == 2:
        first = {axis: torch.zeros_like(parts[0]) for axis in axes}
        for part, (i, j) in zip(parts, combinations_with_replacement(axes, 2), strict=True):
            first[i].add_(part.roll(-1, j).sub_(part), alpha=1 if i == j else 2**0.5)
        parts = list(first.values())
    total = _backward(parts[0], 2)
    for part, axis in zip(parts[1:], axes[1:], strict=True):
        total += _backward(part, axis)
    return total


def variation_slope(x: Tensor, weight: Tensor, knee: Tensor, order: int) -> tuple[Tensor, Tensor]:
    """The gradient of `sum(weight * sqrt(|Dx|**2 + knee**2))`, and its curvature at each pixel."""
    parts = differences(x, order)
    pull = knee.square().expand_as(x).clone()
    for part in parts:
        pull.addcmul_(part, part)
    pull.rsqrt_().mul_(weight)
    gradient = differences_adjoint([part.mul_(pull) for part in parts], order)
    axes = range(2, x.ndim)
    return gradient, correlate(pull, (0.25, 0.5, 0.25), axes) * (4 * len(axes)) ** order


def _backward(x: Tensor, axis: int) -> Tensor:
    return x.roll(1, axis).sub_(x)
