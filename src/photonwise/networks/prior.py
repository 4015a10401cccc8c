"""The network of `learned-prior`.

It sees the differences between the rungs of the ladder in units of the local noise, and returns
how much of each to keep at each pixel, so that it works at any brightness and for any PSF. A
second stage then sees what the first one's estimate leaves unexplained in the data.
"""

from collections import deque
from collections.abc import Generator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from photonwise.networks.ladder import RUNGS, noise_gain
from photonwise.networks.residuals import DAMPINGS, filtered_residuals, local_deviation
from photonwise.networks.unet import Block, DepthMix, UNet
from photonwise.networks.windows import Window, windows
from photonwise.physics.blur import Blur
from photonwise.physics.filters import extend
from photonwise.physics.flux import keep_signal
from photonwise.physics.measurement import Measurement

CONDITIONS = 8


class PriorNetwork(nn.Module):
    """Restores single-channel measurements of `dimensions` 2 or 3.

    Its features describe cells of 2 by 2 pixels, or of 2 by 2 by 2 voxels.
    """

    def __init__(self, dimensions: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        volume, width = dimensions == 3, widths[0]
        self.multiple, self.thickness = 2 ** len(widths), 2 if volume else 1
        self.stem = self._stem(RUNGS + 1, width)
        self.stem_mix = DepthMix(width) if volume else None
        self.conditioning = nn.Sequential(
            nn.Linear(CONDITIONS, 64), nn.SiLU(), _zeroed(nn.Linear(64, 2 * width))
        )
        self.body = UNet(widths, volume)
        self.head = self._head(width, RUNGS)
        self.second_stem = self._stem(len(DAMPINGS) + 1, width)
        self.second_body = Block(width, volume)
        self.second_head = self._head(width, RUNGS + len(DAMPINGS))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _stem(self, inputs: int, width: int) -> nn.Module:
        return nn.Conv2d(self.thickness * inputs, width, 4, stride=2, padding=1)

    def _head(self, width: int, options: int) -> nn.Module:
        return _zeroed(nn.Conv2d(width, self.thickness * options * 4, 1))

    def start_from(self, other: "PriorNetwork") -> None:
        """Take the weights of `other`. If it is planar, treat both planes of a cell as it would."""
        copies, weights = self.thickness // other.thickness, other.state_dict()
        for name, weight in weights.items():
            if name.endswith("stem.weight"):
                weights[name] = torch.cat([weight / copies] * copies, 1)
            elif "head" in name:
                weights[name] = torch.cat([weight] * copies)
        self.load_state_dict(weights, strict=False)

    def refining(
        self, data: Measurement, rungs: Sequence[Tensor], steps: Tensor, noise_scale: float = 1.0
    ) -> Generator[None, None, Tensor]:
        """The estimate on the padded grid, from a ladder of `steps` steps. It pauses often."""
        deviation = local_deviation(data, rungs).mul_(noise_scale)
        unit, valid = data.grid.crop(deviation), data.grid.crop(data.valid)
        ladder, frames = [data.grid.crop(rung) for rung in rungs], len(unit)
        scale, shift = self.conditioning(_conditions(data, steps))[..., None, None].chunk(2, 1)
        columns, memories = windows(unit.shape), deque[Tensor]()

        def first_features(piece: Window) -> Tensor:
            rises = _rises(ladder, unit, piece)
            lit = (ladder[2][piece.seen] / unit[piece.seen]).add_(0.1).log_().mul_(0.5)
            excluded = 1 - valid[piece.seen].expand_as(lit)
            x = self.stem(self._planes(torch.cat([_compressed(rises), lit, excluded], 1)))
            return torch.addcmul(shift, x.unflatten(0, (-1, frames)), 1 + scale).flatten(0, 1)

        change = torch.empty_like(unit)  # in noise deviations
        for column in columns:
            slabs = map(first_features, column)
            slabs = self.body(self.stem_mix(slabs, frames) if self.stem_mix else slabs, frames)
            for piece, features in zip(column, slabs, strict=True):
                options = _options(ladder, unit, piece)
                change[piece.kept] = self._weighed(self.head(features), options)[piece.crop]
                memories.append(features)
                yield
        # The margin has no data to refine it by. Around a volume it holds the haze until later
        # steps give that back, so an earlier rung would leave the field too little light.
        estimate = rungs[-3 if data.dimensions == 2 else -2].clone()
        data.grid.crop(estimate).copy_(ladder[-3] + change * unit)
        leftovers = filtered_residuals(data, estimate, deviation, steps) / 4
        yield

        def second_features(piece: Window) -> Tensor:
            clues = _compressed(torch.cat([leftovers[piece.seen], change[piece.seen]], 1))
            return self.second_stem(self._planes(clues)).add_(memories.popleft())

        correction = torch.empty_like(unit)
        for column in columns:
            slabs = self.second_body(map(second_features, column), frames)
            for piece, features in zip(column, slabs, strict=True):
                options = torch.cat([_options(ladder, unit, piece), leftovers[piece.seen]], 1)
                gates = self.second_head(features)
                correction[piece.kept] = self._weighed(gates, options)[piece.crop]
                yield
        return keep_signal(estimate + data.grid.embed(correction * unit), data)

    def _planes(self, x: Tensor) -> Tensor:
        """(frames, channels, *space) as a slab, with sides fit for pooling."""
        if x.ndim == 5:
            x = extend(x, 2, 0, -x.shape[2] % self.thickness).unflatten(2, (-1, self.thickness))
            x = x.permute(2, 0, 3, 1, 4, 5).flatten(2, 3).flatten(0, 1)
        for axis in (2, 3):
            x = extend(x, axis, 0, -x.shape[axis] % self.multiple)
        return x.contiguous(memory_format=torch.channels_last)

    def _weighed(self, logits: Tensor, options: Tensor) -> Tensor:
        """The sum of `options`, each times its gate at that pixel."""
        gates = functional.pixel_shuffle(logits, 2)
        if options.ndim == 5:
            gates = gates.view(-1, len(options), self.thickness, options.shape[1], *gates.shape[2:])
            gates = gates.permute(1, 3, 0, 2, 4, 5).flatten(2, 3)
        return (options * gates[tuple(map(slice, options.shape))]).sum(1, keepdim=True)


def _zeroed(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _rises(ladder: Sequence[Tensor], unit: Tensor, piece: Window) -> Tensor:
    """The differences between rungs, in noise deviations."""
    return torch.cat([rung[piece.seen] for rung in ladder], 1).diff(dim=1).div_(unit[piece.seen])


def _options(ladder: Sequence[Tensor], unit: Tensor, piece: Window) -> Tensor:
    """What the gates weigh: the rises between rungs, and a unit for free corrections."""
    rises = _rises(ladder, unit, piece)
    # That unit is the rungs' disagreement, which in bright images is far above the noise.
    return torch.cat([rises, rises.square().sum(1, keepdim=True).add_(0.1).sqrt_()], 1)


def _compressed(x: Tensor) -> Tensor:
    """Linear around zero and logarithmic beyond, like asinh but cheaper."""
    return x.abs().mul(4).log1p_() * x.detach().sign()


def _conditions(data: Measurement, steps: Tensor) -> Tensor:
    """What the network is told of the blur and the noise, as (frames, CONDITIONS)."""
    assert isinstance(data.blur, Blur)
    transfer, widths = data.blur.transfer, [torch.zeros_like(data.level)] * 3
    if transfer is not None:
        for place in range(data.dimensions):  # the mean response along X, then Y, then Z
            axis = transfer.ndim - 1 - place
            line = transfer[
                tuple(slice(None) if a in (0, axis) else 0 for a in range(transfer.ndim))
            ]
            widths[place] = -line.abs().mean(1).log()
    variance = data.noise.variance(data.level)
    values = [
        *widths,
        -0.3 * noise_gain(data).log(),
        steps.log() - 2.5,
        2 * data.noise.inverse_r * data.level**2 / variance,
        2 * data.noise.read_variance / variance,
        3 * data.noise.correlation,
    ]
    return torch.stack([value.reshape(-1).expand(len(data.counts)) for value in values], 1)
