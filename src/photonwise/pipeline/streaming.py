"""Restoring an image tile by tile into arrays or files, here or on a cluster."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from photonwise.image import Image
from photonwise.io.formats import Region
from photonwise.physics.device import choose_device
from photonwise.pipeline.cluster import active_client, alone, completed
from photonwise.pipeline.fallback import Setbacks, running_within_memory
from photonwise.pipeline.parts import as_part
from photonwise.pipeline.plan import Plan
from photonwise.pipeline.tiles import Tile, TileSize, tiles
from photonwise.progress import Job, Progress, finish

MAPS = ("image", "weights", "residual")


@dataclass
class Tally:
    """What happened to some tiles, apart from their pixels."""

    left_out: int = 0
    reasons: Counter[str] = field(default_factory=Counter)  # with those in overlaps counted twice
    setbacks: Setbacks = field(default_factory=Setbacks)

    def add(self, other: "Tally") -> None:
        self.left_out += other.left_out
        self.reasons += other.reasons
        self.setbacks.smaller |= other.setbacks.smaller
        self.setbacks.cpu |= other.setbacks.cpu

    @property
    def notes(self) -> list[str]:
        counted = [f"{count:,} {why} pixels were left out." for why, count in self.reasons.items()]
        if self.reasons.total() != self.left_out:
            counted = [f"{self.left_out:,} {' or '.join(self.reasons)} pixels were left out."]
        return counted + self.setbacks.notes


Restored = tuple[dict[str, np.ndarray], Tally]


def restoring_tile(plan: Plan, values: Any, mask: Any, crop: Region) -> Job[Restored]:
    """Restore `values`, a region in the image's own axes, and keep `crop` of each map."""
    layout, tally = plan.layout, Tally()
    block = layout.gather(np.asarray(values))
    valid = None if mask is None else layout.gather(np.asarray(mask))
    maps = yield from running_within_memory(plan, block, valid, tally.setbacks)
    kept = {name: layout.scatter(getattr(maps, name), values.shape)[crop] for name in MAPS}
    if maps.excluded:
        tally.reasons, tally.left_out = maps.excluded, int(np.count_nonzero(kept["weights"] == 0))
    return kept, tally


def portable(plan: Plan) -> Plan:
    """`plan` without its pixels, to send with each tile."""
    return replace(plan, image=Image(np.zeros((1, 1)), "YX"), mask=None)


def streaming(
    plan: Plan, targets: Mapping[str, Any], tile: TileSize = None, device: Any = None
) -> Job[Tally]:
    """Restore the plan's image into `targets`, which take `target[region] = values`.

    They are named from `MAPS`. `device` is what the user asked for, for workers to choose by.
    """
    pieces, tally, client = tiles(plan, tile), Tally(), active_client()

    def arguments(piece: Tile) -> tuple[Any, Any, Region]:
        mask = None if plan.mask is None else plan.mask[piece.outer]
        return plan.image.data[piece.outer], mask, piece.crop

    def keep(piece: Tile, restored: Restored) -> None:
        for name, target in targets.items():
            target[piece.inner] = restored[0][name]
        tally.add(restored[1])

    if len(pieces) == 1:
        keep(pieces[0], (yield from restoring_tile(plan, *arguments(pieces[0]))))
    elif client is None:
        for index, piece in enumerate(pieces):
            job = restoring_tile(plan, *arguments(piece))
            stage = f"Restoring tile {index + 1} of {len(pieces)}"
            keep(piece, (yield from as_part(job, stage, index, len(pieces))))
    else:
        work, done = partial(restore_on_worker, portable(plan), device, tuple(targets)), 0
        for ended in completed(client, work, ((piece, arguments(piece)) for piece in pieces)):
            if ended:
                keep(ended[0], ended[1].result())
                done += 1
            yield Progress("Restoring tiles on the cluster", done, len(pieces))
    return tally


def restore_on_worker(plan: Plan, device: Any, names: tuple[str, ...], *tile: Any) -> Restored:
    """`restoring_tile` as a task for Dask. Its worker may have a GPU where the planner had none."""
    with alone():
        kept, tally = finish(restoring_tile(replace(plan, device=choose_device(device)), *tile))
    return {name: kept[name] for name in names}, tally
