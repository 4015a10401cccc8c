"""The network of `learned-prior`.

It sees the differences between the rungs of the ladder in units of the local noise, and returns
how much of each to keep at each pixel, so that it works at any brightness and for any PSF. A
second stage then sees what the first one's estimate leaves unexplained in the data.
"""

from collections.abc import Generator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from photonwise.networks.ladder import RUNGS, noise_gain
from photonwise.networks.unet import Block, DepthMix, UNet
from photonwise.networks.windows import Window, windows
from photonwise.physics.blur import Blur
from photonwise.physics.filters import extend
from photonwise.physics.flux import keep_signal
from photonwise.physics.measurement import Measurement

DAMPINGS = (64.0, 6.0)  # of the Wiener filters on the residual, times the ladder's steps squared
CONDITIONS = 8


class PriorNetwork(nn.Module):
    """Restores single-channel measurements of `dimensions` 2 or 3."""

    def __init__(self, dimensions: int, widths: tuple[int, ...], second_stage: bool = True) -> None:
        super().__init__()
        volume, width = dimensions == 3, widths[0]
        self.multiple = 2 ** len(widths)
        self.stem = nn.Conv2d(RUNGS + 1, width, 4, stride=2, padding=1)
        self.stem_mix = DepthMix(width, 1) if volume else None
        self.conditioning = nn.Sequential(
            nn.Linear(CONDITIONS, 64), nn.SiLU(), _zeroed(nn.Linear(64, 2 * width))
        )
        self.body = UNet(widths, volume)
        self.head = _zeroed(nn.Conv2d(width, 4 * RUNGS, 1))
        self.second_stem = nn.Conv2d(len(DAMPINGS) + 1, width, 4, stride=2, padding=1)
        self.second_body = Block(width, volume * 1) if second_stage else None
        self.second_head = _zeroed(nn.Conv2d(width, 4 * (RUNGS + len(DAMPINGS)), 1))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def refining(
        self, data: Measurement, rungs: Sequence[Tensor], steps: Tensor, noise_scale: float = 1.0
    ) -> Generator[None, None, Tensor]:
        """The estimate on the padded grid, from a ladder of `steps` steps. It pauses often."""
        deviation = (data.noise.variance(rungs[2]) + 0.02).sqrt_().mul_(noise_scale)
        unit, valid = data.grid.crop(deviation), data.grid.crop(data.valid)
        ladder = [data.grid.crop(rung) for rung in rungs]
        told = self.conditioning(_conditions(data, steps))
        pieces, memories, depth = windows(unit.shape), [], unit.shape[2:-2].numel()

        change = torch.empty_like(unit)  # in noise deviations
        for piece in pieces:
            options = _options(ladder, unit, piece)
            lit = (ladder[2][piece.seen] / unit[piece.seen]).add_(0.1).log_().mul_(0.5)
            features = self._features(options[:, :-1], lit, valid[piece.seen], told)
            yield
            features = yield from self.body.passing(features, depth)
            change[piece.kept] = self._weighed(self.head(features), options)[piece.crop]
            memories.append(features)
        # The margin has no data to refine it by, so it keeps the rung that all this starts from.
        estimate = rungs[-3] + data.grid.embed(change * unit)
        if not self.second_body:
            return keep_signal(estimate, data)

        leftovers = _filtered_residuals(data, estimate, deviation, steps) / 4
        correction = torch.empty_like(unit)
        for piece in pieces:
            yield
            clues = _compressed(torch.cat([leftovers[piece.seen], change[piece.seen]], 1))
            features = self.second_stem(self._planes(clues)).add_(memories.pop(0))
            yield
            gates = self.second_head(self.second_body(features, depth))
            options = torch.cat([_options(ladder, unit, piece), leftovers[piece.seen]], 1)
            correction[piece.kept] = self._weighed(gates, options)[piece.crop]
        return keep_signal(estimate + data.grid.embed(correction * unit), data)

    def _features(self, rises: Tensor, lit: Tensor, valid: Tensor, told: Tensor) -> Tensor:
        depth = lit.shape[2:-2].numel()
        excluded = 1 - valid.expand_as(lit)
        features = self.stem(self._planes(torch.cat([_compressed(rises), lit, excluded], 1)))
        scale, shift = told.repeat_interleave(depth, 0)[..., None, None].chunk(2, 1)
        features = torch.addcmul(shift, features, 1 + scale)
        return self.stem_mix(features, depth) if self.stem_mix else features

    def _planes(self, x: Tensor) -> Tensor:
        """(frames, channels, *space) as (planes, channels, Y, X), with sides fit for pooling."""
        x = x.movedim(1, -3).flatten(end_dim=-4)
        for axis in (2, 3):
            x = extend(x, axis, 0, -x.shape[axis] % self.multiple)
        return x.contiguous(memory_format=torch.channels_last)

    @staticmethod
    def _weighed(logits: Tensor, options: Tensor) -> Tensor:
        """The sum of `options`, each times its gate at that pixel."""
        frames, count, *stack, rows, columns = options.shape
        gates = functional.pixel_shuffle(logits.contiguous(), 2)[..., :rows, :columns]
        gates = gates.reshape(frames, *stack, count, rows, columns).movedim(-3, 1)
        return (options * gates).sum(1, keepdim=True)


def _zeroed(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _options(ladder: Sequence[Tensor], unit: Tensor, piece: Window) -> Tensor:
    """What the gates weigh: the rises between rungs, and a unit for free corrections."""
    rises = torch.cat([rung[piece.seen] for rung in ladder], 1).diff(dim=1).div_(unit[piece.seen])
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


def _filtered_residuals(
    data: Measurement, estimate: Tensor, deviation: Tensor, steps: Tensor
) -> Tensor:
    """The residual on the field through a mild and a sharp Wiener filter, with unit noise."""
    assert isinstance(data.blur, Blur)
    residual = (data.counts - data.blur.forward(estimate)) * (data.valid / deviation)
    if (transfer := data.blur.transfer) is None:
        return data.grid.crop(torch.cat([residual] * len(DAMPINGS), 1))
    power, space = transfer.abs().square_(), tuple(range(2, residual.ndim))
    spectrum = torch.fft.rfftn(residual, dim=space) * transfer.conj()
    filtered = []
    for damping in DAMPINGS:
        boost = 1 / (power + damping / steps**2)
        boost *= (power * boost**2).mean(space, keepdim=True).rsqrt()
        filtered.append(data.grid.crop(torch.fft.irfftn(spectrum * boost, s=data.grid.shape)))
    return torch.cat(filtered, 1)
