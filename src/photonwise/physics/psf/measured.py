"""PSFs given as pixels: an array or a file."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, field_serializer

from photonwise.errors import InputError
from photonwise.image import as_array
from photonwise.physics.psf.base import PSF, Shape, Spacing, check_size
from photonwise.settings import Positive, setting


class Array(PSF):
    """A PSF as an array, (Y, X) or (Z, Y, X), with its own pixel size if that is known."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    kind: Literal["array"] = "array"
    values: np.ndarray
    spacing: dict[Literal["Z", "Y", "X"], Positive] = {}

    def __init__(self, values: Any, spacing: Spacing | None = None, **settings: Any) -> None:
        super().__init__(values=_checked(values), spacing=spacing or {}, **settings)  # type: ignore[call-arg]

    @field_serializer("values", when_used="json")
    def _as_lists(self, values: np.ndarray) -> list:
        return values.tolist()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Array)
            and np.array_equal(self.values, other.values)
            and {**dict(self), "values": None} == {**dict(other), "values": None}
        )

    def __hash__(self) -> int:
        return hash(self.values.shape)

    @property
    def dimensions(self) -> int:
        return self.values.ndim

    def _sample(self, spacing: Spacing, shape: Shape | None) -> tuple[np.ndarray, list[str]]:
        return np.pad(self.values.clip(0), [(0, 1 - n % 2) for n in self.values.shape]), []


class File(PSF):
    """A PSF in an image file."""

    kind: Literal["file"] = "file"
    path: Path = setting(..., "An image of a point source.")

    def __init__(self, path: str | Path, **settings: Any) -> None:
        super().__init__(path=path, **settings)  # type: ignore[call-arg]

    def load(self) -> Array:
        """The file's pixels."""
        from photonwise.io import read

        return Array(read(self.path).data)

    @property
    def dimensions(self) -> int:
        return self.load().dimensions

    def _sample(self, spacing: Spacing, shape: Shape | None) -> tuple[np.ndarray, list[str]]:
        return self.load()._sample(spacing, shape)


def _checked(values: Any) -> np.ndarray:
    values = as_array(values)
    check_size(values.shape)
    if values.ndim not in (2, 3):
        raise InputError(f"A PSF must be a 2-D or 3-D array, but its shape is {values.shape}.")
    values = np.array(values, dtype=np.float32)
    if not np.isfinite(values).all():
        raise InputError("The PSF holds NaN or infinite values; replace them or use another PSF.")
    if not values.max() > 0:
        raise InputError("The PSF has no value above zero; give an image of a bright point.")
    values.flags.writeable = False
    return values
