"""`photonwise.calibrate`."""

from typing import Any

import numpy as np

from photonwise.errors import InputError
from photonwise.image import Image, Layout, as_array, as_image
from photonwise.physics.noise import Noise
from photonwise.pipeline.exclusion import saturation_level
from photonwise.pipeline.sampling import MOST_PIXELS, sample_of
from photonwise.tuning.calibration import NoiseReport, assess


def calibrate(image: Any, **known: Any) -> Noise | list[Noise]:
    """The noise of `image`, or a list with that of each channel.

    Parameters
    ----------
    gain, offset, read_noise, r, correlation
        Values that you know. They are kept, and make the others more certain.
    dark
        One or more frames taken without light, which give the offset and the read noise.
    repeats
        More frames of the same scene, in the image's shape: a list, or stacked on a first axis.
    axes
        As for `restore`.
    """
    noises = [report.noise for report in noise_reports(image, **known)]
    return noises if len(noises) > 1 else noises[0]


def noise_reports(
    image: Any,
    *,
    dark: Any = None,
    repeats: Any = None,
    axes: str | None = None,
    **stated: float | None,
) -> list[NoiseReport]:
    """What `calibrate` finds for each channel, with its measurements and a sentence on it."""
    named = as_image(image, axes)
    layout = Layout(named.axes, "YX")
    sample = sample_of(named.data, layout)
    darks = None if dark is None else _dark_sample(dark, named)
    series = None if repeats is None else _repeated_sample(repeats, named, layout)
    return [
        assess(
            sample[:, channel],
            {name: value for name, value in stated.items() if value is not None},
            saturation=saturation_level(sample[:, channel]),
            dark=None if darks is None else darks[:, channel % darks.shape[1]],
            repeats=None if series is None else series[:, :, channel],
        )
        for channel in range(named.size("C"))
    ]


def _dark_sample(dark: Any, image: Image) -> np.ndarray:
    """Dark frames as (frames, channels, Y, X); a single channel serves for all."""
    data = as_array(dark.data if isinstance(dark, Image) else dark)
    extra = data.ndim - len(image.axes)
    if isinstance(dark, Image) and "C" in dark.axes:
        axes = dark.axes
    elif "C" in image.axes and extra >= 0 and data.shape[extra:] == image.data.shape:
        axes = "ABD"[:extra] + image.axes
    else:
        axes = "ABDEF"[: max(0, data.ndim - 2)] + "YX"
    frames = as_image(data, axes)
    if frames.size("C") not in (1, image.size("C")):
        raise InputError("The dark frames must have the image's channels, or only one.")
    return sample_of(frames.data, Layout(frames.axes, "YX"))


def _repeated_sample(repeats: Any, image: Image, layout: Layout) -> np.ndarray:
    """The same pieces of each repeat, as (repeats, pieces, channels, Y, X)."""
    if isinstance(repeats, list | tuple):
        frames = [as_array(each.data if isinstance(each, Image) else each) for each in repeats]
    else:
        data = as_array(repeats.data if isinstance(repeats, Image) else repeats)
        frames = [data] if data.shape == image.data.shape else list(data)
    if not frames or any(frame.shape != image.data.shape for frame in frames):
        raise InputError(f"Each repeated frame must have the image's shape, {image.data.shape}.")
    frames = frames[: max(2, 4 * MOST_PIXELS // image.data.size)]
    samples = [sample_of(frame, layout) for frame in (image.data, *frames)]
    # The image may well be among its repeats, and would differ from itself by nothing.
    others = [each for each in samples[1:] if not np.array_equal(each, samples[0], equal_nan=True)]
    return np.stack([samples[0], *others])
