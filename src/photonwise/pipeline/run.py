"""Running a plan on a block of pixels."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor

from photonwise.physics.measurement import Measurement
from photonwise.pipeline.channels import Group
from photonwise.pipeline.plan import Plan
from photonwise.progress import Job, Progress

# Small frames are restored several at a time, up to this many pixels.
BATCH_PIXELS = {"cpu": 2**17, "cuda": 2**24, "mps": 2**22}


@dataclass(frozen=True)
class Maps:
    """Float32 results as (frames, channels, *space)."""

    image: np.ndarray
    weights: np.ndarray
    residual: np.ndarray
    predicted: np.ndarray  # the blurred estimate, in detector units
    excluded: Counter[str] = field(default_factory=Counter)  # how many pixels, by reason


def running(plan: Plan, block: np.ndarray, mask: np.ndarray | None = None) -> Job[Maps]:
    """Restore a (frames, channels, *space) block of detector values."""
    maps = Maps(*(np.zeros(block.shape, np.float32) for _ in range(4)))  # type: ignore[arg-type]
    at_once = max(1, BATCH_PIXELS[plan.device.type] // math.prod(block.shape[2:]))
    batches = [slice(first, first + at_once) for first in range(0, len(block), at_once)]
    done, total = 0, len(batches) * sum(group.method.steps for group in plan.groups)

    for frames in batches:
        for group in plan.groups:
            screened = group.screened(block[frames], None if mask is None else mask[frames])
            maps.excluded.update(screened.excluded)
            data = group.measurement(screened.counts, screened.valid, plan.device)
            before, done = done, done + group.method.steps
            previous = None
            for step, estimate in enumerate(group.method.estimates(data), start=before + 1):
                picture = partial(_picture, maps.image, frames, group, data, estimate)
                # A long step repeats its estimate, whose misfit is no news and costs a blur.
                misfit = None if estimate is previous else partial(_misfit, data, estimate)
                previous = estimate
                yield Progress("Restoring", min(step, done), total, picture, misfit)
            estimate = group.method.finish(data, estimate)
            blurred = data.blur.forward(estimate)
            _picture(maps.image, frames, group, data, estimate)
            _picture(maps.predicted, frames, group, data, blurred)
            channels = [channel.index for channel in group.channels]
            weights = group.method.weights(data, blurred) * data.valid
            maps.weights[frames, channels] = data.grid.crop(weights).cpu().numpy()
            maps.residual[frames, channels] = _residual(data, blurred).cpu().numpy()
    return maps


def _picture(
    image: np.ndarray, frames: slice, group: Group, data: Measurement, estimate: Tensor
) -> np.ndarray:
    """`image`, with `estimate` written into it in detector units."""
    photons = data.grid.crop(estimate).cpu().numpy()
    for place, (channel, noise) in enumerate(zip(group.channels, group.noises, strict=True)):
        image[frames, channel.index] = noise.to_units(photons[:, place])
    return image


def _residual(data: Measurement, blurred: Tensor) -> Tensor:
    deviation = data.noise.variance(blurred).sqrt_()
    return data.grid.crop((data.counts - blurred).div_(deviation).mul_(data.valid))


def _misfit(data: Measurement, estimate: Tensor) -> float:
    residual = _residual(data, data.blur.forward(estimate))
    return float(torch.sum(residual**2) / data.valid.sum().clamp(min=1))
