"""Leica's LIF."""

import functools
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import liffile
import numpy as np

from photonwise.image import UNKNOWN
from photonwise.io.formats import Scene, Stored, load_frames
from photonwise.io.metadata import optics_of, spacing_of

# Sweeps of the emission and of the excitation wavelength are series, like a mosaic's tiles.
_LETTERS = {**{axis: axis for axis in "TCZYXSM"}, "\u03bb": "E", "\u039b": "L"}


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    file = resources.enter_context(liffile.LifFile(path))
    return [
        Scene(image.path, functools.partial(_describe, image, path))
        for image in file.images
        if not image.is_flim  # a stream of photons, whose intensity image is listed beside it
    ]


def _describe(image: Any, path: Path) -> Stored:
    block = image.memory_block
    if block.offset + block.size > path.stat().st_size:
        raise ValueError("it is shorter than its header says")
    # A frame's axes come last, even where the file keeps channels between its rows.
    inner = image.frames.frame_sizes
    outer = {axis: size for axis, size in image.sizes.items() if axis not in inner}
    sizes = {**outer, **inner}

    def frame(index: tuple[int, ...]) -> np.ndarray:
        return image.frame(**dict(zip(outer, index, strict=True)))

    places = {axis: image.coords.get(axis, ()) for axis in "ZYX"}
    steps = {axis: abs(at[1] - at[0]) for axis, at in places.items() if len(at) > 1}
    hardware = image.attrs.get("HardwareSetting") or {}
    confocal = hardware.get("ATLConfocalSettingDefinition")
    setting = confocal or hardware.get("ATLCameraSettingDefinition") or {}
    optics = optics_of(
        "confocal" if confocal else "widefield" if setting else "",
        na=setting.get("NumericalAperture"),
        immersion_index=setting.get("RefractionIndex"),
        pinhole=setting.get("PinholeAiry"),
    )
    channels = image.xml_element.iterfind("Data/Image/ImageDescription/Channels/ChannelDescription")
    colours = [channel.get("LUTName", "") for channel in channels]  # older liffile has no names
    return Stored(
        "".join(_LETTERS.get(axis, UNKNOWN) for axis in sizes),
        tuple(sizes.values()),
        image.dtype,
        (1,) * len(outer) + tuple(inner.values()),
        functools.partial(load_frames, frame, len(outer), image.dtype),
        spacing_of({axis: (step, "m") for axis, step in steps.items()}),
        tuple(map(str, image.coords.get("C", colours))),
        (optics,) * sizes.get("C", 1),
    )
