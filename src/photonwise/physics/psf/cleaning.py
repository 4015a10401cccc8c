"""Take the camera's pedestal and the noise floor out of a measured PSF.

Both are faint, but they fill every voxel, so together they often outweigh the PSF itself.
"""

import numpy as np

from photonwise.errors import InputError
from photonwise.physics.psf.kernel import peak_of

SMALLEST = 7  # a kernel with a shorter side has no outskirts to judge by
SIGNIFICANT = 4  # standard deviations
SCALES = (1, 2, 4)  # pixels, over which fainter and fainter light is averaged


def has_floor(light: np.ndarray) -> bool:
    """Whether the core stands on a level floor.

    The test looks at the plane of focus, where the tails of a true PSF are faint and keep
    falling outwards. A pedestal or noise is as high far away as it is halfway there.
    """
    if min(light.shape[-2:]) < SMALLEST:
        return False
    peak = _peak(light)
    plane, distance = light[peak[:-2]].clip(0).astype(float), _distance(light, peak)
    halfway, far = np.quantile(distance, [0.5, 0.75])
    inner, outer = plane[(distance >= halfway) & (distance < far)], plane[distance >= far]
    if _is_symmetric(plane):  # so it is computed: its ripples are rings, and no noise
        outskirts = plane[distance >= halfway]
        return bool(np.ptp(outskirts) < 0.02 * min(outskirts.min(), np.ptp(plane)))
    mean = light.clip(0).mean(dtype=float)
    # The first trim sees sparse noise; the second sees past other beads.
    return inner.size > 0 and any(
        _is_floor(_tamed(inner, trim), _tamed(outer, trim), plane.max(), mean)
        for trim in (0.01, 0.2)
    )


def _is_symmetric(plane: np.ndarray) -> bool:
    mirrors = (np.flip(plane), plane.T)
    return any(m.shape == plane.shape and np.allclose(m, plane, rtol=1e-4) for m in mirrors)


def _is_floor(inner: np.ndarray, outer: np.ndarray, peak: float, mean: float) -> bool:
    level, spread = outer.mean(), outer.std()
    height, doubt = peak - level, 5 * spread / np.sqrt(outer.size)
    is_level = abs(inner.mean() - level) <= min(0.15 * level, 0.01 * height) + doubt
    matters = level > 0.1 * mean or max(spread, inner.std()) < 0.05 * level
    return bool(is_level and matters and height > 12 * max(spread, inner.std()))


def without_floor(light: np.ndarray) -> np.ndarray:
    """`light` less its background, smoothed where it is faint and zero where only noise is left."""
    from scipy import ndimage  # slow to import, and most PSFs never need it

    distance = _distance(light, _peak(light))
    far = distance >= np.quantile(distance, 0.75)
    # Plane by plane, because backgrounds drift and bleach while a stack is taken.
    light = light - _tamed(light[..., far]).mean(-1, dtype=float)[..., None, None]
    light = light.astype(np.float32)
    noise = max(_tamed(light[..., far].ravel()).std(), 1e-6 * light.max())
    ring = np.reshape([1, 1, 1, 1, 0, 1, 1, 1, 1], (1, 3, 3)[-light.ndim :])
    around = ndimage.maximum_filter(light, footprint=ring).clip(0)
    hot = (light > 4 * around + 2 * SIGNIFICANT * noise) & (distance > 2)
    light[hot] = around[hot] + SIGNIFICANT * noise
    kept = hot | (light > SIGNIFICANT * noise)
    result = light * kept
    for scale in SCALES:
        # Only voxels that are still undecided are averaged, so the core does not leak outwards.
        cover = ndimage.gaussian_filter(~kept, scale, output=np.float32, mode="constant")
        smooth = ndimage.gaussian_filter(light * ~kept, scale, mode="constant")
        score = smooth / np.sqrt(cover + 1e-6)  # equally noisy wherever fewer were averaged
        negative = score[score < 0]  # light is positive, so these show the noise alone
        if negative.size:
            found = ~kept & (score > SIGNIFICANT * np.sqrt(np.mean(negative**2)))
            result[found] = smooth[found] / cover[found]
            kept |= found
    if not result.any():
        raise InputError("Nothing in the PSF stands out from its noise; use a brighter bead.")
    parts, _ = ndimage.label(kept, np.ones((3,) * light.ndim))
    return result * (parts == np.bincount(parts.ravel(), result.ravel()).argmax())


def count_cores(light: np.ndarray) -> int:
    """How many separate bright spots of like size `light` holds above its median."""
    from scipy import ndimage

    smooth = ndimage.gaussian_filter(without_specks(light), 1)
    smooth -= np.median(smooth)
    parts, _ = ndimage.label(smooth.reshape(-1, *light.shape[-2:]).max(0) > 0.3 * smooth.max())
    sizes = np.bincount(parts.ravel())[1:]
    return int(np.sum(sizes > sizes.max(initial=0) / 3))


def without_specks(light: np.ndarray) -> np.ndarray:
    """`light` without what is one pixel wide, such as hot pixels and cosmic rays."""
    from scipy import ndimage

    return ndimage.grey_opening(light, (1, 2, 2)[-light.ndim :])


def _peak(light: np.ndarray) -> tuple[int, ...]:
    """A voxel of the core, even if a hot pixel elsewhere is brighter."""
    return peak_of(np.minimum(light[..., 1:], light[..., :-1]))


def _distance(light: np.ndarray, peak: tuple[int, ...]) -> np.ndarray:
    return np.hypot.outer(*(np.arange(light.shape[axis]) - peak[axis] for axis in (-2, -1)))


def _tamed(values: np.ndarray, trim: float = 0.01) -> np.ndarray:
    """`values` with outliers along the last axis, such as another bead, pulled in."""
    trim = min(max(trim, 2 / values.shape[-1]), 0.5)
    low, high = np.quantile(values, [trim, 1 - trim], axis=-1, keepdims=True)
    return values.clip(low, high)
