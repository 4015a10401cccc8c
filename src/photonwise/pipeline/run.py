"""Running a plan on a block of pixels."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from photonwise.physics.measurement import Measurement
from photonwise.pipeline.channels import Group
from photonwise.pipeline.memory import Memory, NoMemory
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


def running(
    plan: Plan, block: np.ndarray, mask: np.ndarray | None = None, memory: Memory | None = None
) -> Job[Maps]:
    """Restore a (frames, channels, *space) block of detector values.

    Runs that share a `memory` repeat only the work that their differences call for.
    """
    memory = memory or NoMemory()
    maps = Maps(*(np.zeros(block.shape, np.float32) for _ in range(4)))  # type: ignore[arg-type]
    at_once = max(1, BATCH_PIXELS[plan.device.type] // math.prod(block.shape[2:]))
    batches = [slice(first, first + at_once) for first in range(0, len(block), at_once)]
    done, total = 0, len(batches) * sum(group.method.steps for group in plan.groups)

    for frames in batches:
        for group in plan.groups:
            valid = None if mask is None else mask[frames]
            data, excluded = group.measured(block[frames], valid, plan.device, memory)
            maps.excluded.update(excluded)
            before, done = done, done + group.method.steps
            yield Progress("Restoring", before, total)
            previous = None
            for step, estimate in enumerate(group.method.estimates(data), start=before + 1):
                report = Progress("Restoring", min(step, done), total)
                if estimate is not previous:  # a long step repeats its estimate, which is no news
                    picture = partial(_picture, maps.image, frames, group, data, estimate)
                    misfit = partial(_misfit, data, estimate)
                    report = replace(report, picture=picture, misfit=misfit)
                previous = estimate
                yield report
            estimate = group.method.finish(data, estimate)
            yield Progress("Restoring", done, total)
            blurred = data.blur.forward(estimate)
            _picture(maps.image, frames, group, data, estimate)
            _picture(maps.predicted, frames, group, data, blurred)
            weights = group.method.weights(data, blurred) * data.valid
            maps.weights[frames, group.indices] = data.grid.crop(weights).cpu().numpy()
            maps.residual[frames, group.indices] = _residual(data, blurred).cpu().numpy()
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
