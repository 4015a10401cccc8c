"""Zeiss's CZI. The tiles of a mosaic are laid where the stage says they were."""

import functools
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import czifile
import numpy as np

from photonwise.errors import InputError
from photonwise.io.formats import Region, Scene, Stored, extent, paste
from photonwise.io.metadata import optics_of, spacing_of

_COMPRESSIONS = (0, 1, 4)  # none, JPEG and JPEG XR


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    file = resources.enter_context(czifile.CziFile(str(path)))
    xml = ElementTree.fromstring(file.metadata() or "<empty/>")
    scenes = defaultdict(list)
    for entry in file.filtered_subblock_directory:
        if entry.compression not in _COMPRESSIONS:
            raise InputError(
                f"{path} has a compression that cannot be read here, such as Zstandard; "
                "save it uncompressed or export it as OME-TIFF."
            )
        if entry.stored_shape == entry.shape:  # the others are a pyramid's coarser levels
            scenes[dict(zip(entry.axes, entry.start, strict=False)).get("S", 0)].append(entry)
    names = {scene.get("Index"): scene.get("Name") for scene in xml.iterfind(".//Scenes/Scene")}
    return [
        Scene(names.get(str(index)) or "", functools.partial(_describe, file, entries, xml))
        for index, entries in sorted(scenes.items())
    ]


def _describe(file: Any, entries: list[Any], xml: ElementTree.Element) -> Stored:
    starts = np.array([entry.start for entry in entries], dtype=np.int64)
    starts -= starts.min(axis=0)
    stops = starts + np.array([entry.shape for entry in entries])
    shape = stops.max(axis=0)
    kept = [i for i, axis in enumerate(file.axes) if axis in "YX" or shape[i] > 1]
    starts, stops = starts[:, kept], stops[:, kept]

    def load(region: Region) -> np.ndarray:
        pixels = np.zeros(extent(region), file.dtype)
        corner = np.array([part.start for part in region])
        for i in np.flatnonzero(((starts < corner + pixels.shape) & (stops > corner)).all(axis=1)):
            tile = entries[i].data_segment().data().reshape(stops[i] - starts[i])
            paste(tile, starts[i] - corner, pixels)
        return pixels

    information = "Metadata/Information/"
    channels = xml.findall(information + "Image/Dimensions/Channels/Channel")
    distances = xml.iterfind("Metadata/Scaling/Items/Distance")
    used = xml.find(information + "Image/ObjectiveSettings/ObjectiveRef")
    apertures = {
        objective.get("Id"): objective.findtext("LensNA")
        for objective in xml.iterfind(information + "Instrument/Objectives/Objective")
    }
    axes = "".join(file.axes[i] for i in kept).replace("0", "S")
    return Stored(
        axes,
        tuple(shape[kept].tolist()),
        file.dtype,
        tuple((stops - starts).max(axis=0).tolist()),
        load,
        spacing_of({entry.get("Id", ""): (entry.findtext("Value"), "m") for entry in distances}),
        tuple(channel.get("Name", "") for channel in channels),
        tuple(
            optics_of(
                channel.findtext("AcquisitionMode"),
                na=None if used is None else apertures.get(used.get("Id")),
                immersion_index=xml.findtext(information + "Image/*/RefractiveIndex"),
                emission=channel.findtext("EmissionWavelength"),
                excitation=channel.findtext("ExcitationWavelength"),
                pinhole=channel.findtext("PinholeSizeAiry"),
            )
            for channel in channels
        ),
        alpha="S" in axes and shape[-1] == 4,
    )
