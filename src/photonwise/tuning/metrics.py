"""How close an estimate is to a reference."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from skimage.metrics import structural_similarity

from photonwise.errors import InputError
from photonwise.image import Layout, as_image


@dataclass(frozen=True)
class Scores:
    psnr: float  # dB, against the reference's range
    ssim: float  # the mean over planes and channels; NaN if a plane is under 7 pixels a side
    rmse_percent: float  # 100 |estimate - reference| / |reference|


def scores(estimate: Any, reference: Any, axes: str | None = None) -> Scores:
    """Compare two images in the same units, wherever both are finite."""
    named = as_image(reference, axes)
    truth, guess = np.asarray(named.data, np.float32), np.asarray(estimate, np.float32)
    if guess.shape != truth.shape:
        raise InputError(
            f"The reference's shape {truth.shape} is not the image's {guess.shape}; "
            "choose the clean version of this image."
        )
    known = np.isfinite(truth) & np.isfinite(guess)
    if not known.any():
        raise InputError("The reference has no finite pixels; choose another.")
    span = float(np.ptp(truth[known])) or 1.0
    truth, guess = np.where(known, truth, 0), np.where(known, guess, 0)
    error = float(np.square(guess - truth, dtype=float).sum())
    energy = float(np.square(truth, dtype=float).sum())
    layout = Layout(named.axes, "YX")
    planes = [
        layout.gather(x).reshape(-1, named.size("Y"), named.size("X")) for x in (truth, guess)
    ]
    ssim = math.nan
    if min(planes[0].shape[1:]) >= 7:
        ssim = float(structural_similarity(*planes, data_range=span, channel_axis=0))
    return Scores(
        10 * math.log10(span**2 * known.sum() / error) if error else math.inf,
        ssim,
        100 * math.sqrt(error / energy) if energy else math.inf if error else 0.0,
    )
