"""The network of `learned-prior`.

It sees the differences between the rungs of the ladder in units of the local noise, and returns
how much of each to keep at each pixel, so that it works at any brightness and for any PSF. A
second stage then sees what the first one's estimate leaves unexplained in the data.
"""

from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from photonwise.networks.ladder import RUNGS, climb, ladder_steps, noise_gain
from photonwise.networks.unet import Block, DepthMix, UNet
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

    def forward(self, data: Measurement) -> Tensor:
        """The estimate of the observed field, in photons."""
        steps, rungs = ladder_steps(data), list[Tensor]()
        deque(climb(data, steps, rungs), maxlen=0)
        return data.grid.crop(self.refine(data, rungs, data.level.new_tensor(steps)))

    def refine(
        self, data: Measurement, rungs: Sequence[Tensor], steps: Tensor, noise_scale: float = 1.0
    ) -> Tensor:
        """The estimate on the padded grid, from a ladder of `steps` steps."""
        crop, depth = data.grid.crop, data.grid.crop(data.valid).shape[2:-2].numel()
        deviation = (data.noise.variance(rungs[2]) + 0.02).sqrt_().mul_(noise_scale)
        unit = crop(deviation)
        ladder = torch.cat([crop(rung) for rung in rungs], 1).div_(unit)
        rises = ladder.diff(dim=1)
        # Corrections are measured against the rungs' disagreement, which is large in bright images.
        options = torch.cat([rises, rises.square().sum(1, keepdim=True).add_(0.1).sqrt_()], 1)
        lit = ladder[:, 2:3].add(0.1).log_().mul_(0.5)
        excluded = 1 - crop(data.valid).expand_as(lit)

        features = self.stem(self._planes(torch.cat([_compressed(rises), lit, excluded], 1)))
        told = self.conditioning(_conditions(data, steps)).repeat_interleave(depth, 0)
        scale, shift = told[..., None, None].to(features.dtype).chunk(2, 1)
        features = torch.addcmul(shift, features, 1 + scale)
        if self.stem_mix:
            features = self.stem_mix(features, depth)
        features = self.body(features, depth)
        change = self._weighed(self.head(features), options)
        # The margin has no data to refine it by, so it keeps the rung that all this starts from.
        base = rungs[-3]
        estimate = base + data.grid.embed(change * unit)

        if self.second_body:
            leftovers = _filtered_residuals(data, estimate, deviation, steps)
            clues = self._planes(_compressed(torch.cat([leftovers / 4, change], 1)))
            features = self.second_body(self.second_stem(clues).add_(features), depth)
            options = torch.cat([options, leftovers * 0.25], 1)
            change = change + self._weighed(self.second_head(features), options)
            estimate = base + data.grid.embed(change * unit)
        return keep_signal(estimate, data)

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


def _compressed(x: Tensor) -> Tensor:
    """Linear around zero and logarithmic beyond, like asinh but cheaper."""
    return (4 * x).abs().log1p() * x.detach().sign()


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
