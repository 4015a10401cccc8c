"""Automatic strength: restore 80% of the photons, and see how well that predicts the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from photonwise.methods import Method
from photonwise.physics import photons
from photonwise.physics.filters import correlate, gaussian_taps
from photonwise.physics.measurement import Measurement
from photonwise.physics.noise import Noise
from photonwise.progress import Job, Progress
from photonwise.tuning.patches import representative_patches

STAGE = "Choosing the strength"
HAZE = 6.0  # pixels
FARTHEST = 8  # doublings or halvings from a method's own guess
LEAST_GAIN = 2e-4  # that a far doubling must bring; below it, the penalty no longer matters
# What a later candidate must win by. Blur hides an estimate's false edges from the score, which
# therefore flatters the sharper priors; methods list those last.
HANDICAP = 0.002
# An inexact PSF leaves an error that both parts of the photons share. Chasing it lowers the score
# a little for a long time, and turns the image to speckle, so a gain must exceed this much of it.
TOLERANCE = 0.4


@dataclass(frozen=True)
class Probe:
    """Most of the photons of some patches, and the others to judge their restoration by."""

    data: Measurement
    held: Tensor  # on the field, scaled to the brightness of `data`
    variance: float  # of the noise in `data`, summed over the pixels

    def score(self, estimate: Tensor) -> float:
        """The squared error of the blurred estimate in noise variances, plus a constant."""
        return self._energy(self._blurred(estimate) - self.held)

    def unexplained(self, estimate: Tensor) -> float:
        """By how many noise variances the estimate misses the very data that it was fitted to."""
        kept = self.data.grid.crop(self.data.counts)
        noise = (1 - photons.KEPT) * self._energy(kept - self.held)
        return max(0.0, self._energy(self._blurred(estimate) - kept) - noise)

    def _blurred(self, estimate: Tensor) -> Tensor:
        return self.data.grid.crop(self.data.blur.forward(estimate))

    def _energy(self, error: Tensor) -> float:
        error = error * self.data.grid.crop(self.data.valid)
        # A PSF with the wrong haze leaves a smooth error, which is not worth any noise to reduce.
        error -= correlate(error, gaussian_taps(HAZE), (-2, -1))
        # The held-out noise dwarfs the differences between estimates, so sum with care.
        return float(error.square().sum(-1).cpu().sum(dtype=torch.float64)) / self.variance


def choosing(
    method: Method,
    counts: Tensor,
    valid: Tensor,
    noises: Sequence[Noise],
    measure: Callable[[Tensor, Tensor], Measurement],
) -> Job[Method]:
    """`method` with no "auto" left, for a sample of (frames, channels, *space) photons."""
    counts, valid = representative_patches(counts, valid)
    # The user's strength is a factor around the choice, so it takes no part in making it.
    candidates = method.replace(strength=1).candidates(measure(counts, valid))
    searched = method.tuned in method.undecided()
    if not searched and len(candidates) == 1:
        return candidates[0].replace(strength=method.strength)
    probe = _probe(counts, valid, noises, measure)
    outcomes = list[tuple[float, Method]]()
    for candidate in candidates:
        if not searched:
            estimate = yield from _restoring(candidate, probe)
            doubt = TOLERANCE * probe.unexplained(estimate) if outcomes else 0
            outcomes.append((probe.score(estimate) + doubt, candidate))
        elif method.tuned == "iterations":
            outcomes.append((yield from _stopping(candidate, probe)))
        else:
            outcomes.append((yield from _descending(candidate, str(method.tuned), probe)))
    best = min(range(len(outcomes)), key=lambda place: outcomes[place][0] + HANDICAP * (place > 0))
    return outcomes[best][1].replace(strength=method.strength)


def _probe(
    counts: Tensor,
    valid: Tensor,
    noises: Sequence[Noise],
    measure: Callable[[Tensor, Tensor], Measurement],
) -> Probe:
    generator = torch.Generator().manual_seed(0)
    parts = [photons.split(counts[:, c], noise, generator) for c, noise in enumerate(noises)]
    kept, held = (torch.stack(part, 1) for part in zip(*parts, strict=True))
    data = measure(kept, valid)
    device = data.counts.device
    noise = photons.PhotonNoise.of(list(map(photons.kept_noise, noises)), data.dimensions, device)
    data = replace(data, noise=noise, level=data.level * photons.KEPT)
    variance = float((noise.variance(data.counts) * data.valid).sum()) + photons.LEAST_VARIANCE
    return Probe(data, held.to(device) * (photons.KEPT / (1 - photons.KEPT)), variance)


def _restoring(method: Method, probe: Probe) -> Job[Tensor]:
    for step, estimate in enumerate(method.estimates(probe.data), start=1):  # noqa: B007
        yield Progress(STAGE, step, method.steps)
    return method.finish(probe.data, estimate)


def _descending(method: Method, name: str, probe: Probe) -> Job[tuple[float, Method]]:
    """Walk downhill in doublings of a penalty, then take the vertex of a parabola."""
    guess, scores, best = getattr(method, name), dict[int, float](), 0
    while missing := [n for n in (best, best + 1, best - 1) if n not in scores]:
        doublings = missing[0]
        trial = method.replace(**{name: guess * 2.0**doublings})
        scores[doublings] = probe.score((yield from _restoring(trial, probe)))
        least_gain = LEAST_GAIN * (abs(doublings) > 2)
        if scores[doublings] < scores[best] - least_gain and abs(doublings) < FARTHEST:
            best = doublings
    below, middle, above = (scores[best + n] for n in (-1, 0, 1))
    bend, slope = below - 2 * middle + above, (above - below) / 2
    move = min(1.0, max(-1.0, -slope / bend)) if bend > 0 else 0.0
    value = float(f"{guess * 2 ** (best + move):.3g}")
    return middle + slope * move + bend * move**2 / 2, method.replace(**{name: value})


def _stopping(method: Method, probe: Probe) -> Job[tuple[float, Method]]:
    """Iterate until the score has clearly turned."""
    scores, best = list[float](), 1
    for step, estimate in enumerate(method.estimates(probe.data), start=1):
        scores.append(probe.score(estimate))
        if scores[-1] < scores[best - 1]:
            best = step
        patience = best + best // 2 + 3
        yield Progress(STAGE, step, patience)
        if step >= patience:
            break
    enough = scores[best - 1] + TOLERANCE * probe.unexplained(estimate)
    best = next((step for step, score in enumerate(scores, start=1) if score <= enough), best)
    return scores[best - 1], method.replace(iterations=best)
