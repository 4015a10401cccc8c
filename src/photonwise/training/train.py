"""`photonwise.train`."""

import copy
import hashlib
from collections.abc import Generator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from photonwise.errors import InputError
from photonwise.methods import LearnedPrior, LearnedWeights, Method, as_method
from photonwise.methods.least_squares import Unrolled
from photonwise.networks.model import Model, model_for, shipped
from photonwise.physics.blur import Grid
from photonwise.physics.device import choose_device
from photonwise.physics.noise import Noise
from photonwise.physics.psf import describe
from photonwise.pipeline.simulate import Exposure
from photonwise.progress import finish
from photonwise.training.conditions import Condition
from photonwise.training.examples import Example, batches, stacked
from photonwise.training.folders import Folder
from photonwise.training.loop import Loss, Task, TrainingProgress, fitting
from photonwise.training.schedule import Schedule
from photonwise.training.sources import Source, paired
from photonwise.tuning.calibration import assess

TRAINABLE = ("learned-wls", "learned-prior", "ls", "wls")
DEPTH = 24  # planes in a crop of a volume
VALIDATION_BATCHES = 6
# In dB. A prior that gains less on a few files has lost as much on others of their kind. Against
# held-out photons a gain looks far smaller, since most of that error is their own noise.
LEAST_GAIN = {"clean": 0.15, "noisy": 0.01}
FolderPath = str | PathLike[str] | None


def train(folder: FolderPath = None, **options: Any) -> Model:
    """Fit a method's network, lambda and gamma, and return the model that validated best.

    Parameters
    ----------
    folder
        Clean images, which are degraded on the fly by `psf`, `peak` and `noise`.
    noisy
        A folder of noisy images: with `folder`, its partners by name; alone, trained on by photon
        splitting. Their `noise` is measured unless it is given.
    method
        "learned-wls" (the default), "learned-prior", "ls" or "wls"; settings such as
        `LearnedWeights.paper()`, whose `model` is where training starts; or your own module, such
        as an `UnrolledSolver`.
    loss
        `loss(estimate, target)`, both in photons. By default, the squared error in dB.
    checkpoint
        A file that the run is saved to as it goes, and resumes from.
    device
        By default CUDA, else MPS, else the CPU.
    steps, minutes, batch, patch, learning_rate, seed
        See `Schedule`.
    """
    return finish(training(folder, **options))


def training(
    folder: FolderPath = None,
    *,
    method: str | Method | nn.Module = "learned-wls",
    psf: Any = None,
    peak: float = 100.0,
    noise: Noise | None = None,
    noisy: FolderPath = None,
    loss: Loss | None = None,
    checkpoint: str | PathLike[str] | None = None,
    device: str | torch.device | None = None,
    **schedule_settings: Any,
) -> Generator[TrainingProgress, None, Model]:
    """`train` as a job that reports its progress."""
    schedule, chosen_device = Schedule(**schedule_settings), choose_device(device)
    subject = method if isinstance(method, nn.Module) else _trainable(as_method(method))
    if folder is None and noisy is None:
        raise InputError("Choose a folder of clean images, of noisy ones, or both.")
    blur = None if psf is None else describe(psf)
    kernel = blur.kernel().values if blur else np.ones((1, 1), np.float32)
    clean, raw = (
        None if path is None else Folder(Path(path).expanduser(), kernel.ndim)
        for path in (folder, noisy)
    )
    folders = [each for each in (clean, raw) if each]
    for each in folders:
        for done, total in each.scanning():
            yield TrainingProgress("Reading images", done, total, device=str(chosen_device))
    pairs = paired(clean, raw) if clean and raw else {}
    noise = noise or (_measured_noise(raw) if raw else Noise())
    condition = Condition(kernel, Exposure(peak=peak).peak, noise)

    colour = clean is not None and all(each.channels == {3} for each in folders)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(schedule.seed)
        model = _starting_model(subject, kernel.ndim, colour)
    channels = getattr(getattr(model.module, "weight_network", None), "channels", 1)
    channels = channels if colour else 1
    is_prior = isinstance(subject, LearnedPrior)
    field = (DEPTH, schedule.patch, schedule.patch)[-kernel.ndim :]
    multiple = 1 if is_prior else max(4, 2 ** getattr(model.module, "levels", 3))
    grid = Grid.around(field, [kernel], 0 if is_prior else 8, multiple)
    operator = getattr(model.module, "operator", None)
    source = Source(clean, raw, pairs, condition, grid, channels, chosen_device, operator)
    training_files, validation_files = source.files()

    def draw(rng: np.random.Generator, count: int, file: Path | None = None) -> Example:
        example = source.draw(rng, count, file or training_files[rng.integers(len(training_files))])
        return example.with_ladder() if is_prior else example

    size, rng = schedule.batch_size(kernel.ndim), np.random.default_rng([schedule.seed, 1])
    validation = []
    for first in range(0, VALIDATION_BATCHES * size, size):
        yield TrainingProgress("Preparing", first, VALIDATION_BATCHES * size)
        files = [validation_files[(first + n) % len(validation_files)] for n in range(size)]
        validation.append(stacked([draw(rng, 1, file) for file in files]))

    trained_for = {
        "psf": getattr(blur, "kind", "none"),
        "psf_sigma": _widths(kernel),
        "peak": None if raw else peak,
        "noise": str(noise),
        "data": "pairs" if pairs else "noisy images" if raw else "clean images",
        "files": len(training_files),
    }
    model = Model(model.module.to(chosen_device), model.architecture, trained_for)
    rate = (2e-4 if is_prior else 5e-3) * (1 if clean else 0.3)
    least_gain = LEAST_GAIN["clean" if clean else "noisy"] if is_prior and not loss else 0
    task = Task(model, batches(draw, size, schedule.seed), validation, rate, loss, least_gain)
    identity = repr((model.architecture, trained_for, [file.name for file in training_files]))
    fingerprint = hashlib.sha256(identity.encode() + kernel.tobytes()).hexdigest()
    notes = tuple(note for each in folders for note in each.skipped)
    for progress in fitting(task, schedule, Path(checkpoint) if checkpoint else None, fingerprint):
        yield replace(progress, notes=notes)
    assert progress.best
    return replace(progress.best, trained_for=progress.best.trained_for | {"skipped": list(notes)})


def _trainable(method: Method) -> Unrolled | LearnedPrior:
    if not isinstance(method, Unrolled | LearnedPrior):
        raise InputError(f"{method.name} has nothing to train; choose {', '.join(TRAINABLE)}.")
    return method


def _starting_model(
    subject: nn.Module | Unrolled | LearnedPrior, dimensions: int, colour: bool
) -> Model:
    """A private copy of what training begins from."""
    if isinstance(subject, nn.Module):
        return Model(copy.deepcopy(subject))
    if isinstance(subject, LearnedPrior):
        return copy.deepcopy(subject.trained(dimensions))
    if subject.model is not None:
        return copy.deepcopy(model_for(subject.name, subject.model))
    learned = isinstance(subject, LearnedWeights)
    architecture = subject.architecture().replace(channels=3 if colour and learned else 1)
    solver = architecture.build()
    if learned and architecture.accelerated:
        # The shipped network is grey; a colour one starts as that applied to the channels' mean.
        start, own = shipped("learned-wls").module.state_dict(), solver.state_dict()
        first = "weight_network.layers.0.weight"
        start[first] = start[first] / architecture.channels
        solver.load_state_dict({name: start[name].expand_as(own[name]) for name in own})
    return Model(solver, architecture)


def _measured_noise(folder: Folder) -> Noise:
    """One noise for the whole folder, from planes of files spread through it."""
    files = folder.files[:: -(-len(folder.files) // 8)]
    pieces = [folder.pixels(file)[0] for file in files]
    planes = [plane for piece in pieces for plane in piece.reshape(-1, *piece.shape[-2:])[:16]]
    rows, columns = np.min([plane.shape for plane in planes], axis=0)
    return assess(np.stack([plane[:rows, :columns] for plane in planes]).astype(float)).noise


def _widths(kernel: np.ndarray) -> list[float]:
    """The kernel's standard deviation along each axis, in pixels."""
    offsets = np.ix_(*(np.arange(side) - side // 2 for side in kernel.shape))
    return [round(float(np.sqrt(np.sum(kernel * offset**2))), 2) for offset in offsets]
