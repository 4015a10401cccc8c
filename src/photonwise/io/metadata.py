"""Turn what files say of voxel size and optics into our units, without their placeholders."""

import math
from collections.abc import Mapping
from typing import Any

NAMESPACE = "photonwise"  # marks our own annotations inside a file
FORMAT_VERSION = 1

_MICROMETRES = {
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-3),
    # The micro sign, the Greek letter, and ImageJ's escape of the first.
    **dict.fromkeys(("\u00b5m", "\u03bcm", "\\u00b5m", "um", "micron"), 1.0),
    **dict.fromkeys(("micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e4),
    **dict.fromkeys(("m", "meter", "metre"), 1e6),
    "inch": 25400.0,
}
_SCREEN_AND_PRINT_DPI = (72, 96, 150, 300, 600)


def number(value: Any) -> float | None:
    """`value` if it is a positive number: files write zero or nothing for "not known"."""
    try:
        return float(value) if 0 < float(value) < math.inf else None
    except (TypeError, ValueError):
        return None


def micrometres(value: Any, unit: Any) -> float | None:
    """A length in micrometres, or None if either its value or its unit is not known."""
    factor = _MICROMETRES.get(str(unit).strip().lower().removesuffix("s"))
    length = number(value)
    return length * factor if length and factor else None


def spacing_of(sizes: Mapping[str, tuple[Any, Any]]) -> dict[str, float]:
    """The spacing in micrometres, from a (value, unit) for each axis.

    Software writes 1, or a screen's resolution, where nobody calibrated it. A step of 1 in Z is
    believed, but only beside a real pixel size.
    """
    spacing = {axis: size for axis, stated in sizes.items() if (size := micrometres(*stated))}
    real = {axis: size for axis, size in spacing.items() if not _placeholder(size, sizes[axis][0])}
    return spacing if real.keys() & {"X", "Y"} else real


def _placeholder(size: float, as_written: Any) -> bool:
    return (
        math.isclose(size, 1)
        or number(as_written) == 1
        or any(math.isclose(25400 / size, dpi, rel_tol=1e-3) for dpi in _SCREEN_AND_PRINT_DPI)
    )


def optics_of(mode: Any = "", **values: Any) -> dict[str, Any]:
    """One channel's optics, given its acquisition mode in any vendor's words."""
    optics: dict[str, Any] = {key: n for key, value in values.items() if (n := number(value))}
    words = str(mode).lower()
    if "multiphoton" in words:
        optics["modality"] = "two-photon"
    elif "confocal" in words:
        optics["modality"] = "confocal"
    elif "widefield" in words:
        optics["modality"] = "widefield"
    return optics
