"""A few patches that stand for an image."""

import math
from itertools import product

import numpy as np
import torch
from torch import Tensor

PATCH = {2: (128, 128), 3: (32, 64, 64)}
MOST_PIXELS = {2: 4 * 128**2, 3: 2 * 32 * 64**2}


def representative_patches(counts: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
    """Patches of (frames, channels, *space) counts, and of `valid`, drawn where the light is.

    Error grows with brightness, so empty background says little about the best strength.
    """
    extent, most = counts.shape[2:], MOST_PIXELS[counts.ndim - 2]
    if counts[:, 0].numel() <= 1.25 * most:
        return counts, valid
    patch = list(map(min, extent, PATCH[len(extent)]))
    starts = [
        np.linspace(0, side - length, -(-side // length)).astype(int).tolist()
        for side, length in zip(extent, patch, strict=True)
    ]
    windows = [
        (frame, slice(None), *(slice(at, at + n) for at, n in zip(corner, patch, strict=True)))
        for frame, *corner in product(range(len(counts)), *starts)
    ]
    light = np.array([float((counts[w] * valid[w]).sum()) for w in windows]).clip(min=1e-9)
    order = np.argsort(light, kind="stable")
    wanted = min(len(windows), max(1, most // math.prod(patch)))
    # Evenly through the light; a patch drawn twice gets two different splits, which helps too.
    marks = (np.arange(wanted) + 0.5) / wanted * light.sum()
    chosen = [windows[i] for i in order[np.searchsorted(np.cumsum(light[order]), marks)]]
    return torch.stack([counts[w] for w in chosen]), torch.stack([valid[w] for w in chosen])
