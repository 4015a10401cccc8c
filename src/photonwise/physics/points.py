"""Giving isolated points the photons that they sent."""

from itertools import islice

import torch
from torch import Tensor

from photonwise.physics.filters import smooth
from photonwise.physics.measurement import Measurement
from photonwise.physics.richardson_lucy import richardson_lucy

NEIGHBOURHOOD = 1.5  # pixels
POINTED = (2.0, 4.0)  # times brighter than its blurred self, for no refit and for a whole one
STEPS = 2


def refit_points(estimate: Tensor, data: Measurement) -> Tensor:
    """`estimate` after a few Richardson-Lucy steps, where it is far sharper than its image.

    Around a point almost every photon is that point's own, so the steps correct its brightness and
    place, and have little noise to bring back.
    """
    seen = smooth(data.blur.forward(estimate).mul_(estimate), NEIGHBOURHOOD).add_(1e-6)
    sharpness, (low, high) = smooth(estimate.square(), NEIGHBOURHOOD).div_(seen), POINTED
    share = sharpness.sub_(low).div_(high - low).clamp_(0, 1)
    if not share.any():
        return estimate
    return torch.lerp(estimate, refitted(estimate, data), share)


def refitted(estimate: Tensor, data: Measurement) -> Tensor:
    """`estimate` after a few plain Richardson-Lucy steps."""
    *_, last = islice(richardson_lucy(data, estimate, accelerated=False), STEPS)
    return last
