"""Retrain the shipped models: `python -m photonwise.training.shipped [CC0_FOLDER ...]`."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage

from photonwise.networks.ladder import FEWEST_STEPS, ladder_steps
from photonwise.networks.model import (
    SHIPPED,
    Architecture,
    Model,
    PriorArchitecture,
    SolverArchitecture,
)
from photonwise.networks.prior import PriorNetwork
from photonwise.physics.blur import Grid
from photonwise.physics.device import choose_device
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
    seen_level,
    stacked,
)
from photonwise.training.folders import Folder
from photonwise.training.loop import Task, TrainingProgress, fitting
from photonwise.training.schedule import Schedule
from photonwise.training.specimens import random_specimen

MARGINS = {2: (8, 8), 3: (8, 12, 12)}  # wider PSFs wrap, for the data and for the model alike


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
        Schedule(steps=46000, batch=16, learning_rate=1e-3),
    ),
    "learned-prior-3d": Course(
        PriorArchitecture(dimensions=3),
        (24, 56, 56),
        Schedule(steps=8400, batch=4, learning_rate=6e-4),
        start="learned-prior-2d",
    ),
}


def task_for(
    course: Course, folders: list[Folder], device: torch.device, models: Path = SHIPPED
) -> Task:
    """Generated and real scenes under random conditions."""
    dimensions = len(course.field)
    margins = MARGINS[dimensions]
    grid = Grid(
        tuple(side + 2 * margin for side, margin in zip(course.field, margins, strict=True)),
        tuple(slice(m, m + side) for side, m in zip(course.field, margins, strict=True)),
    )

    def draw(rng: Generator, count: int, validation: bool = False) -> Example:
        scene, condition = (
            random_specimen(rng, dimensions, folders, validation),
            random_condition(rng, dimensions),
        )
        if condition.kernel.size == 1:  # an image that is only denoised still came through a lens
            scene = ndimage.gaussian_filter(scene, scenes.log_uniform(rng, 0.4, 2))
        parts = on_device(crops(rng, scene[None], grid.shape, count), device)
        levels = np.array([seen_level(scene, condition.kernel) * np.exp(rng.normal(0, 0.2))])
        example = degraded(parts, levels, condition, grid, generator_from(rng, device))
        if rng.random() < 0.06:
            example = _with_exclusions(rng, example)
        if course.architecture.method != "learned-prior":
            return example
        # Users may set the ladder's length themselves.
        steps = round(ladder_steps(example.data) * rng.uniform(0.75, 1.3))
        return example.with_ladder(max(steps, FEWEST_STEPS))

    torch.manual_seed(course.schedule.seed)
    module = course.architecture.build()
    if course.start:
        start = Model.load(models / f"{course.start}.safetensors")
        assert isinstance(module, PriorNetwork) and isinstance(start.module, PriorNetwork)
        module.start_from(start.module)
    rng, size = np.random.default_rng(2**40), course.schedule.batch_size(dimensions)
    validation = [
        stacked([draw(rng, 1, True) for _ in range(size)])
        for _ in range(12 if dimensions == 2 else 24)
    ]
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
        model.save(arguments.output / f"{name}.safetensors", torch.float16)


if __name__ == "__main__":
    main()
