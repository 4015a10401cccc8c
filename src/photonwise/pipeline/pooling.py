"""One treatment for many images: resolving it on a sample of them, and checking each against it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.physics.noise import Noise
from photonwise.physics.psf.base import differ
from photonwise.pipeline.calibrate import calibrate
from photonwise.pipeline.exclusion import saturation_level
from photonwise.pipeline.geometry import fitted_mask, name_axes
from photonwise.pipeline.plan import Plan, planning
from photonwise.pipeline.recipe import Recipe, collapsed
from photonwise.pipeline.sampling import LARGEST_PIECE, MOST_PIXELS, sample_of
from photonwise.progress import Job
from photonwise.settings import AUTO
from photonwise.tuning.calibration import NoiseReport, assess

MOST_IMAGES = 16  # that are sampled
# Factors between an image's own variance and the recipe's: it is reported, or it is not restored.
SUSPECT, HOPELESS = 1.5, 5.0

Sample = tuple[Image, np.ndarray]  # an image, and pieces of it as (pieces, channels, *space)


def planning_with(
    image: Image, recipe: Recipe, detector: Mapping[str, Any], **options: Any
) -> Job[Plan]:
    """`planning`, where `detector` states part of the noise and the rest is to be measured."""
    if detector:
        named = name_axes(image, options.get("axes"), recipe.psf)[0]
        recipe = recipe.replace(noise=calibrate(named, **detector), level=AUTO)
    return (yield from planning(image, recipe=recipe, **options))


def spread(things: list[Any], most: int) -> list[Any]:
    """At most `most` of `things`, evenly spaced."""
    places = np.linspace(0, len(things) - 1, min(most, len(things))).round()
    return [things[int(place)] for place in places]


def pieces_of(image: Image, recipe: Recipe, mask: Any, share: float) -> Sample:
    """The image with its axes named, and its `share` of the pixels that planning looks at."""
    image, _, layout = name_axes(image, None, recipe.psf)
    sample = sample_of(image.data, layout, fitted_mask(mask, image))
    piece = tuple(map(min, sample.shape[2:], LARGEST_PIECE[len(layout.space)]))
    most = max(1, int(share * MOST_PIXELS) // math.prod(piece))
    return image, np.stack(spread(_cells(sample, piece), most))


def _cells(sample: np.ndarray, piece: tuple[int, ...]) -> list[np.ndarray]:
    """Each frame of `sample` cut into cells of the spatial shape `piece`."""
    counts = [length // side for length, side in zip(sample.shape[2:], piece, strict=True)]
    return [
        frame[(..., *(slice(i * side, (i + 1) * side) for i, side in zip(at, piece, strict=True)))]
        for frame in sample
        for at in np.ndindex(*counts)
    ]


def pooled(samples: list[Sample], recipe: Recipe) -> tuple[Image, Recipe]:
    """The samples as frames of one image, and `recipe` with the PSF that the first of them gets.

    A stray image must not spoil the treatment of the rest, so those are left out that differ from
    most in their channels or their noise, or are far smaller.
    """
    kinds = Counter((pieces.ndim, pieces.shape[1]) for _, pieces in samples)
    alike = [s for s in samples if (s[1].ndim, s[1].shape[1]) == kinds.most_common(1)[0][0]]
    shapes = np.array([pieces.shape[2:] for _, pieces in alike])
    usual = shapes[np.argsort(shapes.prod(axis=1))[len(shapes) // 2]]
    alike = [s for s, shape in zip(alike, shapes, strict=True) if (2 * shape >= usual).all()]
    if recipe.noise is None and len(alike) > 1:
        alike = _from_one_detector(alike)
    first, psfs, layout = name_axes(alike[0][0], None, recipe.psf)
    image = replace(first, data=_frames(alike), axes="TC" + layout.space)
    return image, recipe.replace(psf=collapsed(psfs) if psfs else None)


def _frames(samples: list[Sample]) -> np.ndarray:
    piece = tuple(np.min([pieces.shape[2:] for _, pieces in samples], axis=0).tolist())
    return np.stack([cell for _, pieces in samples for cell in _cells(pieces, piece)])


def _from_one_detector(samples: list[Sample]) -> list[Sample]:
    """All samples if one noise fits them closely; else the most that share the noise of one."""
    own = [_reports(pieces) for _, pieces in samples]

    def sharing(theirs: list[NoiseReport], factor: float) -> list[Sample]:
        noises = [report.noise for report in theirs]
        return [
            sample
            for sample, reports in zip(samples, own, strict=True)
            if all(_within(ratio, factor) for ratio in map(_ratio, reports, noises))
        ]

    # A fit to two detectors lies between them, so it has to be the closer by half.
    if len(sharing(_reports(_frames(samples)), math.sqrt(SUSPECT))) == len(samples):
        return samples
    return max((sharing(reports, SUSPECT) for reports in own), key=len) or samples


def _reports(pieces: np.ndarray) -> list[NoiseReport]:
    return [assess(values, saturation=saturation_level(values)) for values in pieces.swapaxes(0, 1)]


def _ratio(report: NoiseReport, noise: Noise) -> float:
    """The variance that was measured over that of `noise`, at the brightnesses the image has."""
    expected = noise.variance(report.means)
    ratios = report.variances / np.maximum(expected, 1e-3 * noise.gain**2)
    return float(np.median(ratios)) if ratios.size else 1.0


def _within(ratio: float, factor: float) -> bool:
    return 1 / factor < ratio < factor


def contradictions(plan: Plan, spacing: Mapping[str, float], measured: bool) -> Iterator[str]:
    """The ways in which the plan's image is unlike what its recipe, made at `spacing`, expects.

    Raises `InputError` if the result would be useless. A noise that the user stated, and that was
    not `measured` on other files, is given more credit.
    """
    image, apart = plan.image, "if the detector's settings differed, restore it apart from the rest"
    if any(differ(size, image.spacing.get(axis, size)) for axis, size in spacing.items()):
        yield "Its voxel size is not that of the other files."
    _, sample = pieces_of(image, plan.recipe, plan.mask, 1 / MOST_IMAGES)
    reports = _reports(sample)
    for channel in (channel for group in plan.groups for channel in group.channels):
        values, noise = sample[:, channel.index], channel.noise
        where = f" in channel {channel.index}" * (image.size("C") > 1)
        lit = values[np.isfinite(values) & (values != 0)]  # zeros may be padding
        if lit.size and np.median(noise.to_photons(lit)) < -3 * (1 + noise.read_noise):
            raise InputError(f"It is darker{where} than the offset, {noise.offset:.5g}; {apart}.")
        if (ceiling := saturation_level(values)) < channel.saturation:
            yield f"It saturates at {ceiling:g}{where}; set saturation to that in the recipe."
        ratio = _ratio(reports[channel.index], noise)
        problem = f"Its noise{where} has {ratio:.2g} times the recipe's variance; {apart}."
        if measured and not _within(ratio, HOPELESS):
            raise InputError(problem)
        if not _within(ratio, SUSPECT):
            yield problem
