"""Channels and their treatment: where detector units become the photons that methods take."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from photonwise.methods import Method
from photonwise.physics.blur import Blur, Grid
from photonwise.physics.measurement import Measurement
from photonwise.physics.noise import Noise
from photonwise.pipeline.exclusion import Screened, screen
from photonwise.progress import Job
from photonwise.tuning.strength import choosing


@dataclass(frozen=True)
class Channel:
    """What is known of one channel."""

    index: int
    kernel: np.ndarray
    noise: Noise
    saturation: float
    level: float


@dataclass(frozen=True)
class Group:
    """Channels that are restored together: one, or the three that a colour network takes."""

    method: Method
    channels: tuple[Channel, ...]
    hot_pixels: bool

    @property
    def noises(self) -> list[Noise]:
        """Each channel's noise, as methods see it."""
        return [channel.noise.with_headroom() for channel in self.channels]

    def screened(self, block: np.ndarray, mask: np.ndarray | None = None) -> Screened:
        """This group's part of a (frames, channels, *space) block, in photons."""
        return Screened.joined(
            [
                screen(
                    block[:, channel.index],
                    None if mask is None else mask[:, channel.index],
                    noise,
                    channel.saturation,
                    channel.kernel if self.hot_pixels else None,
                )
                for channel, noise in zip(self.channels, self.noises, strict=True)
            ]
        )

    def measurement(self, counts: Tensor, valid: Tensor, device: torch.device) -> Measurement:
        kernels = [channel.kernel for channel in self.channels]
        grid = Grid.around(
            counts.shape[2:], kernels, self.method.margin, self.method.grid_multiple()
        )
        blur = Blur.of(kernels, grid.shape, device)
        levels = [channel.level for channel in self.channels]
        return Measurement.of(counts.to(device), valid.to(device), blur, self.noises, levels, grid)

    def choosing(self, sample: np.ndarray, device: torch.device) -> Job[Method]:
        """The method with its automatic settings chosen on `sample`."""
        screened = self.screened(sample)
        return choosing(
            self.method,
            screened.counts,
            screened.valid,
            self.noises,
            lambda counts, valid: self.measurement(counts, valid, device),
        )
