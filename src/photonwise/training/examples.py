"""Training examples: measurements with their targets, and batches of them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Self, cast

import numpy as np
import torch
from numpy.random import Generator
from scipy import signal
from torch import Tensor

from photonwise.networks.ladder import climb, ladder_steps
from photonwise.physics import photons
from photonwise.physics.blur import Blur, Grid, Operator, shared
from photonwise.physics.measurement import Measurement, typical_level
from photonwise.physics.noise import Noise
from photonwise.training.conditions import Condition

USES = 4  # of each example, since reading its file or climbing its ladder costs as much as a step
LAG = 13  # steps between its uses


@dataclass(frozen=True)
class Example:
    """Crops of one image, or a batch of such crops."""

    data: Measurement
    target: Tensor  # on the field, in photons
    held_out: bool = False  # the target is other photons, to compare the blurred estimate with
    rungs: Tensor | None = None  # the ladder, along the channel axis
    steps: Tensor | None = None  # of the ladder

    def with_ladder(self, steps: int | None = None) -> Self:
        steps, rungs = steps or ladder_steps(self.data), list[Tensor]()
        deque(climb(self.data, steps, rungs), maxlen=0)
        length = torch.full_like(self.data.level, steps)
        return replace(self, rungs=torch.cat(rungs, 1), steps=length)


def crops(rng: Generator, image: np.ndarray, shape: Sequence[int], count: int) -> np.ndarray:
    """Random (count, channels, *shape) windows of (channels, *space), mirrored where too small."""
    windows = []
    for _ in range(count):
        spare = np.subtract(image.shape[1:], shape)
        corner = rng.integers(spare.clip(min=0) + 1)
        window = image[(slice(None), *map(slice, corner, corner + shape))]
        lacking = [(0, 0), *((0, n) for n in (-spare).clip(min=0))]
        windows.append(np.pad(np.asarray(window, np.float32), lacking, "symmetric"))
    return np.stack(windows)


def generator_from(rng: Generator, device: torch.device) -> torch.Generator:
    # MPS lacks the Poisson and gamma samplers, so its noise is drawn on the CPU.
    where = device if device.type == "cuda" else "cpu"
    return torch.Generator(where).manual_seed(int(rng.integers(2**62)))


def on_device(values: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def seen_level(scene: np.ndarray, kernel: np.ndarray) -> float:
    """The typical level that restoring would measure, which is that of the blurred scene."""
    return typical_level(signal.fftconvolve(scene, kernel, "same"))


def degraded(
    scenes: Tensor,
    levels: np.ndarray,
    condition: Condition,
    grid: Grid,
    generator: torch.Generator,
    operator: Operator | None = None,
) -> Example:
    """Image `scenes`, which fill the grid so that light enters the field from outside.

    `levels` are the `seen_level`s of the images that they were cropped from, one a channel.
    """
    truth, noise = scenes * condition.peak, condition.noise.replace(gain=1, offset=0)
    blur = Blur.of([condition.kernel], grid.shape, scenes.device)
    counts = photons.sample(grid.crop((operator or blur).forward(truth)), noise, generator)
    believed = (condition.believed or noise).with_headroom()
    counts, target, level = (
        (x - believed.offset) / believed.gain
        for x in (counts, grid.crop(truth), torch.from_numpy(levels * condition.peak))
    )
    data = Measurement.of(counts, None, blur, [believed], level.clamp(min=1e-3), grid)
    return Example(data, target)


def self_supervised(
    counts: Tensor,
    levels: np.ndarray,
    kernel: np.ndarray,
    noise: Noise,
    grid: Grid,
    generator: torch.Generator,
) -> Example:
    """Most of the photons in `counts` as the data, and the rest as the target."""
    kept, held = photons.split(counts, noise, generator)
    blur = Blur.of([kernel], grid.shape, counts.device)
    data = Measurement.of(
        kept, None, blur, [photons.kept_noise(noise)], levels * photons.KEPT, grid
    )
    return Example(data, held * (photons.KEPT / (1 - photons.KEPT)), held_out=True)


def stacked(examples: Sequence[Example]) -> Example:
    """One batch of examples that share a grid, each keeping its own blur and noise."""
    first = examples[0]
    grid, sizes = first.data.grid, [len(example.target) for example in examples]

    def join(pick: Callable[[Example], Tensor | None]) -> Tensor:
        parts = zip(map(pick, examples), sizes, strict=True)
        return torch.cat([x.expand(n, *x.shape[1:]) for x, n in parts if x is not None])

    def transfer(example: Example) -> Tensor:
        assert isinstance(example.data.blur, Blur)
        if example.data.blur.transfer is not None:
            return example.data.blur.transfer
        shape = (1, 1, *grid.shape[:-1], grid.shape[-1] // 2 + 1)
        return example.target.new_ones(shape, dtype=torch.complex64)

    noise = [
        join(lambda e, name=field.name: getattr(e.data.noise, name))  # type: ignore[misc]
        for field in fields(photons.PhotonNoise)
    ]
    data = Measurement(
        join(lambda e: e.data.counts),
        join(lambda e: e.data.valid),
        Blur(join(transfer), shared(cast(Blur, e.data.blur).factors for e in examples)),
        photons.PhotonNoise(*noise),
        join(lambda e: e.data.level),
        grid,
    )
    batch = Example(data, join(lambda e: e.target), first.held_out)
    if first.rungs is None:
        return batch
    return replace(batch, rungs=join(lambda e: e.rungs), steps=join(lambda e: e.steps))


def batches(
    draw: Callable[[Generator, int], Example], size: int, seed: int
) -> Callable[[int], Example]:
    """The batch of each step, made by `draw(rng, crops)`.

    It depends on the seed and the step alone, so a resumed run sees what an unbroken one would.
    """
    crops_each = 2 if size % (2 * USES) == 0 else 1
    fresh = -(-size // (crops_each * USES))

    @lru_cache(maxsize=fresh * (USES * LAG + 1))
    def example(step: int, place: int) -> Example:
        return draw(np.random.default_rng([seed, step, place]), crops_each)

    def batch(step: int) -> Example:
        keys = [(step + use * LAG, place) for use in range(USES) for place in range(fresh)]
        return stacked([example(*key) for key in keys[: size // crops_each]])

    return batch
