"""Draw the sample scenes: `python sample_data/generate.py [FOLDER]`."""

import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import tifffile
from scipy import ndimage

VOXEL = (0.16, 0.06, 0.06)  # of the 3-D scene, in micrometres


def grid(*shape):
    return np.moveaxis(np.indices(shape, dtype=float), 0, -1)


def texture(rng, shape, scale):
    """Smooth noise of unit variance, with features about `scale` pixels wide."""
    noise = ndimage.gaussian_filter(rng.normal(size=shape), scale, mode="wrap")
    return noise / noise.std()


def path(rng, start, heading, length, wiggle):
    """Points a quarter of a pixel apart along a curve that bends at random."""
    steps = int(4 * length)
    turns = ndimage.gaussian_filter1d(rng.normal(size=(steps, len(start))), 30, axis=0)
    directions = heading / np.linalg.norm(heading) + wiggle * turns.cumsum(0)
    return start + (directions / np.linalg.norm(directions, axis=1)[:, None]).cumsum(0) / 4


def draw(shape, strokes, width):
    """Each (points, brightness) of `strokes` with a round pen, anti-aliased."""
    points = np.concatenate([points for points, _ in strokes])
    ink = np.concatenate([np.full(len(points), level) for points, level in strokes])
    fine, _ = np.histogramdd(
        points, [3 * n for n in shape], [(-0.5, n - 0.5) for n in shape], weights=ink
    )
    return ndimage.gaussian_filter(fine, 3 * width)[(slice(1, None, 3),) * len(shape)]


def unit(scene, quantile=0.999):
    return scene / np.quantile(scene[scene > 0], quantile)


def ramp(distance):
    """1 inside an outline and 0 outside, with an edge one pixel wide."""
    return np.clip(0.5 - distance, 0, 1)


def filaments(rng, size=384):
    """Microtubules that spread from a centrosome, past a nucleus, among vesicles."""
    shape, centre = (size, size), np.array([0.52, 0.44]) * size
    tubes = []
    for angle in np.linspace(0, 2 * np.pi, 84) + rng.normal(0, 0.05, 84):
        heading = np.array([np.sin(angle), np.cos(angle)])
        start = centre + heading * rng.uniform(4, 60) + rng.normal(0, 5, 2)
        tubes.append((path(rng, start, heading, rng.uniform(90, 230), 0.02), rng.uniform(0.5, 1)))
    vesicles = [(rng.normal(centre, 85, (1, 2)), rng.uniform(0.4, 1)) for _ in range(90)]
    body = np.linalg.norm(grid(*shape) - centre, axis=-1) - 200 + 14 * texture(rng, shape, 30)
    nucleus = np.linalg.norm((grid(*shape) - centre - (-34, 62)) / (0.8, 1), axis=-1) - 56
    cytoplasm = ramp(body / 8) * (0.07 - 0.04 * ramp(nucleus / 3))
    lines = unit(draw(shape, tubes, 0.65)) * (1 - 0.55 * ramp(nucleus / 3)) * ramp(body / 20)
    return 0.02 + cytoplasm + 0.9 * lines + 0.8 * unit(draw(shape, vesicles, 1.3), 1)


def cells(rng, size=320):
    """An epithelium in three stains: mitochondria, membranes and nuclei."""
    shape = (size, size)
    seeds = grid(5, 5).reshape(-1, 2) * size / 4 + rng.normal(0, 11, (25, 2))
    seeds[:, 1] += np.repeat(np.arange(5) % 2, 5) * size / 8 - size / 16
    warped = grid(*shape) + 2.5 * np.stack([texture(rng, shape, 12) for _ in "yx"], -1)
    nearest, second = np.sort(np.linalg.norm(warped - seeds[:, None, None], axis=-1), 0)[:2]
    walls = np.exp(-(((second - nearest) / 2.4) ** 2)) * (0.75 + 0.1 * texture(rng, shape, 6))
    nuclei = ramp(nearest - 17)
    rods = []
    for seed in np.repeat(seeds, 22, axis=0):
        outward = rng.normal(size=2)
        start = seed + outward / np.linalg.norm(outward) * rng.uniform(21, 34)
        heading = outward[::-1] * (1, -1) + rng.normal(0, 0.4, 2)
        rods.append((path(rng, start, heading, rng.uniform(3, 14), 0.1), rng.uniform(0.5, 1)))
    red = unit(draw(shape, rods, 0.9), 0.995) * (1 - nuclei)
    blue = nuclei * (0.72 + 0.13 * texture(rng, shape, 1.6))
    return 0.03 + np.stack([red, walls + 0.35 * red + 0.35 * blue, blue + 0.25 * walls], -1)


def chart(size=256, fine=4):
    """A Siemens star, bars that narrow, pairs of dots that close in, and steps of grey."""
    y, x = (np.indices((size * fine,) * 2) + 0.5) / fine
    radius, angle = np.hypot(y - 92, x - 92), np.arctan2(y - 92, x - 92)
    scene = np.where((radius < 82) & (np.sin(24 * angle) > 0), 0.9, 0.06)
    scene[(abs(x - 216) < 28) & (y > 10) & (y < 174) & (np.sin(((y + 30) / 20) ** 2) > 0)] = 0.9
    for step in range(8):
        middle = 23 + 30 * step
        scene[np.hypot(y - 194, abs(x - middle) - (7 - 0.7 * step)) < 1.6] = 1
        scene[(abs(y - 230) < 16) & (abs(x - middle) <= 15)] = 0.1 + 0.8 * (step / 7) ** 2
    return scene.reshape(size, fine, size, fine).mean((1, 3))


def nucleus(rng, shape=(32, 128, 128)):
    """A nuclear envelope with foci inside it and filaments around it, in 3-D."""
    aspect = np.array(VOXEL) / VOXEL[-1]
    centre = (np.array(shape) - 1) / 2
    radius = np.linalg.norm((grid(*shape) - centre) * aspect / (0.75, 0.9, 1.1), axis=-1)
    envelope = np.exp(-(((radius - 36 + texture(rng, shape, 12 / aspect)) / 1.5) ** 2))
    foci = [
        (centre + rng.uniform(-19, 19, (1, 3)) / aspect, rng.uniform(0.6, 1)) for _ in range(40)
    ]
    tubes = []
    for _ in range(46):
        start, heading = rng.uniform(0, shape * aspect), rng.normal(size=3) * (0.15, 1, 1)
        tubes.append((path(rng, start - 30 * heading, heading, 130, 0.02) / aspect, 1))
    outside = unit(draw(shape, tubes, 0.7)) * ramp((39 - radius) / 3)
    return 0.02 + 0.3 * envelope + 0.8 * outside + unit(draw(shape, foci, 1.0), 1)


def eight_bit(scene):
    return np.round(255 * scene.clip(0, 1)).astype(np.uint8)


def main(folder):
    rng = np.random.default_rng
    flat = {"filaments": filaments(rng(1)), "cells": cells(rng(2)), "chart": chart()}
    for name, scene in flat.items():
        iio.imwrite(folder / f"{name}.png", eight_bit(scene), optimize=True)
    tifffile.imwrite(
        folder / "nucleus.tif",
        eight_bit(nucleus(rng(3))),
        imagej=True,
        compression="zlib",
        resolution=(1 / VOXEL[2], 1 / VOXEL[1]),
        metadata={"axes": "ZYX", "spacing": VOXEL[0], "unit": "um"},
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
