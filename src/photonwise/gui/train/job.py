"""A training run that ends in a model file, and that can be stopped without loss."""

import itertools
import threading
from collections.abc import Generator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from photonwise.errors import InputError
from photonwise.training.loop import TrainingProgress
from photonwise.training.train import training

SUFFIX = ".safetensors"


def model_file(chosen: Path | None, folder: Path, method: str) -> Path:
    """Where a new model goes: `chosen`, or beside the folder. Recipes may rely on an old one."""
    if chosen is None:
        folder = folder.resolve()
        stems = (f"{folder.name}-{method}{f'-{n}' * (n > 1)}" for n in itertools.count(1))
        return next(
            path for stem in stems if not (path := folder.parent / (stem + SUFFIX)).exists()
        )
    if chosen.is_dir():
        raise InputError(f"{chosen} is a folder; give the model a file name in it.")
    path = chosen if chosen.suffix == SUFFIX else chosen.with_name(chosen.name + SUFFIX)
    if path.exists():
        raise InputError(f"{path.name} exists; choose another name for the model.")
    return path.absolute()


def checkpoint_of(path: Path) -> Path:
    return path.with_suffix(".checkpoint")


def training_into(
    path: Path, arguments: Mapping[str, Any], stop: threading.Event
) -> Generator[TrainingProgress, None, TrainingProgress]:
    """Train until the end or until `stop`, and save the best model if it beat the first one.

    The last report is returned. A run that ends in any other way leaves its checkpoint.
    """
    with closing(training(**arguments, checkpoint=checkpoint_of(path))) as job:
        for report in job:
            yield report
            if stop.is_set():
                break
    if report.best:  # before that, the checkpoint of an earlier run has not been taken up
        if report.best.trained_for["steps"]:
            report.best.save(path)
        checkpoint_of(path).unlink(missing_ok=True)
    return report
