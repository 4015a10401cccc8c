"""Orthonormal wavelets in 2-D and 3-D, and shrinkage of their coefficients.

pytorch-wavelets defines the transform. Its matrix is read off once and applied in blocks, which
is faster, serves any number of axes, and stays orthonormal on sides shorter than the filter.
Coefficients are interleaved: along each axis the even ones are the coarse band.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal

import torch
from torch import Tensor

from photonwise.physics.filters import BLOCK, apply_banded

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="pkg_resources is deprecated")
    from pytorch_wavelets import DWT1DForward

Wavelet = Literal["haar", "db2", "db4", "sym4"]
Shrink = Callable[[Tensor, Tensor], Tensor]


@lru_cache(maxsize=64)
def _band(wavelet: str, inverse: bool, dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        transform = DWT1DForward(J=1, wave=wavelet, mode="periodization")
        coarse, (fine,) = transform(torch.eye(3 * BLOCK)[None])
        synthesis = torch.stack([coarse[0], fine[0]], dim=-1).flatten(1)
        halo = transform.h0.numel() // 2
        matrix = synthesis if inverse else synthesis.T
        return matrix[BLOCK : 2 * BLOCK, BLOCK - halo : 2 * BLOCK + halo].to(device, dtype).clone()


class _OneLevel(torch.autograd.Function):
    """The transform is orthonormal, so its gradient is its inverse and nothing need be saved."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, wavelet: str, inverse: bool) -> Tensor:
        ctx.undo = wavelet, not inverse
        for axis in range(2, x.ndim):
            x = apply_banded(x, axis, _band(wavelet, inverse, x.dtype, x.device), "wrap")
        return x.contiguous()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _OneLevel.apply(gradients[0], *ctx.undo), None, None


def analyse(x: Tensor, wavelet: Wavelet) -> Tensor:
    """One level of the transform of a (frames, channels, *space) tensor with even sides."""
    if any(side % 2 for side in x.shape[2:]):
        raise ValueError(f"A wavelet level needs even sides, not {tuple(x.shape[2:])}.")
    return _OneLevel.apply(x, wavelet, False)


def synthesise(coefficients: Tensor, wavelet: Wavelet) -> Tensor:
    """The inverse of `analyse`."""
    return _OneLevel.apply(coefficients, wavelet, True)


def coarse_band(x: Tensor) -> tuple[slice, ...]:
    """The index of the coarse band in the coefficients `x`."""
    return (slice(None),) * 2 + (slice(None, None, 2),) * (x.ndim - 2)


def shrink_wavelets(
    x: Tensor, threshold: Tensor, factors: Sequence[Any], wavelet: Wavelet, shrink: Shrink
) -> Tensor:
    """Shrink the details of `x` by `threshold` times each level's factor, finest level first.

    `threshold` may vary smoothly over space. The coarsest band is left alone: it holds the signal.
    """
    if not len(factors):
        return x
    coefficients, band = analyse(x, wavelet), coarse_band(x)
    coarse_threshold = threshold[band] if threshold.ndim == x.ndim else threshold
    shrunk = shrink(coefficients, threshold * factors[0])
    shrunk[band] = shrink_wavelets(
        coefficients[band], coarse_threshold, factors[1:], wavelet, shrink
    )
    return synthesise(shrunk, wavelet)


def grid_shift(step: int, dimensions: int, levels: int) -> tuple[int, ...]:
    """A shift of the wavelet grid for each step, such that a few steps cover all phases evenly."""
    corners = 2**dimensions
    shift = [0] * dimensions
    for level in range(levels):
        # The finest phase changes at every step, and coarser ones drift against it.
        corner = (step * (2 * level + 1) + (step // corners) * level) % corners
        for axis in range(dimensions):
            shift[axis] += ((corner >> axis ^ (corner if axis else 0)) & 1) << level
    return tuple(shift)
