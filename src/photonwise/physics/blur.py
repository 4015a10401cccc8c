"""Convolution with a PSF, and the padded grid that keeps it from wrapping."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from photonwise.physics.filters import correlate, extend

# Opposite borders may share the part of the margin that sends them less than this much light.
STRAY_LIGHT = 0.002
LEAST_CORE = 12  # voxels; beyond this and half its radius, a 3-D PSF is haze
LONGEST_FACTOR = 33

Factors = tuple[tuple[float, ...], ...]


class Operator(Protocol):
    """A linear map between (frames, channels, *space) tensors of one shape, of norm about 1."""

    def forward(self, x: Tensor) -> Tensor: ...

    def adjoint(self, x: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class Blur:
    """Circular convolution on a grid. `transfer` is None when there is no blur."""

    transfer: Tensor | None
    factors: Factors | None = None  # a short, separable, planar PSF is quicker without FFTs

    @classmethod
    def of(cls, kernels: Sequence[np.ndarray], grid: Sequence[int], device: torch.device) -> Self:
        """The blur by one kernel a channel, each with its origin at its central element."""
        if all(kernel.size == 1 for kernel in kernels):
            return cls(None)
        folded = np.zeros((1, len(kernels), *grid), np.float32)
        for target, kernel in zip(folded[0], kernels, strict=True):
            places = [(np.arange(k) - k // 2) % n for k, n in zip(kernel.shape, grid, strict=True)]
            np.add.at(target, np.ix_(*places), kernel)
        spread = torch.from_numpy(folded).to(device, non_blocking=True)
        return cls(torch.fft.rfftn(spread, s=tuple(grid)), shared(map(_factors, kernels)))

    def forward(self, x: Tensor) -> Tensor:
        return _Convolution.apply(x, self, False)

    def adjoint(self, x: Tensor) -> Tensor:
        return _Convolution.apply(x, self, True)


class _Convolution(torch.autograd.Function):
    """Its gradient is its adjoint, which is far cheaper than differentiating its parts."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, blur: Blur, adjoint: bool) -> Tensor:
        ctx.undo = blur, not adjoint
        if blur.transfer is None:
            return x.clone()
        if blur.factors is None:
            space, transfer = x.shape[2:], blur.transfer.conj() if adjoint else blur.transfer
            return torch.fft.irfftn(torch.fft.rfftn(x, s=space).mul_(transfer), s=space)
        for axis, taps in reversed(list(enumerate(blur.factors, start=2))):
            x = correlate(x, taps if adjoint else taps[::-1], [axis], "wrap")
        return x

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Convolution.apply(gradients[0], *ctx.undo), None, None


def shared(factors: Iterable[Factors | None]) -> Factors | None:
    """The factors of several blurs, if all have the same."""
    first, *others = set(factors)
    return None if others else first


def _factors(kernel: np.ndarray) -> Factors | None:
    """The profiles along each axis whose product is `kernel`, if they are worth having."""
    if kernel.ndim > 2 or any(side > LONGEST_FACTOR or side % 2 == 0 for side in kernel.shape):
        return None
    profiles = [_profile(kernel, axis) for axis in (0, 1)]
    error = np.abs(np.outer(*profiles) - kernel).sum()
    return tuple(tuple(profile.tolist()) for profile in profiles) if error < 1e-6 else None


def _profile(kernel: np.ndarray, axis: int) -> np.ndarray:
    return np.moveaxis(kernel, axis, 0).reshape(kernel.shape[axis], -1).sum(1, dtype=float)


def reach(kernel: np.ndarray, stray: float = STRAY_LIGHT) -> tuple[int, ...]:
    """Along each axis, the distance beyond which either side holds under `stray` of the light.

    A volume's outer haze is left out: it is smooth, and room for it would double the work.
    """
    distances = []
    for axis, side in enumerate(kernel.shape):
        profile = _profile(kernel, axis)
        tails = np.maximum(np.cumsum(profile), np.cumsum(profile[::-1]))[: side // 2]
        core = max(math.ceil(side // 2 / 2), LEAST_CORE) if kernel.ndim == 3 else side
        distances.append(min(int((tails > stray).sum()), core))
    return tuple(distances)


@dataclass(frozen=True)
class Grid:
    """The padded domain of an estimate, and where in it the observed field lies."""

    shape: tuple[int, ...]
    field: tuple[slice, ...]

    @classmethod
    def around(
        cls,
        size: Sequence[int],
        kernels: Sequence[np.ndarray],
        margin: int = 0,
        multiple: int = 1,
        farthest: int | None = None,
    ) -> Self:
        """The smallest fast grid with room for the light that enters a field from outside.

        Each side gets at least `margin`; the shape and the field's origin divide by `multiple`.
        Light that goes further than `farthest`, if that is given, may wrap around.
        """
        reaches = np.max([reach(kernel) for kernel in kernels], axis=0)
        radii = np.max([kernel.shape for kernel in kernels], axis=0) // 2
        reaches, radii = reaches.clip(max=farthest).clip(margin), radii.clip(max=farthest)
        shape, field = list[int](), []
        for length, far, radius in zip(size, reaches.tolist(), radii.tolist(), strict=True):
            start = -(-far // multiple) * multiple
            needed = length + max(start + far, radius)
            # A real transform takes twice as long if the last axis has an odd length.
            unit = math.lcm(multiple, 2) if len(shape) == len(size) - 1 else multiple
            shape.append(unit * next_fast_len(-(-needed // unit), real=True))
            field.append(slice(start, start + length))
        return cls(tuple(shape), tuple(field))

    def crop(self, x: Tensor) -> Tensor:
        return x[(slice(None), slice(None), *self.field)]

    def mirror(self, x: Tensor) -> Tensor:
        """A field extended to the grid by reflection."""
        for axis, (part, length) in enumerate(zip(self.field, self.shape, strict=True), start=2):
            x = extend(x, axis, part.start, length - part.stop)
        return x

    def embed(self, x: Tensor) -> Tensor:
        """A field extended to the grid by zeros."""
        sides = zip(reversed(self.field), reversed(self.shape), strict=True)
        return torch.nn.functional.pad(x, [n for p, s in sides for n in (p.start, s - p.stop)])
