"""Writing a restoration to files, from a result or straight from its tiles."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from photonwise.io import write
from photonwise.io.writing import check_output, writing
from photonwise.pipeline.plan import Plan
from photonwise.pipeline.recipe_file import RESTORED, recipe_as_text
from photonwise.pipeline.result import Result
from photonwise.pipeline.streaming import streaming
from photonwise.pipeline.tiles import TileSize
from photonwise.progress import Job
from photonwise.settings import AUTO, Settings, setting
from photonwise.tuning.verdict import Fit, judge


class Output(Settings):
    """What is written, and how."""

    dtype: Literal["auto", "float32", "uint8", "uint16", "int16", "uint32", "int32"] = setting(
        AUTO, "Pixel type: float32 unless a PNG. Integers are rounded, and never rescaled."
    )
    weights: bool = setting(False, "Also write the weight map, as NAME.weights.")
    residual: bool = setting(False, "Also write the residual, as NAME.residual.")
    overwrite: bool = setting(False, "Replace outputs that exist.")

    def files(self, path: Path) -> dict[str, Path]:
        """The file for each map that is wanted.

        The image comes last, and is finished last: where it exists, so do the others.
        """
        extras = [name for name in ("weights", "residual") if getattr(self, name)]
        return {name: sibling(path, name) for name in extras} | {"image": path}

    def pixel_type(self, name: str) -> str | None:
        """The `dtype` for `write` of one map. Weights and residuals are fractions."""
        return None if self.dtype == AUTO or name != "image" else self.dtype

    def check(self, path: Path, inputs: list[Path | None]) -> None:
        """Refuse what could not be written, before the work of restoring it."""
        for file in self.files(path).values():
            check_output(file, self.overwrite, inputs)


def stem_of(path: Path) -> str:
    """The name of an image file without its suffix, be that .tif or .ome.tif."""
    return path.stem[:-4] if path.stem.lower().endswith(".ome") else path.stem


def sibling(path: Path, word: str) -> Path:
    """`path` with `word` before its suffix. Beside a PNG, which has no floats, goes a TIFF."""
    stem = stem_of(path)
    suffix = ".ome.tif" if path.suffix.lower() == ".png" else path.name[len(stem) :]
    return path.with_name(f"{stem}.{word}{suffix}")


def annotations_of(recipe_text: str, name: str) -> dict[str, str]:
    """What the file of one map says of itself."""
    return {RESTORED: recipe_text, "role": "restored" if name == "image" else name}


def save_result(result: Result, path: str | os.PathLike[str], **settings: Any) -> list[str]:
    """Write `result` as OME-TIFF or OME-Zarr, with its recipe inside, and return any notes.

    `settings` are those of `Output`: `dtype`, `weights`, `residual` and `overwrite`.
    """
    path, output, text = Path(path), Output(**settings), recipe_as_text(result.recipe)
    output.check(path, [])
    notes = []
    for name, file in output.files(path).items():
        notes += write(
            file,
            replace(result.input, data=getattr(result, name)),
            dtype=output.pixel_type(name),
            annotations=annotations_of(text, name),
            overwrite=output.overwrite,
        )
    return notes


class _Judge:
    """Takes the residual tile by tile, judges it, and passes it on if it is wanted."""

    def __init__(self, plan: Plan, target: Any) -> None:
        self._plan, self._target = plan, target
        self.fits: list[Fit] = []

    def __setitem__(self, region: Any, residual: Any) -> None:
        self.fits.append(judge(residual, self._plan.image.axes, self._plan.recipe.noise))
        if self._target is not None:
            self._target[region] = residual


def exporting(
    plan: Plan,
    path: Path,
    output: Output,
    *,
    tile: TileSize = None,
    device: Any = None,
    annotations: Mapping[str, str] | None = None,
) -> Job[tuple[Fit, list[str]]]:
    """Restore the plan's image into files, tile by tile. Return the worst fit and any notes."""
    text, canvases = recipe_as_text(plan.recipe), {}
    with ExitStack() as files:
        for name, file in reversed(output.files(path).items()):
            stated = annotations_of(text, name) | dict(annotations or {})
            canvas = writing(file, plan.image, output.pixel_type(name), stated, output.overwrite)
            canvases[name] = files.enter_context(canvas)
        residual = _Judge(plan, canvases.get("residual"))
        tally = yield from streaming(plan, canvases | {"residual": residual}, tile, device)
    worst = max(residual.fits, key=lambda fit: (not fit.explains, fit.misfit))
    return worst, [*tally.notes, *canvases["image"].notes]
