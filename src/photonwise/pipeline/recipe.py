"""Everything that determines a restoration."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field, field_validator

from photonwise.errors import InputError
from photonwise.methods import DEFAULT, AnyMethod, as_method
from photonwise.physics.noise import Noise
from photonwise.physics.psf import AnyPSF
from photonwise.settings import AUTO, Auto, Positive, Settings, setting

T = TypeVar("T")
Saturation = Annotated[float, Field(gt=-float("inf"))]


class Recipe(Settings):
    """The settings of a restoration. A tuple holds one value for each channel."""

    method: AnyMethod | tuple[AnyMethod, ...] = Field(DEFAULT, validate_default=True)
    psf: AnyPSF | tuple[AnyPSF, ...] | None = None  # None denoises only
    noise: Noise | tuple[Noise, ...] | None = None  # None calibrates
    axes: str | None = None
    saturation: Saturation | tuple[Saturation, ...] | Auto = setting(
        AUTO, "Pixels at or above this value are left out; inf keeps all.", unit="units"
    )
    hot_pixels: bool = setting(True, "Leave out single pixels too bright to be real light.")
    level: Positive | tuple[Positive, ...] | Auto = AUTO  # the typical brightness, in photons

    @field_validator("method", mode="before")
    @classmethod
    def _named_method(cls, value: Any) -> Any:
        return as_method(value) if isinstance(value, str) else value


def per_channel(value: T | tuple[T, ...], channels: int, name: str) -> list[T]:
    """A recipe's `value` spelt out for each channel."""
    values = list(value) if isinstance(value, tuple) else [value]
    if len(values) not in (1, channels):
        raise InputError(
            f"{name} is given for {len(values)} channels but the image has {channels}; "
            "give one for all or one for each, or correct the axes."
        )
    return values * (channels // len(values))


def collapsed(values: Sequence[T]) -> T | tuple[T, ...]:
    """One value if all channels share it, else one for each."""
    return values[0] if all(value == values[0] for value in values) else tuple(values)
