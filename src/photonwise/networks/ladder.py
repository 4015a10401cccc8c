"""The ladder: classical estimates from very smooth to too sharp, for a network to choose among."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from torch import Tensor

from photonwise.physics.blur import Blur
from photonwise.physics.filters import smooth
from photonwise.physics.measurement import Measurement
from photonwise.physics.richardson_lucy import richardson_lucy, smooth_start

RUNGS = 7  # two smoothed, and five of Richardson-Lucy
FEWEST_STEPS = 9
# By dimensions. A real stack's PSF is never exact, and further steps turn its errors into spots.
MOST_STEPS = {2: 300, 3: 64}
ON_TRIAL = (88, 128)  # the shortest and longest ladder worth testing against that limit


def noise_gain(data: Measurement) -> Tensor:
    """The share of white noise's variance that survives the blur: `sum(psf**2)`."""
    assert isinstance(data.blur, Blur)
    if data.blur.transfer is None:
        return data.level.new_ones(data.level.shape)
    power = data.blur.transfer.abs().square()
    space = tuple(range(2, power.ndim))
    # All but the first column of a real transform stand for two frequencies.
    total = 2 * power.sum(space, keepdim=True) - power[..., :1].sum(space, keepdim=True)
    return total / float(np.prod(data.grid.shape))


def ladder_steps(data: Measurement) -> int:
    """A length that is safe with any PSF."""
    return ladder_lengths(data)[0]


def ladder_lengths(data: Measurement) -> list[int]:
    """The safe length, and a longer one if the light calls for it and the PSF may be exact."""
    wanted = _wanted_steps(data)
    safe, longer = min(wanted, MOST_STEPS[data.dimensions]), min(wanted, ON_TRIAL[1])
    return [safe, longer] if longer > max(safe, ON_TRIAL[0]) else [safe]


def _wanted_steps(data: Measurement) -> int:
    """Enough steps to pass the best stopping point, which grows with the light and the blur."""
    if not data.blurred:
        return FEWEST_STEPS
    contrast = data.level / data.typical_deviation
    # Read noise shortens each step, as it is in the denominator.
    slowness = (1 + data.noise.read_variance / data.level).sqrt()
    # Isolated points go on sharpening long after a filled field has turned to noise.
    space = tuple(range(2, data.counts.ndim))
    mean = data.counts.mean(space, keepdim=True).mean(0, keepdim=True).clamp(min=1e-6)
    sparseness = (data.level / (1.5 * mean)).clamp(1, 3.5)
    light = contrast * slowness * sparseness
    if data.dimensions == 3:  # about twice the best stopping point, as fitted on generated stacks
        light = 3.2 * light**0.42
    steps = float((light * noise_gain(data) ** -0.25).max())
    return max(round(steps), FEWEST_STEPS)


def climb(data: Measurement, steps: int, rungs: list[Tensor]) -> Iterator[Tensor]:
    """Yield the estimate after each of `steps` steps, adding those that are kept to `rungs`."""
    start = smooth_start(data)
    rungs += [smooth(start, 4.0), start]
    if not data.blurred:  # Richardson-Lucy would return the data at its first step
        rungs += [smooth(data.counts, sigma).clamp_(min=0) for sigma in (1.8, 1.2, 0.8, 0.55)]
        rungs.append(data.counts)
        yield from [rungs[-3]] * steps
        return
    first = 1 if data.dimensions == 2 else steps**0.25  # a volume's first steps change little
    kept = np.geomspace(first, steps, RUNGS - 2).round().tolist()
    for step, estimate in enumerate(islice(richardson_lucy(data, start), steps), start=1):
        rungs += [estimate] * kept.count(step)
        yield estimate
