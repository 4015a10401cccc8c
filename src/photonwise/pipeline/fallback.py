"""When memory runs out: fewer frames, then smaller tiles, then the CPU."""

from dataclasses import dataclass, fields, replace

import numpy as np
import torch

from photonwise.pipeline.parts import as_part
from photonwise.pipeline.plan import Plan
from photonwise.pipeline.run import Maps, running
from photonwise.pipeline.tiles import Tile, halves
from photonwise.progress import Job

# Only CUDA has an exception for it. These are the words of MPS, the CPU, cuFFT and cuDNN.
_SIGNS = ("out of memory", "allocate memory", "not enough memory", "alloc_failed")


@dataclass
class Setbacks:
    """What had to be done for lack of memory."""

    smaller: bool = False
    cpu: bool = False

    @property
    def notes(self) -> list[str]:
        if self.cpu:
            return ["The GPU ran out of memory even with small tiles, so the CPU took over."]
        return ["Memory ran out, so smaller tiles were used."] * self.smaller


def running_within_memory(
    plan: Plan, block: np.ndarray, mask: np.ndarray | None, setbacks: Setbacks
) -> Job[Maps]:
    """`running`, but a block that does not fit is cut in two, or else left to the CPU."""
    try:
        return (yield from running(plan, block, mask))
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and not any(s in str(error).lower() for s in _SIGNS):
            raise
    # Only out here are the failed attempt's tensors free: the exception's frames held them.
    if pieces := halves(plan, block.shape):
        setbacks.smaller = True
        return (yield from _joining(plan, block, mask, pieces, setbacks))
    if plan.device.type == "cpu":
        raise MemoryError
    setbacks.cpu = True
    on_cpu = replace(plan, device=torch.device("cpu"))
    return (yield from running_within_memory(on_cpu, block, mask, setbacks))


def _joining(
    plan: Plan, block: np.ndarray, mask: np.ndarray | None, pieces: list[Tile], setbacks: Setbacks
) -> Job[Maps]:
    names = [entry.name for entry in fields(Maps) if entry.type is np.ndarray]
    maps = Maps(*np.zeros((len(names), *block.shape), np.float32))
    for index, piece in enumerate(pieces):
        part_mask = None if mask is None else mask[piece.outer]
        job = running_within_memory(plan, block[piece.outer], part_mask, setbacks)
        part = yield from as_part(job, "Restoring in smaller tiles", index, len(pieces))
        for name in names:
            getattr(maps, name)[piece.inner] = getattr(part, name)[piece.crop]
        maps.excluded.update(part.excluded)
    return maps
