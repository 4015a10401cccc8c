"""Restoring many files with one recipe, so that they can be compared."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from photonwise.errors import InputError, explain
from photonwise.io import read
from photonwise.pipeline.cluster import active_client, completed
from photonwise.pipeline.export import Output
from photonwise.pipeline.inventory import Item, files_of, items_of
from photonwise.pipeline.order import Order
from photonwise.pipeline.parts import as_part
from photonwise.pipeline.pooling import (
    MOST_IMAGES,
    Sample,
    pieces_of,
    planning_with,
    pooled,
    spread,
)
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.recipe_file import load_recipe, psf_files
from photonwise.pipeline.tiles import TileSize
from photonwise.progress import Job, Progress
from photonwise.settings import Settings, setting


class Batch(Settings):
    """How a folder is restored."""

    format: Literal["ome.tif", "ome.zarr"] = setting("ome.tif", "The format of the outputs.")
    each: bool = setting(
        False, 'Resolve "auto" for each file; results then cannot be compared with each other.'
    )


@dataclass
class BatchReport:
    """What became of each image."""

    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)  # finished by an earlier run
    failed: dict[str, str] = field(default_factory=dict)  # the reason, by name
    notes: list[str] = field(default_factory=list)
    recipe: Recipe | None = None  # what all files shared

    @property
    def failures(self) -> list[str]:
        """A line for each failure, which names the file once."""
        return [why if name in why else f"{name}: {why}" for name, why in self.failed.items()]

    @property
    def summary(self) -> str:
        return (
            f"{len(self.written)} restored, {len(self.skipped)} already finished, "
            f"{len(self.failed)} failed."
        )


def restoring_files(
    inputs: Sequence[Path],
    folder: Path,
    recipe: Recipe,
    *,
    output: Output = Output(),  # noqa: B008 (frozen)
    batch: Batch = Batch(),  # noqa: B008
    detector: Mapping[str, Any] | None = None,
    scene: int | str | None = None,
    axes: str | None = None,
    mask: Any = None,
    tile: TileSize = None,
    device: Any = None,
) -> Job[BatchReport]:
    """Restore files, and the images in folders, into `folder`. A bad file does not stop the rest.

    `detector` holds the values of the noise that are known, if the others are to be measured.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file; several images need a folder for their outputs.")
    report = BatchReport()
    order = Order(recipe, detector or {}, output, axes, mask, tile, device).signed(batch.each)
    files = _without_psfs(files_of(inputs, folder), recipe, report)
    if not files:
        raise InputError(f"There are no images in {', '.join(map(str, inputs))}.")

    pending: list[Item] = []
    taken = {file.resolve() for file in files}
    for index, (file, place) in enumerate(files.items()):
        yield Progress("Looking at the files", index, len(files))
        with _noting(report, str(file)):
            for item in items_of(file, folder / place, batch.format, scene):
                with _noting(report, item.name):
                    _claim(item, output, taken)
                    if order.finished(item):
                        report.skipped.append(item.target)
                    else:
                        pending.append(item)
    if (pending or report.skipped) and not batch.each:
        order = yield from _resolving(pending, order, report)
        report.recipe = order.recipe
    yield from _restoring_all(pending, order, report)
    return report


@contextmanager
def _noting(report: BatchReport, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        report.failed[name] = explain(error)


def _without_psfs(files: dict[Path, Path], recipe: Recipe, report: BatchReport) -> dict[Path, Path]:
    paths = {path.resolve() for path in psf_files(recipe.psf)}
    found = {file for file in files if file.resolve() in paths or file.name.endswith(".psf.tif")}
    report.notes += [f"{file} is a PSF, and was not restored." for file in sorted(found)]
    return {file: place for file, place in files.items() if file not in found}


def _claim(item: Item, output: Output, taken: set[Path]) -> None:
    wanted = {file.resolve() for file in output.files(item.target).values()}
    if clashes := wanted & taken:
        raise InputError(f"{min(clashes)} is an input or another file's output; rename one.")
    taken |= wanted


def _resolving(pending: list[Item], order: Order, report: BatchReport) -> Job[Order]:
    """`order` with no "auto" left, but for what a PSF takes from each file's own metadata."""
    asked = order.recipe
    if report.skipped:  # files that have been added since must be treated like the earlier ones
        resolved, spacing = (
            load_recipe(report.skipped[0]),
            read(report.skipped[0], lazy=True).spacing,
        )
    else:
        if not (samples := (yield from _sampling(pending, order))):
            return order
        # One image is its own sample, and so gets the pixels that `restore` would give it.
        alone = len(pending) == 1
        image, settled = (samples[0][0], asked) if alone else pooled(samples, asked)
        options = {"mask": order.mask if alone else None, "device": order.device}
        plan = yield from planning_with(image, settled, order.detector, **options)
        resolved, spacing = plan.recipe, image.spacing
        order = replace(order, notes=plan.notes)
        report.notes += plan.notes
    recipe = resolved.replace(psf=asked.psf, axes=asked.axes)
    return replace(order, recipe=recipe, detector={}, spacing=spacing, measured=not asked.noise)


def _sampling(items: list[Item], order: Order) -> Job[list[Sample]]:
    """Pieces of images spread through `items` or, failing those, of the first that opens."""
    chosen = spread(items, MOST_IMAGES)
    samples: list[Sample] = []
    for index, item in enumerate([*chosen, *items]):
        if samples and index >= len(chosen):
            break
        yield Progress("Sampling the files", min(index, len(chosen)), len(chosen))
        with suppress(Exception):  # it is reported when its turn comes
            image = item.image(order.axes, order.recipe.axes, lazy=True)
            samples.append(pieces_of(image, order.recipe, order.mask, 1 / len(chosen)))
    return samples


def _restoring_all(items: list[Item], order: Order, report: BatchReport) -> Job[None]:
    def record(item: Item, notes: list[str]) -> None:
        report.written.append(item.target)
        report.notes += [f"{item.name}: {note}" for note in notes]

    client = active_client()
    if client is None or len(items) < max(len(client.nthreads()), 2):  # then tiles are shared out
        for index, item in enumerate(items):
            stage = f"{index + 1} of {len(items)}: {item.source.name}"
            with _noting(report, item.name):
                record(item, (yield from as_part(order.restoring(item), stage, index, len(items))))
        return
    calls = (
        (item, (partial(order.on_worker, replace(item, source=item.source.absolute())),))
        for item in items
    )
    done = 0
    for ended in completed(client, operator.call, calls):
        if ended:
            done += 1
            with _noting(report, ended[0].name):
                record(ended[0], ended[1].result())
        yield Progress("Restoring files on the cluster", done, len(items))
