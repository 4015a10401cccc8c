"""Open an image file."""

import os
from pathlib import Path

import imagecodecs
import tifffile

from photonwise.errors import InputError
from photonwise.image import Image

SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg")


def read(path: str | os.PathLike[str]) -> Image:
    """Open a TIFF, PNG or JPEG file."""
    path = Path(path)
    try:
        if path.suffix.lower() in (".tif", ".tiff"):
            with tifffile.TiffFile(path) as file:
                axes = file.series[0].axes.replace("S", "C").replace("I", "Q")
                return Image(file.asarray(), axes)
        data = imagecodecs.imread(path)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or not an image ({error}).") from error
    if data.ndim == 3 and data.shape[2] in (2, 4):
        data = data[..., :3] if data.shape[2] == 4 else data[..., 0]
    return Image(data, "YXC"[: data.ndim])
