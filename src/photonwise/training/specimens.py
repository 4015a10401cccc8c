"""What the shipped models are shown: generated scenes and parts of real images."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from photonwise.training import scenes
from photonwise.training.examples import crops
from photonwise.training.folders import Folder

SCENE = {2: (144, 144), 3: (44, 88, 88)}
POOL = {2: 2400, 3: 1200}  # generated scenes; the first tenth are kept for validation
REAL_SHARE = 0.6


@lru_cache(maxsize=max(POOL.values()))
def _generated(index: int, dimensions: int) -> np.ndarray:
    return scenes.generate(np.random.default_rng([index, dimensions]), SCENE[dimensions])


def _photographed(rng: Generator, folder: Folder, validation: bool) -> np.ndarray:
    """Part of a real image, binned so that its own noise and blur matter less."""
    files = folder.files[::10] if validation else [f for i, f in enumerate(folder.files) if i % 10]
    frames = folder.pixels((files or folder.files)[rng.integers(len(files or folder.files))])
    frame = frames[rng.integers(len(frames))]
    binning = int(rng.choice([1, 1, 2, 2, 3]))
    parts = crops(rng, frame, [binning * side for side in SCENE[2]], 3)
    part = max(parts, key=lambda part: part[:, ::4, ::4].std())  # the least empty one
    grey = np.tensordot(rng.dirichlet(np.ones(len(frame))).astype(np.float32), part, 1)
    grey = grey.reshape(SCENE[2][0], binning, -1, binning).sum((1, 3))
    grey = grey - grey.min() * rng.choice([rng.random(), 1])
    return (grey / max(np.quantile(grey, 0.999), 1e-9)) ** np.float32(rng.uniform(0.8, 1.5))


def random_specimen(
    rng: Generator, dimensions: int, folders: list[Folder], validation: bool
) -> np.ndarray:
    """A scene on its background. Those for `validation` come from scenes and files of their own."""
    if folders and dimensions == 2 and rng.random() < REAL_SHARE:
        sizes = np.array([len(folder.files) for folder in folders])
        scene = _photographed(
            rng, folders[rng.choice(len(sizes), p=sizes / sizes.sum())], validation
        )
    else:
        held = POOL[dimensions] // 10
        index = rng.integers(held) if validation else rng.integers(held, POOL[dimensions])
        scene = _generated(int(index), dimensions) ** np.float32(rng.uniform(0.8, 1.25))
    scene = np.flip(scene, tuple(np.flatnonzero(rng.random(dimensions) < 0.5)))
    scene = scene.swapaxes(-1, -2) if rng.random() < 0.5 else scene
    if dimensions == 3:
        scene = _mounted(rng, scene)
    background = (
        scenes.log_uniform(rng, 0.001, 0.5 if dimensions == 2 else 0.2)
        if rng.random() < 0.6
        else 0.0
    )
    flat = rng.random() < 0.015  # so that nothing is invented where there is nothing
    return np.ones_like(scene) if flat else (scene + background) / (1 + background)


def _mounted(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """`scene` as in a stack: perhaps drawn out along Z, often ending within the planes recorded."""
    if rng.random() < 0.25:
        scene = ndimage.gaussian_filter1d(scene, rng.uniform(0.5, 1.5), 0)
    if rng.random() < 0.55:
        height = np.abs(np.arange(len(scene)) - rng.normal(len(scene) / 2, 2))
        inside = (rng.uniform(4, 14) - height) / scenes.log_uniform(rng, 1, 6) + 0.5
        scene = scene * inside.clip(0, 1).astype(np.float32)[:, None, None]
    if rng.random() < 0.3:  # a lone, filled body, whose thickness its haze hardly shows
        axes = rng.uniform((3, 12, 12), (12, 30, 30))
        centre = rng.normal(np.divide(scene.shape, 2), (2, 5, 5))
        offsets = np.ix_(
            *((np.arange(n) - c) / a for n, c, a in zip(scene.shape, centre, axes, strict=True))
        )
        power = rng.uniform(2, 4)
        radius = (abs(offsets[0]) ** power + np.hypot(*offsets[1:]) ** power) ** (1 / power)
        body = ndimage.gaussian_filter((radius < 1).astype(np.float32), rng.uniform(0.4, 1.5))
        scene = (scene + np.float32(rng.uniform(0, 0.6))) * body
    return scenes.normalised(scene + 1e-9)
