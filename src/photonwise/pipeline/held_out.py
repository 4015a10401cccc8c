"""Judging restorations without a clean image, by photons that they have not seen."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from photonwise.physics.blur import Blur, Grid
from photonwise.physics.photons import KEPT, kept_noise
from photonwise.pipeline.channels import Channel
from photonwise.pipeline.plan import Plan
from photonwise.pipeline.recipe import Recipe
from photonwise.settings import AUTO
from photonwise.tuning.splitting import split

SEED = 1  # not the split that automatic strengths were chosen on, which would flatter them


@dataclass(frozen=True)
class HeldOut:
    """An image dealt into two. The arrays are (frames, channels, *space), in detector units."""

    kept: np.ndarray
    held: np.ndarray
    valid: np.ndarray  # the pixels that count

    @classmethod
    def of(cls, plan: Plan, block: np.ndarray) -> Self:
        mask = None if plan.mask is None else plan.layout.gather(np.asarray(plan.mask))
        valid = np.concatenate([g.screened(block, mask).valid.numpy() for g in plan.groups], 1)
        parts = [split(block[:, c.index], c.noise, SEED + c.index) for c in channels_of(plan)]
        kept, held = np.stack([(part.kept, part.held) for part in parts], 2)
        return cls(np.where(valid, kept, block), held, valid)

    def score(self, predicted: np.ndarray) -> float:
        """The error of a blurred estimate made from `kept`, in percent of `kept`'s own noise.

        Both lie the same noise of `held` further from it than from the truth. That noise makes
        up `KEPT` of the distance between the two parts, and is taken off.
        """
        others = (0, *range(2, predicted.ndim))
        ours, raw = (
            np.square(image - self.held, dtype=float).sum(others, where=self.valid)
            for image in (predicted, self.kept)
        )
        if not raw.any():
            return math.nan
        return float(100 * (np.mean(ours[raw > 0] / raw[raw > 0]) - KEPT) / (1 - KEPT))


def for_kept(recipe: Recipe) -> Recipe:
    """A resolved recipe, adapted to the dimmer `kept`, whose excluded pixels come as a mask."""
    noises = recipe.noise if isinstance(recipe.noise, tuple) else (recipe.noise,)
    return recipe.replace(
        noise=tuple(kept_noise(noise) for noise in noises if noise),
        level=AUTO,
        saturation=math.inf,
        hot_pixels=False,
    )


def channels_of(plan: Plan) -> list[Channel]:
    return [channel for group in plan.groups for channel in group.channels]


def blurred(estimate: np.ndarray, plan: Plan) -> np.ndarray:
    """What the detector would see of `estimate`, with the scene mirrored beyond its borders."""
    kernels = [channel.kernel for channel in channels_of(plan)]
    grid = Grid.around(estimate.shape[2:], kernels)
    blur = Blur.of(kernels, grid.shape, torch.device("cpu"))
    scene = grid.mirror(torch.from_numpy(np.nan_to_num(estimate.astype(np.float32))))
    return grid.crop(blur.forward(scene)).numpy()
