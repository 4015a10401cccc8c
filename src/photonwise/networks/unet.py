"""Convolutional parts that work plane by plane, and in a volume also mix neighbouring planes.

A volume flows through them in slabs, so that the features of a few planes exist at a time and none
is computed twice. A slab is (planes * frames, channels, Y, X); a flat image is a single slab.

A network for volumes is the one for planes plus layers that start at zero, so it can begin its
training from the other's weights.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class DepthMix(nn.Module):
    """Adds to each plane a mix of itself and its two neighbours."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(channels, channels, 3, 1))

    def forward(self, slabs: Iterable[Tensor], frames: int) -> Iterator[Tensor]:
        before = None
        for slab, following in pairwise(chain(slabs, [None])):
            assert slab is not None
            # With channels last in memory, none of these rearrangements copies.
            x = slab.permute(0, 2, 3, 1)
            edge = x.new_zeros(()).expand_as(x[:frames])
            after = edge if following is None else following[:frames].permute(0, 2, 3, 1)
            stack = torch.cat([edge if before is None else before, x, after])
            stack = stack.view(1, len(stack) // frames, -1, x.shape[-1]).permute(0, 3, 1, 2)
            mixed = functional.conv2d(stack, self.weight).permute(0, 2, 3, 1).reshape(x.shape)
            before = x[-frames:]
            yield mixed.add_(x).permute(0, 3, 1, 2)


class Block(nn.Module):
    """A residual block."""

    def __init__(self, channels: int, volume: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.mix = DepthMix(channels) if volume else None
        self.second = nn.Conv2d(channels, channels, 3, padding=1, bias=False)

    def forward(self, slabs: Iterable[Tensor], frames: int) -> Iterator[Tensor]:
        slabs, skipped = forked(slabs)
        inner: Iterator[Tensor] = map(self.first, slabs)
        for x in self.mix(inner, frames) if self.mix else inner:
            yield self.second(x.relu_()).add_(next(skipped))


class UNet(nn.Module):
    """One residual block a level on the way down, and one on the way up."""

    def __init__(self, widths: tuple[int, ...], volume: bool) -> None:
        super().__init__()
        self.descent = nn.ModuleList(Block(width, volume) for width in widths)
        self.ascent = nn.ModuleList(Block(width, volume) for width in widths)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2, bias=False) for a, b in pairwise(widths))
        self.up = nn.ModuleList(nn.Conv2d(b, 4 * a, 1, bias=False) for a, b in pairwise(widths))

    def forward(self, slabs: Iterable[Tensor], frames: int, level: int = 0) -> Iterator[Tensor]:
        slabs = self.descent[level](slabs, frames)
        if level < len(self.down):
            slabs, skipped = forked(slabs)
            coarse = self(map(self.down[level], slabs), frames, level + 1)
            slabs = (
                functional.pixel_shuffle(self.up[level](x), 2).add_(next(skipped)) for x in coarse
            )
        return self.ascent[level](slabs, frames)


def forked(slabs: Iterable[Tensor]) -> tuple[Iterator[Tensor], Iterator[Tensor]]:
    """`slabs`, and the same again for a reader that lags behind.

    `itertools.tee` frees its items dozens at a time, which would be the whole volume.
    """
    waiting = deque[Tensor]()

    def leading() -> Iterator[Tensor]:
        for slab in slabs:
            waiting.append(slab)
            yield slab

    return leading(), (waiting.popleft() for _ in count())
