"""Fitting PSFs and masks to an image's axes."""

from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, Layout, as_array, as_image
from photonwise.physics.psf import PSF, describe
from photonwise.physics.psf import per_channel as psfs_per_channel
from photonwise.pipeline.recipe import per_channel

MOST_CHANNELS = 1024


def describe_each(psf: Any) -> PSF | tuple[PSF, ...]:
    """The description of one PSF, or of each in a list with one a channel."""
    if isinstance(psf, Image) and psf.size("C") > 1:
        return tuple(psfs_per_channel(psf))
    several = isinstance(psf, list | tuple) and not any(
        isinstance(item, list | tuple | int | float) for item in psf
    )
    return tuple(map(describe, psf)) if several and psf else describe(psf)


def name_axes(
    image: Any, axes: str | None, psf: PSF | tuple[PSF, ...] | None
) -> tuple[Image, list[PSF], Layout]:
    """The image with its axes named, each channel's PSF, and the axes that the blur spans."""
    stated = psf if isinstance(psf, tuple) else (psf,) if psf else ()
    image = as_image(image, axes, max((each.dimensions for each in stated), default=None))
    count = image.size("C")
    if count > MOST_CHANNELS:
        raise InputError(f"{count} channels are more than {MOST_CHANNELS}; correct the axes.")
    each_psf: list[PSF] = per_channel(stated, count, "The PSF") if stated else []
    psfs = [each.settled(image, channel) for channel, each in enumerate(each_psf)]
    volume = any(each.dimensions == 3 for each in psfs)
    if volume and "Z" not in image.axes:
        raise InputError(
            f"The PSF is 3-D but the image's axes are {image.axes}; "
            "give a 2-D PSF, or name the image's depth axis Z."
        )
    return image, psfs, Layout(image.axes, "ZYX" if volume else "YX")


def kernels_of(psfs: list[PSF], image: Image, layout: Layout) -> tuple[list[np.ndarray], list[str]]:
    """Each channel's kernel over the layout's space, and what the user should know of them."""
    space = len(layout.space)
    if not psfs:
        return [np.ones((1,) * space, np.float32)] * image.size("C"), []
    shape = tuple(image.size(axis) for axis in layout.space)
    kernels = [psf.kernel(image.spacing, shape[-psf.dimensions :]) for psf in psfs]
    values = [k.values.reshape((1,) * (space - k.values.ndim) + k.values.shape) for k in kernels]
    return values, [note for kernel in kernels for note in kernel.notes]


def fitted_mask(mask: Any, image: Image) -> Any:
    """`mask` in the image's shape; it may leave out channels, or be one stack or plane."""
    if mask is None:
        return None
    mask, shape = as_array(mask.data if isinstance(mask, Image) else mask), image.data.shape
    for axes in (image.axes, image.axes.replace("C", ""), "ZYX", "YX"):
        if set(axes) <= set(image.axes):
            fitted = [image.size(axis) if axis in axes else 1 for axis in image.axes]
            if mask.shape == tuple(image.size(axis) for axis in image.axes if axis in axes):
                return np.broadcast_to(mask.reshape(fitted), shape)
    raise InputError(f"The mask's shape {mask.shape} must be the image's, {shape}, or one plane's.")
