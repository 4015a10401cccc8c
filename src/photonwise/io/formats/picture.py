"""PNG and JPEG."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image

from photonwise.errors import InputError
from photonwise.image import Image
from photonwise.io.formats import Region, Scene, Stored


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    try:
        picture = resources.enter_context(PIL.Image.open(path, formats=["PNG", "JPEG"]))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"{path} is too large for its format: {error}") from error
    if picture.format == "PNG" and getattr(picture, "is_animated", False):
        raise InputError(f"{path} is an animation; save its frames as a TIFF stack.")

    def describe() -> Stored:
        if picture.format == "PNG":  # Pillow would keep 8 bits of a 16-bit colour
            data = imagecodecs.png_decode(path.read_bytes())
        else:
            data = np.array(picture.convert("RGB") if picture.mode == "CMYK" else picture)
        alpha = data.ndim == 3 and data.shape[-1] in (2, 4)
        axes = "YXS"[: data.ndim]
        return Stored(axes, data.shape, data.dtype, data.shape, data.__getitem__, alpha=alpha)

    return [Scene(path.stem, describe)]


@contextmanager
def create(
    path: Path, image: Image, dtype: str | None, annotations: Mapping[str, str]
) -> Iterator[Callable[[Region, np.ndarray], None]]:
    """Yield a function that fills a region of a PNG. It has no place for `annotations`."""
    if image.axes not in ("YX", "YXC") or dtype not in (None, "uint8", "uint16"):
        raise InputError(
            f"A PNG holds one grey or colour plane of uint8 or uint16, so {path.name} cannot "
            "hold this image; write .ome.tif."
        )
    pixels = np.zeros(image.data.shape, dtype or np.float32)
    yield pixels.__setitem__
    if dtype is None:
        rounded = np.rint(pixels)
        low, high = rounded.min(), rounded.max()
        if not 0 <= low <= high <= 65535 or (high <= 1 and (rounded != pixels).any()):
            raise InputError(
                f"A PNG holds whole numbers from 0 to 65,535, but the values run from "
                f"{pixels.min():.3g} to {pixels.max():.3g}; write .ome.tif."
            )
        pixels = rounded.astype(np.uint8 if high <= 255 else np.uint16)
    path.write_bytes(imagecodecs.png_encode(pixels))
