"""Examples from a user's folders: clean images, clean and noisy pairs, or noisy images alone."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage

from photonwise.errors import InputError
from photonwise.physics.blur import Blur, Grid, Operator
from photonwise.physics.measurement import Measurement, typical_level
from photonwise.training.conditions import Condition
from photonwise.training.examples import (
    Example,
    crops,
    degraded,
    generator_from,
    on_device,
    seen_level,
    self_supervised,
)
from photonwise.training.folders import Folder

VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Source:
    """Draws crops of `channels` channels, to be restored on `grid`."""

    clean: Folder | None
    noisy: Folder | None
    pairs: dict[Path, Path]  # the clean file of each noisy one, when there are both
    condition: Condition
    grid: Grid
    channels: int
    device: torch.device
    operator: Operator | None = None
    _seen_levels: dict[tuple[Path, int, int], list[float]] = field(default_factory=dict)

    def files(self) -> tuple[list[Path], list[Path]]:
        """The files to train on and those to validate on. A single file serves for both."""
        folder = self.noisy or self.clean
        assert folder
        files = list(self.pairs) or folder.files
        held = int(np.clip(round(VALIDATION_SHARE * len(files)), 1, 16))
        validation = [files[int((n + 0.5) * len(files) / held)] for n in range(held)]
        return [file for file in files if file not in validation] or files, validation

    def draw(self, rng: Generator, count: int, file: Path) -> Example:
        """`count` crops of one frame of `file`."""
        folder = self.noisy or self.clean
        assert folder
        frames = folder.pixels(file)
        first = rng.integers(frames.shape[1] - self.channels + 1)
        part = int(rng.integers(len(frames))), slice(first, first + self.channels)
        generator = generator_from(rng, self.device)
        if self.noisy is None:
            scene = frames[part].clip(min=0) / np.float32(max(frames.max(), 1e-30))
            scenes = on_device(crops(rng, scene, self.grid.shape, count), self.device)
            if (key := (file, part[0], int(first))) not in self._seen_levels:
                self._seen_levels[key] = [seen_level(x, self.condition.kernel) for x in scene]
            levels = np.array(self._seen_levels[key])
            return degraded(scenes, levels, self.condition, self.grid, generator, self.operator)

        kernel, noise = self.condition.kernel, self.condition.noise.with_headroom()
        counts = noise.to_photons(frames[part])
        size = [window.stop - window.start for window in self.grid.field]
        if self.clean is None:
            windows = on_device(crops(rng, counts, size, count), self.device)
            return self_supervised(windows, _levels(counts), kernel, noise, self.grid, generator)
        truth = _in_units_of(counts, self.clean.pixels(self.pairs[file])[part])
        both = on_device(crops(rng, np.concatenate([counts, truth]), size, count), self.device)
        windows, target = both.chunk(2, 1)
        blur = Blur.of([kernel], self.grid.shape, self.device)
        return Example(
            Measurement.of(windows, None, blur, [noise], _levels(counts), self.grid), target
        )


def paired(clean: Folder, noisy: Folder) -> dict[Path, Path]:
    """Each noisy file's clean one: same name, any format. The rest are added to `skipped`."""
    by_name = {file.relative_to(clean.path).with_suffix(""): file for file in clean.files}
    pairs = {}
    for file in noisy.files:
        name = file.relative_to(noisy.path)
        partner = by_name.get(name.with_suffix(""))
        if partner is None:
            noisy.skipped.append(f"Skipped {name}: no clean image has its name.")
        elif clean.pixels(partner).shape != noisy.pixels(file).shape:
            noisy.skipped.append(f"Skipped {name}: its clean image has another shape.")
        else:
            pairs[file] = partner
    if not pairs:
        raise InputError(
            f"No image in {noisy.path} has a clean one of the same name and shape in {clean.path}; "
            "name the two files of each pair alike."
        )
    return pairs


def _levels(channels: np.ndarray) -> np.ndarray:
    rows = slice(None, None, 1 + channels.shape[-2] // 64)  # plenty, and quick
    return np.array([typical_level(channel[..., rows, :]) for channel in channels])


def _in_units_of(counts: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """`clean` scaled and shifted to match `counts`, since its exposure and bit depth may differ."""
    matched = []
    for noisy, truth in zip(counts, clean.astype(np.float32), strict=True):
        # Both are smoothed widely, so that neither the blur nor the noise biases the line.
        x, y = (ndimage.uniform_filter(image, 15).ravel()[::7] for image in (truth, noisy))
        slope = np.mean((x - x.mean()) * (y - y.mean())) / max(x.var(), 1e-30)
        matched.append(slope * (truth - x.mean()) + y.mean())
    return np.stack(matched)
