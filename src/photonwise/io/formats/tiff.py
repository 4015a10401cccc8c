"""TIFF: plain, ImageJ's, OME, MetaMorph's and Zeiss LSM."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffFile, TiffPageSeries

from photonwise.image import UNKNOWN, Image
from photonwise.io.formats import Region, Scene, Stored, extent, ome_xml
from photonwise.io.formats.tiff_regions import region_reader
from photonwise.io.metadata import optics_of, spacing_of

COARSEST_TAGGED_PIXEL = 20.0  # micrometres; a plain TIFF's resolution above this is for printing
_PLAIN = ("generic", "uniform", "shaped")  # kinds of series that no microscope software described


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    file = resources.enter_context(TiffFile(path))
    _check_pages(file)
    ome = ElementTree.fromstring(file.ome_metadata or "") if file.series[0].kind == "ome" else None
    return [
        Scene(series.name, functools.partial(_describe, file, index, ome))
        for index, series in enumerate(file.series)
        if index == 0 or not series.keyframe.is_reduced  # a thumbnail
    ]


def _check_pages(file: TiffFile) -> None:
    """tifffile only logs that a file was cut short, and gives the planes before the cut."""
    if not file.series:
        raise ValueError("it has no image")
    if (file.imagej_metadata or {}).get("images", 1) > 1 and file.series[0].kind in _PLAIN:
        raise ValueError("it has fewer planes than its header says")
    if file.series[0].kind in _PLAIN:
        handle, offset_size = file.filehandle, file.tiff.offsetsize
        handle.seek(file.pages.next_page_offset or 0)
        if handle.read(offset_size) != bytes(offset_size):
            raise ValueError("its last planes are missing")


def _check_pixels(series: TiffPageSeries) -> None:
    if series.dataoffset is not None:
        if series.dataoffset + series.nbytes > series.keyframe.parent.filehandle.size:
            raise ValueError("it is shorter than its header says")
        return
    for page in series:
        if page is None or len(page.dataoffsets) < math.prod(series.keyframe.chunked):
            raise ValueError("some of its planes are missing")
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
        if end > page.parent.filehandle.size:
            raise ValueError("it is shorter than its header says")


def _describe(file: TiffFile, index: int, ome: ElementTree.Element | None) -> Stored:
    series = file.series[index]
    _check_pixels(series)
    page = series.keyframe
    axes, shape, dtype = series.axes.upper().replace("I", UNKNOWN), series.shape, series.dtype
    if series.kind == "shaped" and "axes" not in (file.shaped_metadata or [{}])[0]:
        # tifffile tags a bare array of three or four planes as colour, the fourth as opacity.
        axes = axes.replace("SYX", UNKNOWN + "YX")
    chunks, load = region_reader(series)
    if (palette := _palette(series)) is not None:
        indices = load

        def load(region: Region) -> np.ndarray:
            return palette[indices(region[:-1]).astype(np.uint16)][..., region[-1]]

        samples = palette.shape[1]
        axes, shape, chunks = axes + "S", (*shape, samples), (*chunks, samples)
        dtype = palette.dtype
    opacity = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    return Stored(
        axes,
        shape,
        dtype,
        chunks,
        load,
        alpha="S" in axes and any(sample in opacity for sample in page.extrasamples[-1:]),
        **(_metadata(file, series) if ome is None else ome_xml.metadata(ome, index)),
    )


def _palette(series: TiffPageSeries) -> np.ndarray | None:
    """The colour of each index, unless the pixels are intensities with a table to show them by."""
    page = series.keyframe
    if page.photometric != PHOTOMETRIC.PALETTE or series.kind not in _PLAIN:
        return None
    if page.colormap is None:
        raise ValueError("its palette is missing")
    colours = page.colormap.T
    if not (colours == colours[:, :1]).all():
        return colours
    ramp = np.linspace(0, 65535, len(colours))
    return None if np.allclose(colours[:, 0], ramp, atol=512) else colours[:, :1]


def _metadata(file: TiffFile, series: TiffPageSeries) -> dict[str, Any]:
    page = series.keyframe
    x, y = (1 / pixels if pixels else None for pixels in page.resolution)
    if imagej := file.imagej_metadata:
        unit, labels = imagej.get("unit"), imagej.get("Labels")
        sizes = {
            "Z": (imagej.get("spacing"), imagej.get("zunit", unit)),
            "Y": (y, imagej.get("yunit", unit)),
            "X": (x, unit),
        }
        names = labels[: imagej.get("channels", 0)] if isinstance(labels, list) else []
        return {
            "spacing": spacing_of(sizes),
            "channel_names": tuple(label.partition("\n")[0] for label in names),
        }
    if lsm := file.lsm_metadata:
        return {"spacing": spacing_of({a: (lsm.get(f"VoxelSize{a}"), "m") for a in "ZYX"})}
    if stk := file.stk_metadata:
        unit = stk.get("CalibrationUnits") if stk.get("SpatialCalibration") else None
        stated = {entry["name"]: entry["value"] for entry in stk.get("PlaneProperty", [])}
        optics = optics_of(
            na=stated.get("_MagNA_"),
            immersion_index=stated.get("_MagRI_"),
            emission=stk.get("wavelength"),
        )
        sizes = {axis: (stk.get(f"{axis}Calibration"), unit) for axis in "YX"}
        return {"spacing": spacing_of(sizes), "optics": (optics,)}
    unit = RESUNIT(page.resolutionunit).name if page.resolutionunit in list(RESUNIT) else None
    spacing = spacing_of({"Y": (y, unit), "X": (x, unit)})
    return {"spacing": {a: size for a, size in spacing.items() if size < COARSEST_TAGGED_PIXEL}}


@contextmanager
def create(
    path: Path, image: Image, dtype: str | None, annotations: Mapping[str, str]
) -> Iterator[Callable[[Region, np.ndarray], None]]:
    """Lay out an uncompressed OME-TIFF, and yield a function that fills a region of it."""
    shape, stored = image.data.shape, np.dtype(dtype or "float32")
    tags: dict[str, Any] = {}
    if all(1e-4 < image.spacing.get(axis, 0) < 1e4 for axis in "XY"):
        resolution = (1e4 / image.spacing["X"], 1e4 / image.spacing["Y"])
        tags = {"resolution": resolution, "resolutionunit": RESUNIT.CENTIMETER}
    colour = image.axes.endswith("C")
    planes = math.prod(shape[: image.axes.index("Y")])
    with tifffile.TiffWriter(
        path, bigtiff=math.prod(shape) * stored.itemsize + 512 * planes > 2**32 - 2**28, ome=False
    ) as writer:
        offset, _ = writer.write(  # type: ignore[misc]
            shape=(planes, image.size("Y"), image.size("X"), *([3] if colour else [])),
            dtype=stored,
            photometric="rgb" if colour else "minisblack",
            description=ome_xml.describe(image, stored, annotations),
            metadata=None,
            returnoffset=True,
            **tags,
        )
    # Plain writes, because a memory map answers a full disk by killing the process.
    with path.open("rb+") as file:

        def fill(region: Region, values: np.ndarray) -> None:
            cut = [axis for axis, length in enumerate(extent(region)) if length < shape[axis]]
            outer = max(cut, default=0)  # from this axis on, the region's bytes are in one run
            corner = np.array([part.start for part in region])
            strides = np.cumprod((stored.itemsize, *shape[:0:-1]), dtype=np.int64)[::-1]
            start = offset + int(corner @ strides)
            for index in np.ndindex(values.shape[:outer]):
                file.seek(start + int(np.dot(index, strides[:outer])))
                file.write(values[index].tobytes())

        yield fill
