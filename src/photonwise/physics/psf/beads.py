"""Measure a PSF from an image of small fluorescent beads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, as_image
from photonwise.physics.psf.base import known
from photonwise.physics.psf.centring import core_centre, regridded
from photonwise.physics.psf.cleaning import SMALLEST, without_floor, without_specks
from photonwise.physics.psf.kernel import axes_of, trimmed, widths
from photonwise.physics.psf.measured import Array, volumes
from photonwise.physics.psf.optics import MOST_PLANES, Length
from photonwise.settings import AUTO, Auto, Settings, setting

MOST_BEADS = 200  # more add time, and no accuracy
MOST_VOXELS = 2**29
ELBOW_ROOM = 2.5  # widths that a bead needs between itself and the next
REACH = 48  # pixels on each side of a bead that are kept where its neighbours allow
FAINTEST = 0.08  # of the brightest spot; what is dimmer may be one of its rings
DAMPING = 0.01  # limits how far allowing for the bead's size may amplify noise


class Beads(Settings):
    """What is known of the beads and of their image."""

    diameter: float = setting(
        0.0, "Diameter of a bead, whose own blur is taken out.", unit="µm", ge=0, le=10
    )
    pixel_size: Length | Auto = setting(AUTO, "Width of a pixel in the bead image.", unit="µm")
    z_step: Length | Auto = setting(AUTO, "Distance between its planes.", unit="µm")


@dataclass(frozen=True)
class _Field:
    """A bead image with every spot that stands out in it, whether a good bead or not."""

    light: np.ndarray  # less its background
    smooth: np.ndarray
    spots: np.ndarray  # (count, dimensions), brightest first
    widths: np.ndarray  # each spot's, in the same layout

    @property
    def width(self) -> np.ndarray:
        return np.median(self.widths, axis=0)


def find_beads(image: Any, channel: int = 0) -> np.ndarray:
    """The pixel coordinates, (Z,) Y, X, of the beads that are fit to average.

    Left out are those that are crowded, cut by a border, saturated, or so much brighter or wider
    than the rest that they are probably clumps.
    """
    volume = _volume(image, channel)
    return _accepted(_survey(volume), volume)


def from_beads(image: Any, points: Any = None, *, channel: int = 0, **settings: Any) -> Array:
    """Align and average the beads of `image`, and remove the background and the noise.

    `points` are rough pixel coordinates, by default those of `find_beads`; `settings` are those
    of `Beads`.
    """
    beads, volume = Beads(**settings), _volume(image, channel)
    spacing = known(image.spacing) if isinstance(image, Image) else {}
    stated = {"Z": beads.z_step, "Y": beads.pixel_size, "X": beads.pixel_size}
    spacing |= {axis: size for axis, size in stated.items() if size != AUTO}
    field = _survey(volume)
    chosen = _accepted(field, volume) if points is None else _snapped(field, points)
    light = _average(field, chosen[:MOST_BEADS])
    if beads.diameter:
        light = _without_bead(light, beads.diameter, spacing)
    voxel = {axis: spacing[axis] for axis in axes_of(light) if axis in spacing}
    return Array(trimmed(without_floor(light), 1e-4), voxel, clean=False)


def _volume(image: Any, channel: int) -> np.ndarray:
    channels = volumes(image if isinstance(image, Image) else as_image(image, psf_dimensions=3))
    if not 0 <= channel < len(channels):
        raise InputError(f"The bead image has no channel {channel}; they count from 0.")
    if channels[channel].size > MOST_VOXELS:
        raise InputError(f"The bead image has over {MOST_VOXELS:,} voxels; crop it to a few beads.")
    volume = np.asarray(channels[channel])
    if min(volume.shape[-2:]) < SMALLEST:
        raise InputError(f"The bead image must be at least {SMALLEST} pixels wide and high.")
    if not np.isfinite(volume).all():
        raise InputError("The bead image holds NaN or infinite values; crop or replace them.")
    return volume


def _survey(volume: np.ndarray) -> _Field:
    from scipy import ndimage  # slow to import, and `--help` lists the settings above

    light = volume.astype(np.float32)
    light -= np.median(light)
    smooth = ndimage.gaussian_filter(without_specks(light), 1)
    smooth -= np.median(smooth)
    # Spots are sought from above, so that a side lobe along the axis is not one of them.
    stack = smooth.reshape(-1, *smooth.shape[-2:])
    top = stack.max(0)
    floor = np.median(top)
    noise = 1.5 * np.median(np.abs(top - floor))
    is_spot = (top == ndimage.maximum_filter(top, 3)) & (
        top - floor > max(8 * noise, FAINTEST * (top.max() - floor))
    )
    spots, sizes = [], []
    taken = np.zeros(top.shape, bool)
    for y, x in np.argwhere(is_spot)[np.argsort(-top[is_spot], kind="stable")]:
        if not taken[y, x]:  # else it is a ripple on a brighter spot
            spots.append((int(stack[:, y, x].argmax()), y, x)[-light.ndim :])
            sizes.append(widths(smooth, spots[-1]))
            taken[_box((y, x), 0.75 * min(sizes[-1][-2:]))] = True
    if not spots:
        raise InputError("No bead stands out from the background; use a brighter bead image.")
    return _Field(light, smooth, np.array(spots), np.array(sizes))


def _accepted(field: _Field, volume: np.ndarray) -> np.ndarray:
    spots, width = field.spots, field.width
    heights = field.smooth[tuple(spots.T)]
    margin = width * (0.75, 1.5, 1.5)[-len(width) :]
    good = (
        (_nearest(field, spots) >= ELBOW_ROOM)
        & ((spots >= margin) & (spots < volume.shape - margin)).all(1)
        & (field.widths < 1.3 * width).all(1)
        & (heights < 1.7 * np.median(heights))
    )
    if volume.dtype.kind != "f":
        ceiling = volume.max()
        good &= [np.sum(volume[_box(spot, width)] == ceiling) < 3 for spot in spots]
    if not good.any():
        raise InputError(
            f"All {len(spots)} spots are crowded, saturated or cut by a border; "
            "mark the beads yourself, or image a sparser slide."
        )
    return spots[good]


def _snapped(field: _Field, points: Any) -> np.ndarray:
    """The brightest voxel near each point, in whichever plane it was marked."""
    points = np.asarray(points, float)
    if points.ndim != 2 or points.shape[1] < 2 or not len(points):
        raise InputError("Mark at least one bead, as a row of pixel coordinates that ends in Y, X.")
    points, last = points[:, -2:], np.subtract(field.light.shape[-2:], 1)
    if not ((points >= -0.5) & (points <= last + 0.5)).all():
        raise InputError("A marked bead lies outside the image; move or delete that point.")
    found = []
    for point in points:
        box = (slice(0, None), *_box(point, field.width[-2:]))[-field.light.ndim :]
        near = field.smooth[box]
        found.append(np.add(np.unravel_index(near.argmax(), near.shape), _corner(box)))
    beads = np.unique(found, axis=0)
    if dark := np.sum(field.smooth[tuple(beads.T)] < FAINTEST / 2 * field.smooth.max()):
        raise InputError(f"{dark} of the marked points lie on no bead; move or delete them.")
    return beads


def _average(field: _Field, beads: np.ndarray) -> np.ndarray:
    width, shape = field.width, field.light.shape
    room = np.median(_nearest(field, beads)) / 2 * width[-2:]
    lateral = np.maximum(np.minimum(room, REACH), ELBOW_ROOM * width[-2:])
    wanted = np.array([max(MOST_PLANES, 3 * width[0]), *lateral][-len(shape) :])
    covered = np.maximum(beads, np.subtract(shape, 1) - beads).max(0)
    halves = np.minimum(np.ceil(wanted), covered).astype(int)
    offsets = [np.arange(-half, half + 1) for half in halves]

    total, exposure = np.zeros((2, *(2 * halves + 1)))
    for bead in beads:
        core, box = _box(bead, 0.8 * width), _box(bead, halves + 3)
        origin = core_centre(field.light[core].clip(0)) + _corner(core)
        aligned = regridded(field.light[box], origin - _corner(box), [1] * len(shape), halves)
        # A voxel counts if it is in the image, and nearer to this bead than to any other spot.
        positions = np.ix_(*(at + steps for at, steps in zip(origin, offsets, strict=True)))
        counts = np.ones(aligned.shape, bool)
        for at, side in zip(positions, shape, strict=True):
            counts &= (at > -0.25) & (at < side - 0.75)
        y, x = np.ix_(*offsets[-2:])
        others = (field.spots - bead)[:, -2:]
        apart = np.linalg.norm(others / width[-2:], axis=1) > 1
        for dy, dx in others[apart & (np.abs(others) < 3 * lateral).all(1)]:
            counts &= y * dy + x * dx < (dy**2 + dx**2) / 2
        total += aligned * counts
        exposure += field.smooth[tuple(bead)] * counts
    return np.divide(total, exposure, out=np.zeros_like(total), where=exposure > 0)


def _without_bead(light: np.ndarray, diameter: float, spacing: dict[str, float]) -> np.ndarray:
    """Undo the blur of a solid sphere, by a damped inverse filter."""
    from scipy import fft

    axes = axes_of(light)
    if not set(axes) <= set(spacing):
        raise InputError("Allowing for the beads' diameter needs pixel_size and, in 3-D, z_step.")
    # A solid sphere alone is 0.87 diameters wide, and diffraction must add to that.
    if diameter > (seen := widths(light)[-1] * spacing["X"]):
        raise InputError(
            f"Beads of {diameter:g} µm cannot look {seen:.2f} µm wide and still show the PSF; "
            "check the diameter's unit, or use smaller beads."
        )
    cycles = (np.arange(n) / (2 * n * spacing[a]) for n, a in zip(light.shape, axes, strict=True))
    u = np.pi * diameter * np.sqrt(sum(f**2 for f in np.ix_(*cycles))) + 1e-3
    sphere = 3 * (np.sin(u) - u * np.cos(u)) / u**3
    return fft.idctn(fft.dctn(light) * sphere / (sphere**2 + DAMPING * (1 - sphere) ** 2))


def _nearest(field: _Field, beads: np.ndarray) -> np.ndarray:
    """The distance from each bead to the next spot as seen from above, in widths."""
    from scipy.spatial import KDTree

    width = field.width[-2:]
    return KDTree(field.spots[:, -2:] / width).query(beads[:, -2:] / width, [2])[0][:, 0]


def _box(centre: Any, halves: Any) -> tuple[slice, ...]:
    low, high = np.floor(np.subtract(centre, halves)), np.ceil(np.add(centre, halves)) + 1
    return tuple(map(slice, low.clip(0).astype(int), high.astype(int)))


def _corner(box: tuple[slice, ...]) -> np.ndarray:
    return np.array([side.start for side in box])
