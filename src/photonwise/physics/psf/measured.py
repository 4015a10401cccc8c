"""PSFs given as pixels: an array or a file."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, field_serializer

from photonwise.errors import InputError
from photonwise.image import MOST_CHANNELS, Image, as_array
from photonwise.io import read
from photonwise.physics.psf.base import (
    PSF,
    UNKNOWN_SPACING,
    Shape,
    Spacing,
    check_size,
    differ,
    known,
    undersampled,
)
from photonwise.physics.psf.centring import centred, core_centre, unwrapped
from photonwise.physics.psf.cleaning import count_cores, has_floor, without_floor
from photonwise.physics.psf.kernel import Kernel, axes_of, widths
from photonwise.settings import Finite, Positive, setting

Voxel = dict[Annotated[str, Field(pattern="^[ZYX]$")], Positive]
LARGEST_RATIO = 50  # between the PSF's pixel size and the image's; more is a mistaken unit


class Measured(PSF):
    """How the pixels of a PSF are treated, wherever they come from."""

    spacing: Voxel = Field(default_factory=dict)  # the PSF's own voxel, in micrometres
    resampled_to: Voxel = Field(default_factory=dict)  # the image's, along axes where it differs
    origin: tuple[Finite, ...] | None = (
        None  # in the PSF's pixels; None is its bright core's centre
    )
    clean: bool = setting(True, "Remove a pedestal and a noise floor, if the PSF has them.")

    def __hash__(self) -> int:
        return hash((type(self), self.origin, self.clean))


class Array(Measured):
    """A PSF as an array, (Y, X) or (Z, Y, X), with its own voxel size if that is known."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    kind: Literal["array"] = "array"
    values: np.ndarray

    def __init__(self, values: Any, spacing: Spacing = UNKNOWN_SPACING, **settings: Any) -> None:
        super().__init__(**settings | {"values": _checked(values), "spacing": spacing})

    @field_serializer("values", when_used="json")
    def _as_lists(self, values: np.ndarray) -> list:
        return values.tolist()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Array)
            and {**dict(self), "values": None} == {**dict(other), "values": None}
            and np.array_equal(self.values, other.values)
        )

    __hash__ = Measured.__hash__

    def __repr_args__(self) -> Any:
        short = f"<{self.values.shape} array>"
        return [(name, short if name == "values" else value) for name, value in self]

    @property
    def dimensions(self) -> int:
        return self.values.ndim

    def settled(self, image: Image, channel: int = 0) -> Self:
        return self.replace(resampled_to=self._targets(known(image.spacing)))

    def _targets(self, spacing: Spacing) -> dict[str, float]:
        """The image's voxel size along the axes where the PSF's is known to be another."""
        own, wanted = self.spacing, {**self.resampled_to, **spacing}
        shared = (axis for axis in axes_of(self.values) if axis in own and axis in wanted)
        return {axis: wanted[axis] for axis in shared if differ(wanted[axis], own[axis])}

    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        light, notes = self._light()
        origin = self.origin or tuple(core_centre(light))
        if len(origin) != light.ndim or any(
            not -0.5 <= at <= side - 0.5 for at, side in zip(origin, light.shape, strict=True)
        ):
            raise InputError(f"origin {origin} must lie inside the PSF, of shape {light.shape}.")
        axes, own, targets = axes_of(light), self.spacing, self._targets(spacing)
        steps = [targets[axis] / own[axis] if axis in targets else 1 for axis in axes]
        if targets:
            change = ", ".join(f"{a} {own[a]:.4g} to {targets[a]:.4g} µm" for a in sorted(targets))
            if not 1 / LARGEST_RATIO < min(steps) <= max(steps) < LARGEST_RATIO:
                raise InputError(
                    f"The PSF's pixels and the image's differ over {LARGEST_RATIO} times "
                    f"({change}); correct the one whose unit is wrong."
                )
            notes += (f"The PSF is resampled to the image's pixels: {change}.",)
            cores = zip(axes, widths(light), steps, strict=True)
            notes += undersampled({axis: width / step for axis, width, step in cores if step > 1})
        unsure = [a for a in sorted(axes) if a in own and a not in spacing and a not in targets]
        if unsure and shape:
            notes += (
                f"The image's spacing along {', '.join(unsure)} is unknown, "
                "and is taken to be the PSF's.",
            )
        return Kernel(centred(light, origin, steps).clip(0), notes, {**own, **targets})

    def _light(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """The PSF's own light, in one piece."""
        light = self.values / self.values.max()
        light = light if self.origin else unwrapped(light)
        if not (self.clean and has_floor(light)):
            negative = -light.clip(max=0).sum() > 0.01 * light.clip(0).sum()
            return light.clip(0), ("The PSF's negative values are set to zero.",) * int(negative)
        if (count := count_cores(light)) > 1:
            raise InputError(
                f"The PSF image shows {count} beads; crop it to one, or average them with "
                "psf.from_beads or the PSF widget."
            )
        return without_floor(light), ("The PSF's background and noise floor are removed.",)


class File(Measured):
    """A PSF in an image file. If the file has several channels, each serves the image's own."""

    kind: Literal["file"] = "file"
    path: Path = setting(..., "An image of a point source.")
    channel: int | None = Field(None, ge=0)

    def __init__(self, path: str | Path, **settings: Any) -> None:
        super().__init__(**settings | {"path": path})

    def load(self) -> Array:
        """The file's pixels, with these settings."""
        channels = self._channels()
        if (self.channel or 0) >= len(channels):
            raise InputError(f"{self.path} has no channel {self.channel}; they count from 0.")
        found = channels[self.channel or 0]
        treatment = {name: getattr(self, name) for name in Measured.model_fields}
        return found.replace(**treatment | {"spacing": found.spacing | self.spacing})

    @property
    def dimensions(self) -> int:
        return self._channels()[0].dimensions

    def settled(self, image: Image, channel: int = 0) -> Self:
        count, chosen = len(self._channels()), self
        if self.channel is None and count > 1:
            if count != image.size("C"):
                raise InputError(
                    f"{self.path} holds PSFs for {count} channels but the image has "
                    f"{image.size('C')}; choose one, as in psf.File(path, channel=0)."
                )
            chosen = self.replace(channel=channel)
        loaded = chosen.load().settled(image)
        return chosen.replace(
            path=self.path.expanduser().absolute(),
            spacing=loaded.spacing,
            resampled_to=loaded.resampled_to,
        )

    def kernel(self, spacing: Spacing = UNKNOWN_SPACING, shape: Shape | None = None) -> Kernel:
        return self.load().kernel(spacing, shape)  # cached by its pixels, since files change

    def _sample(self, spacing: Spacing, shape: Shape | None) -> Kernel:
        return self.load()._sample(spacing, shape)

    def _channels(self) -> list[Array]:
        path = self.path.expanduser().absolute()
        status = path.stat()
        return _read(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read(path: Path, version: object) -> list[Array]:
    image = read(path)
    try:
        return per_channel(image)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def per_channel(image: Image) -> list[Array]:
    """The PSF in each channel of `image`; only one if all are alike, as in a grey RGB file."""
    check_size(image.data.shape)
    channels = [Array(volume, known(image.spacing)) for volume in volumes(image)]
    return channels[:1] if len(set(channels)) == 1 else channels


def volumes(image: Image) -> list[Any]:
    """Each channel of `image` as (Y, X) or (Z, Y, X).

    A PSF is never a time series, so one further axis is Z whatever the file calls it.
    """
    axes = image.axes
    colour = [axes.index("C")] if "C" in axes else []
    plane = [axes.index("Y"), axes.index("X")]
    rest = [i for i in range(len(axes)) if i not in colour + plane]
    depth = [image.data.shape[i] for i in rest if image.data.shape[i] > 1]
    if not depth and image.size("C") > MOST_CHANNELS:
        colour, rest, depth = [], colour + rest, [image.size("C")]
    if len(depth) > 1:
        raise InputError(
            f"A PSF has axes YX or ZYX, and perhaps C, not {axes} of shape {image.data.shape}; "
            "keep one time point."
        )
    data = as_array(image.data).transpose(colour + rest + plane)
    return list(data.reshape(-1, *depth, image.size("Y"), image.size("X")))


def _checked(values: Any) -> np.ndarray:
    values = as_array(values)
    if values.dtype.kind not in "buif":
        raise InputError(
            "A PSF must be an array of real numbers, a file or a description such as "
            f"psf.Gaussian(1.3), not an array of {values.dtype}."
        )
    shape = values.shape
    while len(shape) > 2 and shape[0] == 1:
        shape = shape[1:]
    if len(shape) not in (2, 3) or 0 in shape:
        raise InputError(
            f"A PSF must be a 2-D or 3-D array, but its shape is {values.shape}; "
            "give one PSF a channel as a list, and a width as psf.Gaussian(sigma)."
        )
    check_size(shape)
    values = np.array(values, dtype=np.float32).reshape(shape)
    if not np.isfinite(values).all():
        raise InputError("The PSF holds NaN or infinite values; replace them or use another PSF.")
    if not values.max() > 0:
        raise InputError("The PSF is all zero or negative; give an image of a bright point.")
    values.flags.writeable = False
    return values
