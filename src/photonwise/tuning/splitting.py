"""Photon splitting in detector units: scoring any restoration without a clean image."""

from dataclasses import dataclass

import numpy as np
import torch

from photonwise.physics import photons
from photonwise.physics.noise import Noise


@dataclass(frozen=True)
class Split:
    """Two independent images of one scene, each scaled to the units of the original."""

    kept: np.ndarray  # restore this one
    held: np.ndarray
    noise: Noise  # of `kept`


def split(image: np.ndarray, noise: Noise, seed: int = 0) -> Split:
    """Deal the photons of `image`, whose last axes are Y and X, into 80% and 20%."""
    counts = torch.from_numpy(noise.to_photons(np.asarray(image)))
    known = counts.isfinite()
    parts = photons.split(counts.where(known, 0), noise, torch.Generator().manual_seed(seed))
    kept, held = (
        noise.to_units((part.where(known, torch.nan) / share).numpy())
        for part, share in zip(parts, (photons.KEPT, 1 - photons.KEPT), strict=True)
    )
    return Split(kept, held, photons.kept_noise(noise))
