"""A folder of images to train on, read as needed so that memory does not grow with it."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from photonwise.errors import InputError, explain
from photonwise.image import Layout, as_image
from photonwise.io import read
from photonwise.io.folders import image_files
from photonwise.pipeline.sampling import sample_of

CACHE_BYTES = 256 * 2**20
SMALLEST_SIDE = 16


@dataclass
class Folder:
    """The usable images of a folder, each as (frames, channels, *space)."""

    path: Path
    dimensions: int
    files: list[Path] = field(default_factory=list)
    channels: set[int] = field(default_factory=set)  # the channel counts that occur
    skipped: list[str] = field(default_factory=list)
    _cache: OrderedDict[Path, np.ndarray] = field(default_factory=OrderedDict)

    def scanning(self) -> Iterator[tuple[int, int]]:
        """Try each file once, yielding how many of how many are done."""
        if not self.path.is_dir():
            raise InputError(f"{self.path} is not a folder; choose a folder of images.")
        candidates = image_files(self.path)
        for done, file in enumerate(candidates):
            yield done, len(candidates)
            try:
                self.channels.add(self.pixels(file).shape[1])
                self.files.append(file)
            except (InputError, OSError) as error:
                self.skipped.append(f"Skipped {file.relative_to(self.path)}: {explain(error)}")
        if not self.files:
            why = f" ({self.skipped[0]})" if self.skipped else ""
            raise InputError(f"{self.path} holds no usable image{why}; choose another folder.")

    def pixels(self, file: Path) -> np.ndarray:
        """The file's pixels; of a very large one, pieces spread over it."""
        if file not in self._cache:
            self._cache[file] = self._read(file)
            while (
                len(self._cache) > 1 and sum(x.nbytes for x in self._cache.values()) > CACHE_BYTES
            ):
                self._cache.popitem(last=False)
        self._cache.move_to_end(file)
        return self._cache[file]

    def _read(self, file: Path) -> np.ndarray:
        image = as_image(read(file), psf_dimensions=self.dimensions)
        if self.dimensions == 3 and "Z" not in image.axes:
            raise InputError("It is not a stack, as a 3-D PSF needs.")
        if min(image.size("Y"), image.size("X")) < SMALLEST_SIDE:
            raise InputError(f"It is under {SMALLEST_SIDE} pixels wide or high.")
        pixels = sample_of(image.data, Layout(image.axes, "ZYX"[-self.dimensions :]))
        if not np.isfinite(pixels).all():
            raise InputError("It holds NaN or infinite values.")
        if pixels.min() == pixels.max():
            raise InputError("It is blank.")
        return pixels.astype(image.data.dtype.newbyteorder("="))
