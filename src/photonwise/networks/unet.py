"""Convolutional parts that work plane by plane, and in a volume also mix neighbouring planes.

A network for volumes is the one for planes plus layers that start at zero, so it can begin its
training from the other's weights.
"""

from collections.abc import Generator
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class DepthMix(nn.Module):
    """Adds to each plane of (frames * depth, channels, Y, X) a mix of the planes around it."""

    def __init__(self, channels: int, distance: int) -> None:
        super().__init__()
        self.distance = distance
        self.weight = nn.Parameter(torch.zeros(channels, channels, 3, 1))

    def forward(self, x: Tensor, depth: int) -> Tensor:
        planes, channels, rows, columns = x.shape
        # With channels last in memory, neither rearrangement copies.
        stacks = x.permute(0, 2, 3, 1).reshape(-1, depth, rows * columns, channels)
        mixed = functional.conv2d(
            stacks.permute(0, 3, 1, 2),
            self.weight,
            padding=(self.distance, 0),
            dilation=(self.distance, 1),
        )
        mixed = mixed.permute(0, 2, 3, 1).reshape(planes, rows, columns, channels)
        return x + mixed.permute(0, 3, 1, 2)


class Block(nn.Module):
    """A residual block. `distance` is how many planes away it looks; 0 in a planar network."""

    def __init__(self, channels: int, distance: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.mix = DepthMix(channels, distance) if distance else None
        self.second = nn.Conv2d(channels, channels, 3, padding=1, bias=False)

    def forward(self, x: Tensor, depth: int) -> Tensor:
        inner = self.first(x)
        if self.mix:
            inner = self.mix(inner, depth)
        return self.second(inner.relu_()).add_(x)


class UNet(nn.Module):
    """One residual block a level on the way down, and one on the way up."""

    def __init__(self, widths: tuple[int, ...], volume: bool) -> None:
        super().__init__()
        self.descent = nn.ModuleList(Block(width, volume * 1) for width in widths)
        self.ascent = nn.ModuleList(
            Block(width, volume * (1 + level)) for level, width in enumerate(widths)
        )
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2, bias=False) for a, b in pairwise(widths))
        self.up = nn.ModuleList(nn.Conv2d(b, 4 * a, 1, bias=False) for a, b in pairwise(widths))

    def passing(self, x: Tensor, depth: int, level: int = 0) -> Generator[None, None, Tensor]:
        """The forward pass, pausing after each block so that a caller can give up."""
        x = self.descent[level](x, depth)
        yield
        if level < len(self.down):
            coarse = yield from self.passing(self.down[level](x), depth, level + 1)
            x = x + functional.pixel_shuffle(self.up[level](coarse), 2)
        x = self.ascent[level](x, depth)
        yield
        return x
