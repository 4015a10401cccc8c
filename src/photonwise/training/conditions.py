"""Imaging conditions drawn at random, across the range that the shipped models serve."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from photonwise.physics.noise import Noise
from photonwise.physics.psf import Motion
from photonwise.training.scenes import log_uniform

RANGE = {
    "psf": "none, Gaussian, Airy, aberrated, confocal, widefield and motion; sigma 0.5 to 4 pixels",
    "peak": "0.1 to 200,000 photons",
    "noise": "Poisson; r from 1.5; read noise to 4 photons; neighbour correlation to 0.7",
}


@dataclass(frozen=True)
class Condition:
    """A microscope and an exposure."""

    kernel: np.ndarray
    peak: float  # photons where the scene is 1
    noise: Noise
    # What the method is told, when calibration's errors are imitated. Its gain is then not 1.
    believed: Noise | None = None


def random_condition(rng: Generator, dimensions: int) -> Condition:
    blurred = dimensions == 3 or rng.random() > 0.14
    kernel = _kernel(rng, dimensions) if blurred else np.ones((1, 1))
    dim, usual, bright = (0.1, 4), (4, 600 if dimensions == 2 else 1500), (600, 2e5)
    shares = (0.05, 0.82, 0.13) if dimensions == 2 else (0.05, 0.73, 0.22)
    peak = log_uniform(rng, *(dim, usual, bright)[rng.choice(3, p=shares)])
    r = log_uniform(rng, 1.5, 40) if rng.random() < 0.25 else math.inf
    read_noise = min(log_uniform(rng, 0.3, 4), peak) if rng.random() < 0.25 else 0.0
    correlation = 0.0
    if rng.random() < (0.05 if blurred else 0.3) and peak > 15:
        correlation = round(rng.uniform(0.3, 0.7), 2)
    noise = Noise(r=r, read_noise=read_noise, correlation=correlation)
    error = 0.15 if correlation or not blurred else 0.04
    believed = noise.replace(
        gain=math.exp(rng.normal(0, error)),
        r=r * math.exp(rng.normal(0, 0.08)),
        correlation=round(correlation + rng.normal(0, 0.03), 2) if correlation else 0.0,
    )
    return Condition((kernel / kernel.sum()).astype(np.float32), peak, noise, believed)


def _kernel(rng: Generator, dimensions: int) -> np.ndarray:
    choice = rng.random()
    if dimensions == 2 and choice < 0.12:
        return Motion(length=rng.uniform(3, 15), angle=rng.uniform(0, 180)).kernel().values
    if choice < (0.5 if dimensions == 2 else 0.15):
        sigma = log_uniform(rng, 0.9, 2) if rng.random() < 0.6 else log_uniform(rng, 0.5, 4)
        sigmas = sigma * np.exp(rng.normal(0, rng.choice([0, 0, 0.3]), dimensions))
        sigmas[:-2] *= rng.uniform(0.6, 2)
        offsets = np.ix_(*(np.arange(-int(4 * s) - 1, int(4 * s) + 2) / s for s in sigmas))
        return np.exp(-0.5 * sum(offset**2 for offset in offsets))
    return _optical(rng, dimensions)


def _optical(rng: Generator, dimensions: int) -> np.ndarray:
    """The intensity behind a round pupil, perhaps aberrated, perhaps confocal."""
    rim = log_uniform(rng, 0.13, 0.55) / 2  # cycles a pixel
    v, u = np.ix_(*[fft.fftfreq(64) / rim] * 2)
    rho2 = u**2 + v**2
    phase = np.zeros_like(rho2)
    if rng.random() < 0.3:
        modes = (rho2, u * v, u**2 - v**2, u * (3 * rho2 - 2), v * (3 * rho2 - 2), rho2**2 - rho2)
        phase = np.tensordot(rng.normal(0, 0.6, len(modes)), np.broadcast_arrays(*modes), 1)
    if dimensions == 3:
        planes = rng.integers(5, 13)
        phase = (
            phase + np.arange(-planes, planes + 1)[:, None, None] * log_uniform(rng, 0.6, 3) * rho2
        )
    pupil = ((1 - np.sqrt(rho2)) * 64 * rim + 0.5).clip(0, 1)
    light = np.abs(fft.fftshift(fft.ifft2(pupil * np.exp(1j * phase)), (-2, -1))) ** 2
    radius = rng.integers(11, 23)
    window = slice(32 - radius, 33 + radius)
    return light[..., window, window] ** (
        2 if rng.random() < (0.25 if dimensions == 2 else 0.35) else 1
    )
