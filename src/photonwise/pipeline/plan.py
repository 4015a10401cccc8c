"""Resolving every "auto" once, so that all tiles, frames and files get the same treatment."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from photonwise.errors import InputError
from photonwise.image import UNKNOWN, Image, Layout, as_array, fallback_axes
from photonwise.methods import Method, as_method
from photonwise.physics import flux
from photonwise.physics.blur import reach
from photonwise.physics.device import choose_device
from photonwise.physics.measurement import typical_level
from photonwise.physics.noise import Noise
from photonwise.physics.psf import PSF
from photonwise.pipeline.channels import Channel, Group
from photonwise.pipeline.exclusion import saturation_level
from photonwise.pipeline.geometry import describe_each, fitted_mask, kernels_of, name_axes
from photonwise.pipeline.recipe import Recipe, collapsed, per_channel
from photonwise.pipeline.sampling import sample_of
from photonwise.progress import Job, Progress
from photonwise.settings import AUTO
from photonwise.tuning.calibration import assess


@dataclass(frozen=True)
class Plan:
    """A resolved recipe, ready to run on any region of `image`."""

    recipe: Recipe
    image: Image
    layout: Layout
    mask: Any  # None, or true where a pixel counts, in the image's shape
    groups: tuple[Group, ...]
    device: torch.device
    notes: tuple[str, ...]

    @property
    def alignment(self) -> tuple[int, ...]:
        """What a region's origin must divide by, along each spatial axis."""
        multiple = math.lcm(flux.CELL, *(group.method.grid_multiple() for group in self.groups))
        return (multiple,) * len(self.layout.space)

    @property
    def overlap(self) -> tuple[int, ...]:
        """The context that a region needs on each side, along each spatial axis."""
        needs = [
            np.add(reach(channel.kernel, stray=0.01), group.method.context(channel.kernel.ndim))
            for group in self.groups
            for channel in group.channels
        ]
        pairs = zip(np.max(needs, axis=0).tolist(), self.alignment, strict=True)
        return tuple(-(-need // step) * step for need, step in pairs)


def planning(
    image: Any,
    psf: Any = None,
    *,
    method: str | Method | None = None,
    noise: Noise | list[Noise] | None = None,
    recipe: Recipe | None = None,
    axes: str | None = None,
    mask: Any = None,
    device: str | torch.device | None = None,
) -> Job[Plan]:
    """Work out whatever is not stated. The arguments are `restore`'s."""
    recipe = _overridden(recipe or Recipe(), psf, method, noise)
    image, psfs, layout = _geometry(image, axes, recipe)
    chosen_device, count = choose_device(device), image.size("C")
    mask = fitted_mask(mask, image)
    methods: list[Any] = per_channel(recipe.method, count, "The method")
    noises: list[Any] = per_channel(recipe.noise, count, "The noise")
    ceilings: list[Any] = per_channel(recipe.saturation, count, "The saturation level")
    levels: list[Any] = per_channel(recipe.level, count, "The level")
    kernels, notes = kernels_of(psfs, image, layout)

    if None in noises or AUTO in ceilings + levels or any(m.undecided() for m in methods):
        yield Progress("Reading a sample", 0, 1)
        sample = sample_of(image.data, layout, mask)
    channels = []
    for index in range(count):
        if ceilings[index] == AUTO:
            ceilings[index] = saturation_level(sample[:, index])
        if noises[index] is None:
            yield Progress("Measuring the noise", index, count)
            report = assess(sample[:, index], saturation=ceilings[index])
            noises[index] = report.noise
            notes.append(f"Channel {index}: {report.summary}" if count > 1 else report.summary)
        if levels[index] == AUTO:
            levels[index] = typical_level(
                noises[index].with_headroom().to_photons(sample[:, index])
            )
        channels.append(
            Channel(index, kernels[index], noises[index], ceilings[index], levels[index])
        )

    groups = []
    together = count > 1 and methods[0].joint_channels() == count and len(set(methods)) == 1
    for members in [channels] if together else [[channel] for channel in channels]:
        group = Group(methods[members[0].index], tuple(members), recipe.hot_pixels)
        if group.method.undecided():
            group = replace(group, method=(yield from group.choosing(sample, chosen_device)))
        groups.append(group)

    resolved = recipe.replace(
        method=collapsed([group.method for group in groups for _ in group.channels]),
        psf=collapsed(psfs) if psfs else None,
        noise=collapsed(noises),
        axes=image.axes,
        saturation=collapsed(ceilings),
        level=collapsed(levels),
    )
    notes = list(dict.fromkeys(notes))
    return Plan(resolved, image, layout, mask, tuple(groups), chosen_device, tuple(notes))


def _overridden(recipe: Recipe, psf: Any, method: Any, noise: Any) -> Recipe:
    if not isinstance(recipe, Recipe):
        raise InputError("recipe must be a Recipe, such as result.recipe; load a file first.")
    changes: dict[str, Any] = {}
    if psf is not None:
        changes["psf"] = describe_each(psf)
    if method is not None:
        changes["method"] = as_method(method)
    if noise is not None:  # the level is in photons, whose size the noise defines
        changes |= {"noise": noise, "level": recipe.level if noise == recipe.noise else AUTO}
    return recipe.replace(**changes)


def _geometry(image: Any, axes: str | None, recipe: Recipe) -> tuple[Image, list[PSF], Layout]:
    image = image if isinstance(image, Image) else as_array(image)
    own = image.axes if isinstance(image, Image) else UNKNOWN * len(image.shape)
    return name_axes(image, axes or fallback_axes(own, recipe.axes), recipe.psf)
