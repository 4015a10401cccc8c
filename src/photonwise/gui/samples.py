"""The entries of File > Open Sample. Degraded ones are simulated as they are opened."""

from dataclasses import replace
from functools import partial
from importlib.resources import files

from skimage import data as skimage_data

from photonwise.gui.reader import LayerData, layers_of
from photonwise.image import Image, as_image
from photonwise.io import read
from photonwise.physics.noise import Noise
from photonwise.physics.psf import PSF, Airy, Gaussian, Motion, Optics

SCENES = {
    "filaments": "filaments.png",
    "cells": "cells.png",
    "chart": "chart.png",
    "nucleus": "nucleus.tif",
}


def scene(name: str) -> Image:
    """One of our own scenes, or one of scikit-image's."""
    if name in SCENES:
        return read(str(files("photonwise_assets") / "sample_data" / SCENES[name]))
    return as_image(getattr(skimage_data, name)())


def clean(name: str) -> list[LayerData]:
    return layers_of(scene(name), name)


def degraded(name: str, psf: PSF, peak: float, noise: Noise) -> list[LayerData]:
    """The hidden truth, and above it an exposure that carries all that Restore needs."""
    from photonwise.pipeline.simulate import simulate  # clean samples open without torch

    image = scene(name)
    shot = simulate(image, psf, peak=peak, noise=noise)
    truth = f"{name} truth"
    carried = {"psf": shot.psf, "noise": shot.noise, "reference": truth}
    ((data, options, kind),) = layers_of(replace(image, data=shot.truth), truth)
    exposure = layers_of(replace(image, data=shot.image), f"{name} degraded", carried)
    return [(data, options | {"visible": False}, kind), *exposure]


filaments = partial(clean, "filaments")
cells = partial(clean, "cells")
chart = partial(clean, "chart")
nucleus = partial(clean, "nucleus")
camera = partial(clean, "camera")
cell = partial(clean, "cell")

filaments_degraded = partial(
    degraded, "filaments", Airy(4), 120, Noise(gain=2, offset=100, read_noise=1.2)
)
cells_degraded = partial(degraded, "cells", Gaussian(1.5), 30, Noise())
chart_degraded = partial(degraded, "chart", Motion(9, 30), 250, Noise(r=50))
nucleus_degraded = partial(
    degraded, "nucleus", Optics(modality="confocal", na=1.2, emission=520), 150, Noise()
)

default_sample = filaments_degraded  # what the bare command opens
