"""Nikon's ND2. Each stage position is a scene."""

import functools
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import nd2
import numpy as np

from photonwise.io.formats import Scene, Stored, load_frames
from photonwise.io.metadata import optics_of, spacing_of


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    file = resources.enter_context(nd2.ND2File(path))
    return [Scene("", functools.partial(_describe, file, p)) for p in range(file.sizes.get("P", 1))]


def _describe(file: Any, position: int) -> Stored:
    loops = {axis: size for axis, size in file.sizes.items() if axis not in "CYXS"}
    inner = tuple(size for axis, size in file.sizes.items() if axis not in loops)
    sizes = {axis: size for axis, size in file.sizes.items() if axis != "P"}

    def frame(index: tuple[int, ...]) -> np.ndarray:
        at = {"P": position, **dict(zip(sizes, index, strict=False))}
        number = np.ravel_multi_index([at[a] for a in loops], list(loops.values())) if loops else 0
        return file.read_frame(number).reshape(inner)

    outer = len(sizes) - len(inner)
    channels = getattr(file.metadata, "channels", None) or []
    calibration = []
    if channels:
        volume = channels[0].volume
        calibration = list(zip("XYZ", volume.axesCalibration, volume.axesCalibrated, strict=True))
    return Stored(
        "".join(sizes),
        tuple(sizes.values()),
        file.dtype,
        (1,) * outer + inner,
        functools.partial(load_frames, frame, outer, file.dtype),
        spacing_of({axis: (size, "um") for axis, size, known in calibration if known}),
        tuple(channel.channel.name for channel in channels),
        tuple(_optics(channel) for channel in channels),
    )


def _optics(channel: Any) -> dict[str, Any]:
    microscope = channel.microscope
    # Nikon has no flag for widefield: it is a camera without a spinning disk.
    mode = " ".join(microscope.modalityFlags).replace("camera", "widefield")
    return optics_of(
        mode,
        na=microscope.objectiveNumericalAperture,
        immersion_index=microscope.immersionRefractiveIndex,
        emission=channel.channel.emissionLambdaNm,
        excitation=channel.channel.excitationLambdaNm,
    )
