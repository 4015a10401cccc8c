"""`photonwise.simulate`: what a detector would record of a clean image."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from photonwise.errors import InputError
from photonwise.physics.blur import Blur, Grid
from photonwise.physics.noise import Noise
from photonwise.physics.photons import sample
from photonwise.physics.psf import PSF
from photonwise.pipeline.geometry import describe_each, kernels_of, name_axes
from photonwise.pipeline.recipe import collapsed, per_channel
from photonwise.settings import Settings, setting


class Exposure(Settings):
    """How much light there is, and which draw of its noise."""

    peak: float = setting(
        60.0, "Expected count at the clean image's maximum.", unit="photons", gt=0, le=1e9
    )
    seed: int = setting(0, "The same seed gives the same noise.", ge=0, lt=2**31)


@dataclass(frozen=True, eq=False)
class Shot:
    """A simulated image and its truth: float32, in the detector's units."""

    image: np.ndarray = field(repr=False)
    truth: np.ndarray = field(repr=False)
    psf: PSF | tuple[PSF, ...] | None
    noise: Noise | tuple[Noise, ...]
    axes: str


def simulate(
    clean: Any,
    psf: Any = None,
    *,
    peak: float = Exposure().peak,
    noise: Noise | list[Noise] | None = None,
    seed: int = 0,
    axes: str | None = None,
) -> Shot:
    """Blur `clean`, scale its maximum to `peak` photons, and draw the noise.

    The noise is Poisson unless stated. Beyond its borders the scene is taken to mirror itself.
    Values below zero are no light.
    """
    exposure = Exposure(peak=peak, seed=seed)
    image, psfs, layout = name_axes(clean, axes, None if psf is None else describe_each(psf))
    stated = tuple(noise) if isinstance(noise, list) else noise or Noise()
    noises: list[Noise] = per_channel(stated, image.size("C"), "The noise")
    kernels, _ = kernels_of(psfs, image, layout)
    scene = layout.gather(np.asarray(image.data))
    brightest = float(scene.max())
    if not np.isfinite(scene).all():
        raise InputError("The clean image holds NaN or infinite values; replace them first.")
    scale = exposure.peak / brightest if brightest > 0 else 0.0

    generator = torch.Generator().manual_seed(exposure.seed)
    recorded, truth = np.empty(scene.shape, np.float32), np.empty(scene.shape, np.float32)
    for channel, (kernel, detector) in enumerate(zip(kernels, noises, strict=True)):
        grid = Grid.around(scene.shape[2:], [kernel], margin=max(kernel.shape) // 2)
        blur = Blur.of([kernel], grid.shape, torch.device("cpu"))
        for frame, plane in enumerate(scene[:, channel]):
            photons = plane.astype(np.float64).clip(min=0) * scale
            mean = grid.crop(blur.forward(grid.mirror(torch.from_numpy(photons)[None, None])))
            counts = sample(mean.contiguous(), detector, generator)
            recorded[frame, channel] = detector.to_units(counts[0, 0].numpy())
            truth[frame, channel] = detector.to_units(photons)
    shape = image.data.shape
    return Shot(
        layout.scatter(recorded, shape),
        layout.scatter(truth, shape),
        collapsed(psfs) if psfs else None,
        collapsed(noises),
        image.axes,
    )
