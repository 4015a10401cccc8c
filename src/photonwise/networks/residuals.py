"""What an estimate leaves unexplained, at the frequencies that the ladder has reached."""

from collections.abc import Sequence

import torch
from torch import Tensor

from photonwise.physics.blur import Blur
from photonwise.physics.filters import smooth
from photonwise.physics.flux import cell_means, spread_cells
from photonwise.physics.measurement import Measurement

DAMPINGS = (64.0, 6.0)  # of a mild and a sharp Wiener filter, times the ladder's steps squared
TOLERATED = 1.6  # times the energy of noise, or of the ladder's own residual if that is more


def local_deviation(data: Measurement, rungs: Sequence[Tensor]) -> Tensor:
    """The noise's standard deviation on the grid, by the first Richardson-Lucy rung."""
    return (data.noise.variance(rungs[2]) + 0.02).sqrt_()


def filtered_residuals(
    data: Measurement,
    estimate: Tensor,
    deviation: Tensor,
    steps: Tensor,
    dampings: Sequence[float] = DAMPINGS,
) -> Tensor:
    """The residual on the field through each Wiener filter, with unit noise."""
    assert isinstance(data.blur, Blur)
    residual = (data.counts - data.blur.forward(estimate)) * (data.valid / deviation)
    if (transfer := data.blur.transfer) is None:
        return data.grid.crop(torch.cat([residual] * len(dampings), 1))
    power, space = transfer.abs().square_(), tuple(range(2, residual.ndim))
    spectrum = torch.fft.rfftn(residual, dim=space) * transfer.conj()
    filtered = []
    for damping in dampings:
        boost = 1 / (power + damping / steps**2)
        boost *= (power * boost**2).mean(space, keepdim=True).rsqrt()
        filtered.append(data.grid.crop(torch.fft.irfftn(spectrum * boost, s=data.grid.shape)))
    return torch.cat(filtered, 1)


def overruled(
    estimate: Tensor, data: Measurement, rungs: Sequence[Tensor], steps: Tensor, strength: float
) -> Tensor:
    """`estimate`, drawn towards the top rung wherever the data contradict it and not that rung.

    In a bright scene unlike its training, a network can be wrong by far more than the noise.
    """
    deviation = local_deviation(data, rungs)

    def energy(x: Tensor) -> Tensor:
        residual = filtered_residuals(data, x, deviation, steps, DAMPINGS[:1])
        return smooth(cell_means(residual.square_()), 0.6)

    # A user who asks for a smoother result asks for a larger residual.
    excess = energy(estimate) / (TOLERATED * max(strength, 1) ** 2)
    if not (excess > 1).any():
        return estimate
    share = (1 - energy(rungs[-1]).clamp_(min=1) / excess).clamp_(min=0)
    share = data.grid.mirror(spread_cells(share, data.grid.crop(estimate).shape[2:]))
    return torch.lerp(estimate, rungs[-1], share)
