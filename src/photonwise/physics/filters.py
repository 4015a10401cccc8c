"""Short filters along one axis, as matrix products: several times faster than convolutions of
one channel, and the same code for any number of axes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import torch
from torch import Tensor

Border = Literal["symmetric", "wrap"]
BLOCK = 16  # for filters up to this long; twice that for longer ones
MOST_COPIED = 2**20
LONGEST_DENSE = 96  # up to here, multiplying by the zeros too costs less than cutting blocks


@lru_cache(maxsize=512)
def _sources(
    length: int, before: int, after: int, border: Border, device: torch.device
) -> tuple[Tensor, Tensor]:
    with torch.inference_mode(False):
        index = torch.from_numpy(np.pad(np.arange(length), (before, after), border)).to(device)
        return index[:before], index[before + length :]


def extend(x: Tensor, axis: int, before: int, after: int, border: Border = "symmetric") -> Tensor:
    """`x` made longer along `axis`, by any amount."""
    if not before and not after:
        return x
    head, tail = _sources(x.shape[axis], before, after, border, x.device)
    return torch.cat([x.index_select(axis, head), x, x.index_select(axis, tail)], axis)


def apply_banded(x: Tensor, axis: int, band: Tensor, border: Border) -> Tensor:
    """Multiply `x` along `axis` by the matrix that repeats `band` down its diagonal.

    `band` has shape (block, block + 2 * halo).
    """
    axis %= x.ndim
    with torch.autocast(x.device.type, enabled=False):  # photons need all their digits
        if x.shape[axis] > LONGEST_DENSE:
            return _by_blocks(x, axis, band, border)
        matrix = _dense(band, x.shape[axis], border)
        return x @ matrix.T if axis == x.ndim - 1 else (matrix @ x.flatten(axis + 1)).view(x.shape)


def _by_blocks(x: Tensor, axis: int, band: Tensor, border: Border) -> Tensor:
    (block, window), length = band.shape, x.shape[axis]
    halo = (window - block) // 2
    padded = extend(x, axis, halo, halo + -length % block, border)
    if axis < x.ndim - 1:
        product = band @ padded.flatten(axis + 1).unfold(axis, window, block).mT
    else:
        # Overlapping windows of a row must be copied to be multiplied, so few are at a time.
        windows = padded.flatten(end_dim=-2).unfold(1, window, block)
        parts = windows.split(
            max(1, MOST_COPIED // windows[0].numel()) if x.is_cpu else len(windows)
        )
        products = [part.reshape(-1, window) @ band.T for part in parts]
        product = torch.cat(products) if len(products) > 1 else products[0]
    return product.view(*x.shape[:axis], -1, *x.shape[axis + 1 :]).narrow(axis, 0, length)


@lru_cache(maxsize=256)
def _dense(band: Tensor, length: int, border: Border) -> Tensor:
    with torch.inference_mode(False):
        identity = torch.eye(length, dtype=band.dtype, device=band.device)
        return _by_blocks(identity, 0, band, border).contiguous()


@lru_cache(maxsize=128)
def _band(taps: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    block = BLOCK if len(taps) <= BLOCK else 2 * BLOCK
    rows = [np.pad(taps, (row, block - 1 - row)) for row in range(block)]
    with torch.inference_mode(False):
        return torch.from_numpy(np.array(rows)).to(device, dtype)


def correlate(
    x: Tensor, taps: Sequence[float], axes: Sequence[int], border: Border = "symmetric"
) -> Tensor:
    """Filter `x` by an odd number of `taps` along each of `axes`."""
    for axis in axes:
        x = apply_banded(x, axis, _band(tuple(taps), x.dtype, x.device), border)
    return x


def gaussian_taps(sigma: float) -> list[float]:
    """A Gaussian cut at three standard deviations, summing to one."""
    radius = max(1, round(3 * sigma))
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return list(taps / taps.sum())


def smooth(x: Tensor, sigma: float) -> Tensor:
    """Gaussian smoothing of a (frames, channels, *space) tensor."""
    return correlate(x, gaussian_taps(sigma), range(2, x.ndim))
