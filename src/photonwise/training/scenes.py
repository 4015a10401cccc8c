"""Generated scenes in 2-D and 3-D: overlapping shapes, cells, membranes, filaments and spots."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage
from scipy.spatial import KDTree

Shape = tuple[int, ...]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def texture(rng: Generator, shape: Shape, slope: float | None = None) -> np.ndarray:
    """A random field of unit variance whose spectrum falls as a power, in a random direction."""
    axes = [*map(fft.fftfreq, shape[:-1]), fft.rfftfreq(shape[-1])]
    frequencies = np.stack(np.meshgrid(*axes, indexing="ij"), -1).astype(np.float32)
    radius = np.linalg.norm(frequencies @ _distortion(rng, len(shape), 0.5), axis=-1)
    slope = rng.uniform(1.0, 2.2) if slope is None else slope
    falloff = (radius + log_uniform(rng, 0.008, 0.1)) ** -(slope + (len(shape) - 2) / 2)
    field = fft.irfftn(fft.rfftn(rng.standard_normal(shape, np.float32)) * falloff, shape)
    return (field - field.mean()) / field.std()


def leaves(rng: Generator, shape: Shape) -> np.ndarray:
    """Shaded, textured shapes of all sizes that hide each other, as things in photographs do."""
    scene = np.full(shape, rng.random(), np.float32)
    textures = [texture(rng, shape) for _ in range(2)]
    roughness, boxes = log_uniform(rng, 0.03, 0.4), rng.random()
    shared = _distortion(rng, len(shape), 0.6)
    count = int(log_uniform(rng, 12, 260))
    for radius in np.sort(2.0 / rng.uniform(0.025, 1, count) ** rng.uniform(0.8, 1.1))[::-1]:
        boxy = rng.random() < boxes
        frame = shared if boxy and rng.random() < 0.6 else _distortion(rng, len(shape), 0.7)
        window, depth = _inside(rng, shape, radius, frame, boxy)
        grain = textures[rng.integers(2)][window] * (roughness * rng.exponential())
        fill = rng.random() ** 1.5 * np.exp(grain + rng.normal(0, 0.3) * depth.clip(0) / radius)
        scene[window] += (depth + 0.5).clip(0, 1) * (fill - scene[window])
    return scene


def bodies(rng: Generator, shape: Shape) -> np.ndarray:
    """Nuclei, organs and shells on a dark ground, with uneven outlines and insides."""
    scene = np.zeros(shape, np.float32)
    size = log_uniform(rng, 4, 50 if len(shape) == 2 else 24)
    wobble = texture(rng, shape, 3.0) * size * rng.uniform(0, 0.15)
    inner = np.exp(texture(rng, shape) * log_uniform(rng, 0.04, 0.6))
    rim, wall = rng.choice([0, 0, 0.5, 2, 10]) * rng.random(), log_uniform(rng, 0.6, 3)
    for _ in range(
        int(np.clip(rng.uniform(0.1, 0.8) * np.prod(np.divide(shape, 2 * size)), 2, 90))
    ):
        frame = _distortion(rng, len(shape), 0.25)
        window, depth = _inside(rng, shape, size * rng.uniform(0.6, 1.3), frame, False)
        depth = depth - np.abs(wobble[window])
        fill = rng.uniform(0.3, 1) * inner[window] * (1 + rim * np.exp(-depth.clip(0) / wall))
        scene[window] += (depth + 0.5).clip(0, 1) * (fill - scene[window])
    return scene


def organelles(rng: Generator, shape: Shape) -> np.ndarray:
    """A few large bodies or hollow walls, made of grains, as chromatin and coats are."""
    scene = np.zeros(shape, np.float32)
    size = log_uniform(rng, 7, 36)
    wobble = texture(rng, shape, rng.uniform(2, 3.5)) * size * rng.uniform(0, 0.1)
    grain = ndimage.gaussian_filter(texture(rng, shape, rng.uniform(0, 1)), rng.uniform(0.4, 1.3))
    grain = np.exp(grain / grain.std() * rng.uniform(0.2, 1.1))
    wall, filling = log_uniform(rng, 0.5, 2.2), rng.choice([0.03, 0.15, 0.6, 1.5]) * rng.random()
    for _ in range(
        int(np.clip(rng.uniform(0.3, 1.5) * np.prod(np.divide(shape, 2 * size)), 2, 40))
    ):
        frame = _distortion(rng, len(shape), 0.4)
        window, depth = _inside(rng, shape, size * rng.uniform(0.7, 1.3), frame, False)
        depth = depth - np.abs(wobble[window]) - 2 * wall
        body = np.exp(-((depth / wall) ** 2)) + filling * (depth / wall + 0.5).clip(0, 1)
        scene[window] = np.maximum(scene[window], body * rng.uniform(0.4, 1))
    return scene * grain


def tissue(rng: Generator, shape: Shape) -> np.ndarray:
    """Regions with winding borders, each of its own brightness."""
    field = texture(rng, shape, rng.uniform(2.2, 3.5))
    scene = np.full(shape, rng.random() ** 2, np.float32)
    steepness = np.linalg.norm(np.gradient(field), axis=0) + 1e-4
    for level in np.sort(rng.normal(0, 0.9, rng.integers(2, 7))):
        scene += ((field - level) / steepness + 0.5).clip(0, 1) * (rng.random() - scene)
    return scene * np.exp(texture(rng, shape) * log_uniform(rng, 0.02, 0.3))


def membranes(rng: Generator, shape: Shape) -> np.ndarray:
    """The walls between packed cells."""
    size = log_uniform(rng, 9, 45)
    centres = rng.random((max(4, int(np.prod(np.divide(shape, size)))), len(shape))) * shape
    bend = [texture(rng, shape, 3.0) * rng.uniform(0, size / 10) for _ in shape]
    distances, cells = KDTree(centres).query(np.moveaxis(np.indices(shape) + bend, 0, -1), k=2)
    walls = np.exp(-((np.diff(distances)[..., 0] / log_uniform(rng, 1.2, 5)) ** 2))
    insides = rng.random(len(centres))[cells[..., 0]] * rng.uniform(0, 0.5)
    return (walls + insides) * np.exp(texture(rng, shape) * rng.uniform(0.1, 0.6))


def filaments(rng: Generator, shape: Shape) -> np.ndarray:
    """Fibres and rods: straight or curled, aligned or not, long or short."""
    length = int(log_uniform(rng, 8, 200))
    density = log_uniform(rng, 0.01 if len(shape) == 2 else 0.003, 0.5)
    count = int(np.clip(density * np.prod(shape) ** 0.92 / length, 2, 600))
    heading = rng.normal(size=len(shape)) * rng.choice([0, 3]) + rng.normal(
        size=(count, 1, len(shape))
    )
    heading /= np.linalg.norm(heading, axis=-1, keepdims=True)
    turns = rng.normal(0, log_uniform(rng, 0.002, 0.15), (count, 2 * length, len(shape)))
    steps = heading + turns.cumsum(1)
    paths = (0.5 * steps / np.linalg.norm(steps, axis=-1, keepdims=True)).cumsum(1)
    paths += rng.random((count, 1, len(shape))) * shape - paths[:, length, None]
    brightness = np.repeat(rng.lognormal(0, rng.uniform(0.1, 0.8), count), 2 * length)
    scene = _dots(shape, paths.reshape(-1, len(shape)), brightness, log_uniform(rng, 0.3, 1.8))
    return scene * np.exp(texture(rng, shape) * rng.uniform(0, 0.5))


def spots(rng: Generator, shape: Shape) -> np.ndarray:
    """Points and small blobs, from isolated to crowded."""
    count = 2 + int(log_uniform(rng, 2e-4, 3e-2) * np.prod(shape) ** 0.92)
    places = rng.random((count, len(shape))) * shape
    brightness = rng.lognormal(0, rng.uniform(0.2, 1.2), count)
    places = places.round() if rng.random() < 0.15 else places
    return _dots(shape, places, brightness, log_uniform(rng, 0.15, 2.2))


def stripes(rng: Generator, shape: Shape) -> np.ndarray:
    """Gently bending bands, as in muscle, fabric and test targets."""
    direction = rng.normal(size=len(shape))
    distance = np.tensordot(direction / np.linalg.norm(direction), np.indices(shape), 1)
    period = log_uniform(rng, 3.5, 30)
    wave = np.sin(2 * np.pi * (distance + texture(rng, shape, 4.0) * rng.uniform(0, 5)) / period)
    return 1 + np.tanh(wave * log_uniform(rng, 0.5, 3)) * rng.uniform(0.4, 1)


def clouds(rng: Generator, shape: Shape) -> np.ndarray:
    """Diffuse light, from almost even to clumped."""
    return np.exp(texture(rng, shape) * log_uniform(rng, 0.05, 1.0))


KINDS: dict[Callable[[Generator, Shape], np.ndarray], tuple[float, float]] = {
    # How often each is the main subject, in 2-D and in 3-D.
    leaves: (0.19, 0.05),
    bodies: (0.15, 0.22),
    organelles: (0.02, 0.22),
    tissue: (0.14, 0.05),
    membranes: (0.07, 0.08),
    filaments: (0.15, 0.22),
    spots: (0.21, 0.10),
    stripes: (0.05, 0.04),
    clouds: (0.02, 0.02),
}


def generate(rng: Generator, shape: Shape) -> np.ndarray:
    """A scene of one or two kinds of structure, with its bright end near 1."""
    shares = [share[len(shape) - 2] for share in KINDS.values()]
    kind = list(KINDS)[rng.choice(len(KINDS), p=shares)]
    scene = normalised(kind(rng, shape))
    if kind in (spots, filaments) and rng.random() < 0.5:  # beads, single molecules, bare fibres
        return scene
    if rng.random() < 0.4:
        detail = normalised((filaments, spots)[rng.integers(2)](rng, shape))
        within = scene if rng.random() < 0.6 else 1
        scene = scene * rng.uniform(0.2, 1) + detail * within * rng.uniform(0.3, 1.5)
    if rng.random() < 0.3:  # the specimen ends, and its out-of-focus light goes on
        scene = scene * (texture(rng, shape, 3.5) * log_uniform(rng, 0.7, 8) + 1).clip(0, 1)
    if rng.random() < 0.6 / len(shape):
        scene = scene + ndimage.gaussian_filter(scene, log_uniform(rng, 2, 8)) * rng.uniform(0.3, 3)
    if rng.random() < 0.7:  # little in nature is even, and a network should not expect it to be
        grain = texture(rng, shape, rng.uniform(0.6, 1.6))
        scene = scene * np.exp(grain * log_uniform(rng, 0.03, 0.3))
    flat = len(shape) == 2  # voxels are coarser than pixels, so more of a volume's detail is lost
    if rng.random() < (0.7 if flat else 0.35):
        scene = ndimage.gaussian_filter(scene, log_uniform(rng, 0.4, 1.4 if flat else 0.9))
    return normalised(scene)


def normalised(scene: np.ndarray) -> np.ndarray:
    """`scene` with its bright end near 1."""
    bright = max(np.quantile(scene, 0.999), scene.max() / 20, 1e-12)
    return (scene.clip(0) / bright).astype(np.float32)


def _distortion(rng: Generator, dimensions: int, stretch: float) -> np.ndarray:
    """A random rotation, then a random scale along each axis."""
    rotation = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
    return (rotation * np.exp(np.abs(rng.normal(0, stretch, dimensions)))).astype(np.float32)


def _inside(
    rng: Generator, shape: Shape, radius: float, frame: np.ndarray, boxy: bool
) -> tuple[tuple[slice, ...], np.ndarray]:
    """The window of a randomly placed ellipsoid or box, and each pixel's depth inside it."""
    centre, extent = rng.random(len(shape)) * shape, radius * (1.8 if boxy else 1) + 1
    window = tuple(
        slice(max(0, int(at - extent)), min(side, int(at + extent) + 2))
        for at, side in zip(centre, shape, strict=True)
    )
    offsets = (np.moveaxis(np.mgrid[window], 0, -1) - centre).astype(np.float32) @ frame
    distance = np.abs(offsets).max(-1) if boxy else np.linalg.norm(offsets, axis=-1)
    return window, (radius - distance) / np.linalg.norm(frame, axis=0).mean()


def _dots(shape: Shape, places: np.ndarray, brightness: np.ndarray, sigma: float) -> np.ndarray:
    """Points shared between the pixels around them, then widened."""
    scene = np.zeros(np.prod(shape))
    for corner in np.ndindex((2,) * len(shape)):
        pixels = np.floor(places).astype(int) + corner
        shares = np.prod(1 - np.abs(places - pixels), axis=1)
        index = np.ravel_multi_index(tuple(pixels.T), shape, mode="wrap")
        scene += np.bincount(index, brightness * shares, len(scene))
    return ndimage.gaussian_filter(scene.reshape(shape).astype(np.float32), sigma)
