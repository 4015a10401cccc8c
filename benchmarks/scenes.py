"""Clean images from folders, and the conditions that the quality benchmarks degrade them under."""

from pathlib import Path

import numpy as np

import photonwise as pw
from photonwise.image import Layout, as_image
from photonwise.io.folders import image_files

CAMERA = pw.Noise(gain=2.2, offset=100, read_noise=1.5)
PLANAR = {
    "dim": (pw.psf.Gaussian(1.5), 10, pw.Noise()),
    "camera": (pw.psf.Gaussian(1.2), 40, CAMERA),
    "overdispersed": (pw.psf.Gaussian(1.5), 50, pw.Noise(r=5)),
    "bright": (pw.psf.Airy(), 300, pw.Noise()),
}
VOLUME = {
    "stack, dim": (pw.psf.Gaussian((1.5, 1.3, 1.3)), 15, pw.Noise()),
    "stack, bright": (pw.psf.Gaussian((2.5, 1.3, 1.3)), 200, CAMERA),
}


def clean_images(paths: list[Path], side: int, most: int):
    """Grey centre crops of up to `most` files of each folder, with their brightest 0.1% clipped."""
    for path in paths:
        files = image_files(path) if path.is_dir() else [path]
        for file in files[:: -(-len(files) // most)]:
            image = as_image(pw.read(file), psf_dimensions=3 if _is_stack(file) else 2)
            space = "ZYX" if "Z" in image.axes else "YX"
            grey = np.asarray(Layout(image.axes, space).gather(image.data)[0]).mean(0)
            grey = grey[tuple(slice(max(0, (n - side) // 2), (n + side) // 2) for n in grey.shape)]
            yield grey.clip(max=np.quantile(grey, 0.999))


def shots(images):
    """Each image under each condition for its dimensions, as (condition's name, shot)."""
    for seed, image in enumerate(images):
        for name, (psf, peak, noise) in (PLANAR if image.ndim == 2 else VOLUME).items():
            yield name, pw.simulate(image, psf, peak=peak, noise=noise, seed=seed)


def psnr(image, shot):
    return 10 * np.log10(np.ptp(shot.truth) ** 2 / np.mean((image - shot.truth) ** 2))


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(x if isinstance(x, str) else f"{x:.2f}" for x in row) + " |")


def _is_stack(file):
    return sum(n > 4 for n in pw.read(file).data.shape) > 2
