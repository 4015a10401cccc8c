"""What a method is given: counts on the padded grid, and the physics that explains them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from photonwise.physics.blur import Blur, Grid, Operator
from photonwise.physics.noise import Noise
from photonwise.physics.photons import LEAST_VARIANCE, PhotonNoise


@dataclass(frozen=True)
class Measurement:
    """All tensors are, or broadcast against, (frames, channels, *grid.shape)."""

    counts: Tensor  # photons; where nothing was measured, a guess to start from
    valid: Tensor  # 1 where a pixel counts; 0 in the margin and at excluded pixels
    blur: Operator
    noise: PhotonNoise
    level: Tensor  # the whole channel's `typical_level`, the same for every region of it
    grid: Grid
    # What a method has worked out from this data and may use in a later run, by a key of its own.
    stages: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(
        cls,
        counts: Tensor,
        valid: Tensor | None,
        blur: Operator,
        noises: Sequence[Noise],
        levels: Sequence[float] | np.ndarray | Tensor,
        grid: Grid,
    ) -> Self:
        """Lay a field of `counts` on `grid`, with a noise and a level a channel."""
        device, dimensions = counts.device, counts.ndim - 2
        valid = torch.ones_like(counts[:1, :1]) if valid is None else valid.to(counts.dtype)
        level = torch.as_tensor(levels, dtype=counts.dtype).to(device, non_blocking=True)
        return cls(
            grid.mirror(counts),
            grid.embed(valid),
            blur,
            PhotonNoise.of(noises, dimensions, device),
            level.reshape(-1, counts.shape[1], *[1] * dimensions),
            grid,
        )

    @property
    def dimensions(self) -> int:
        return len(self.grid.shape)

    @property
    def blurred(self) -> bool:
        """False when there is no PSF, and the task is to denoise."""
        return not isinstance(self.blur, Blur) or self.blur.transfer is not None

    @property
    def typical_deviation(self) -> Tensor:
        """The noise's standard deviation at the typical level."""
        return self.noise.variance(self.level).sqrt()


def typical_level(counts: np.ndarray) -> float:
    """The brightness at which the average photon arrives: `sum(m**2) / sum(m)`.

    Unlike the mean it ignores empty background, and unlike the maximum it ignores noise, since
    `m**2` is estimated from pixels two apart.
    """
    counts = np.nan_to_num(counts, posinf=0, neginf=0).astype(np.float64).clip(min=0)
    if counts.shape[-1] < counts.shape[-2]:
        counts = counts.swapaxes(-1, -2)
    squares = (counts[..., 2:] * counts[..., :-2]).sum() / max(counts.sum(), LEAST_VARIANCE)
    return float(max(squares, counts.mean(), LEAST_VARIANCE))
