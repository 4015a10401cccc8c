"""Channels and their treatment: where detector units become the photons that methods take."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from photonwise.methods import Method
from photonwise.physics.blur import Blur, Grid
from photonwise.physics.measurement import Measurement
from photonwise.physics.noise import Noise
from photonwise.pipeline.exclusion import Screened, screen
from photonwise.pipeline.memory import Memory
from photonwise.progress import Job
from photonwise.tuning.strength import choosing

# A widefield PSF's full margins would be ten times a patch. Haze that wraps around in their absence
# stands in for that of the patch's surroundings.
PATCH_MARGIN = 16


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
    def indices(self) -> list[int]:
        return [channel.index for channel in self.channels]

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

    def measured(
        self, block: np.ndarray, mask: np.ndarray | None, device: torch.device, memory: Memory
    ) -> tuple[Measurement, Counter[str]]:
        """This group's part of a block as the method takes it, and what was left out of it."""

        def measure() -> tuple[Measurement, Counter[str]]:
            screened = self.screened(block, mask)
            data = self._measurement(screened.counts, screened.valid, device, memory)
            return data, screened.excluded

        detector = [(c.noise, c.saturation, c.level) for c in self.channels]
        inputs = (block, mask, detector, self.hot_pixels, *self._optics(device))
        return memory.recall(("data", *self.indices), inputs, measure)

    def _optics(self, device: torch.device) -> tuple[Any, ...]:
        """All that the grid and the blur depend on, besides the size of the field."""
        kernels = (channel.kernel for channel in self.channels)
        return device, self.method.margin, self.method.grid_multiple(), *kernels

    def _measurement(
        self,
        counts: Tensor,
        valid: Tensor,
        device: torch.device,
        memory: Memory,
        farthest: int | None = None,
    ) -> Measurement:
        size, kernels = counts.shape[2:], [channel.kernel for channel in self.channels]

        def lay_out() -> tuple[Blur, Grid]:
            method = self.method
            grid = Grid.around(size, kernels, method.margin, method.grid_multiple(), farthest)
            return Blur.of(kernels, grid.shape, device), grid

        blur, grid = memory.recall(("blur", *self.indices), (size, *self._optics(device)), lay_out)
        levels = [channel.level for channel in self.channels]
        return Measurement.of(counts.to(device), valid.to(device), blur, self.noises, levels, grid)

    def choosing(self, sample: np.ndarray, device: torch.device) -> Job[Method]:
        """The method with its automatic settings chosen on `sample`."""
        screened = self.screened(sample)
        measure = partial(self._measurement, device=device, memory=Memory(), farthest=PATCH_MARGIN)
        return choosing(self.method, screened.counts, screened.valid, self.noises, measure)
