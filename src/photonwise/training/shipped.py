"""Retrain the shipped models: `python -m photonwise.training.shipped [CC0_FOLDER ...]`."""

import argparse
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage

from photonwise.networks.model import (
    SHIPPED,
    Architecture,
    Model,
    PriorArchitecture,
    SolverArchitecture,
)
from photonwise.physics.blur import Grid
from photonwise.physics.device import choose_device
from photonwise.physics.measurement import typical_level
from photonwise.progress import finish
from photonwise.training import scenes
from photonwise.training.conditions import RANGE, random_condition
from photonwise.training.examples import (
    Example,
    batches,
    crops,
    degraded,
    generator_from,
    on_device,
    stacked,
)
from photonwise.training.folders import Folder
from photonwise.training.loop import Task, TrainingProgress, fitting
from photonwise.training.schedule import Schedule

MARGIN = 8  # wider PSFs wrap around, for the data and for the model alike
SCENE = {2: (144, 144), 3: (28, 72, 72)}
POOL = {2: 2400, 3: 360}  # generated scenes; the first tenth are kept for validation
REAL_SHARE = 0.6


@dataclass(frozen=True)
class Course:
    """How one shipped model is trained."""

    architecture: Architecture
    field: tuple[int, ...]
    schedule: Schedule
    start: str | None = None  # the shipped model that it begins from


COURSES = {
    "learned-wls": Course(
        SolverArchitecture(method="learned-wls"),
        (48, 48),
        Schedule(steps=2900, batch=8, learning_rate=5e-3),
    ),
    "learned-wls-paper": Course(
        SolverArchitecture(method="learned-wls", iterations=10, accelerated=False),
        (48, 48),
        Schedule(steps=1200, batch=8, learning_rate=5e-3),
    ),
    "learned-prior-2d": Course(
        PriorArchitecture(dimensions=2),
        (64, 64),
        Schedule(steps=19000, batch=16, learning_rate=1e-3),
    ),
    "learned-prior-3d": Course(
        PriorArchitecture(dimensions=3),
        (16, 40, 40),
        Schedule(steps=5700, batch=2, learning_rate=6e-4),
        start="learned-prior-2d",
    ),
    # Fresh examples at a low rate, once the 3-D model has taken its start.
    "learned-prior-2d+": Course(
        PriorArchitecture(dimensions=2),
        (64, 64),
        Schedule(steps=9400, batch=16, learning_rate=2.2e-4, seed=1),
        start="learned-prior-2d",
    ),
}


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


def _scene(rng: Generator, dimensions: int, folders: list[Folder], validation: bool) -> np.ndarray:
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
    background = scenes.log_uniform(rng, 0.001, 0.5) if rng.random() < 0.6 else 0.0
    flat = rng.random() < 0.015  # so that nothing is invented where there is nothing
    return np.ones_like(scene) if flat else (scene + background) / (1 + background)


def task_for(
    course: Course, folders: list[Folder], device: torch.device, models: Path = SHIPPED
) -> Task:
    """Generated and real scenes under random conditions."""
    dimensions = len(course.field)
    margins = (4, MARGIN, MARGIN)[-dimensions:]
    grid = Grid(
        tuple(side + 2 * margin for side, margin in zip(course.field, margins, strict=True)),
        tuple(slice(m, m + side) for side, m in zip(course.field, margins, strict=True)),
    )

    def draw(rng: Generator, count: int, validation: bool = False) -> Example:
        scene, condition = (
            _scene(rng, dimensions, folders, validation),
            random_condition(rng, dimensions),
        )
        if condition.kernel.size == 1:  # an image that is only denoised still came through a lens
            scene = ndimage.gaussian_filter(scene, scenes.log_uniform(rng, 0.4, 2))
        parts = on_device(crops(rng, scene[None], grid.shape, count), device)
        seen = ndimage.uniform_filter(scene, 3)
        levels = np.array([typical_level(seen) * np.exp(rng.normal(0, 0.2))])
        example = degraded(parts, levels, condition, grid, generator_from(rng, device))
        if rng.random() < 0.06:
            example = _with_exclusions(rng, example)
        return example.with_ladder() if course.architecture.method == "learned-prior" else example

    torch.manual_seed(course.schedule.seed)
    module = course.architecture.build()
    if course.start:
        start = Model.load(models / f"{course.start}.safetensors")
        module.load_state_dict(start.module.state_dict(), strict=False)
    rng, size = np.random.default_rng(2**40), course.schedule.batch_size(dimensions)
    validation = [stacked([draw(rng, 1, True) for _ in range(size)]) for _ in range(12)]
    data = "generated scenes" + (" and CC0 images" if folders and dimensions == 2 else "")
    model = Model(module.to(device), course.architecture, {**RANGE, "data": data})
    return Task(
        model, batches(draw, size, course.schedule.seed), validation, 1e-3, mixed_conditions=True
    )


def _with_exclusions(rng: Generator, example: Example) -> Example:
    """`example` with its brightest pixels saturated, or with some missing."""
    counts, valid = example.data.counts, example.data.valid
    if rng.random() < 0.5 and float(example.data.level) > 30:
        ceiling = counts.max() * rng.uniform(0.7, 0.95)
        counts, valid = counts.clamp(max=ceiling), valid * (counts < ceiling)
    else:
        valid = valid * on_device(rng.random(counts.shape) > 0.02, counts.device)
    return replace(example, data=replace(example.data, counts=counts, valid=valid))


def _show(progress: TrainingProgress) -> None:
    step, loss = progress.validation_losses[-1]
    if step == progress.step:
        print(f"step {step} of {progress.steps}: validation {loss:.3f} dB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="folders of clean CC0 images")
    parser.add_argument("--only", nargs="+", choices=COURSES, default=list(COURSES))
    parser.add_argument("--minutes", type=float, default=0, help="for each, instead of its steps")
    parser.add_argument("--bfloat16", action="store_true", help="where the processor has it")
    parser.add_argument("--checkpoints", type=Path, help="a folder, to resume from")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    arguments = parser.parse_args()

    folders = [Folder(path, 2) for path in arguments.folders]
    for folder in folders:
        list(folder.scanning())
    for name in arguments.only:
        course = COURSES[name]
        task = task_for(course, folders, choose_device(), arguments.output)
        task = replace(task, bfloat16=arguments.bfloat16 and name.startswith("learned-prior"))
        schedule = course.schedule.replace(minutes=arguments.minutes)
        checkpoint = arguments.checkpoints and arguments.checkpoints / f"{name}.checkpoint"
        model = finish(fitting(task, schedule, checkpoint, name), _show)
        model.save(arguments.output / f"{name.rstrip('+')}.safetensors", torch.float16)


if __name__ == "__main__":
    main()
