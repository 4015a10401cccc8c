"""The state of an unfinished run, as a safetensors file."""

from pathlib import Path

import safetensors
import safetensors.torch
from pydantic import BaseModel, ConfigDict, ValidationError
from torch import Tensor

from photonwise.errors import InputError
from photonwise.io.atomic import atomic_path

FORMAT_VERSION = 1


class RunState(BaseModel):
    """What a run remembers besides tensors."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    format_version: int = FORMAT_VERSION
    identity: str  # the settings and the data, which a resumed run must share
    step: int = 0
    seconds: float = 0.0
    validated_at: float = 0.0  # as a fraction of the run
    best_step: int = 0
    best_loss: float = float("inf")
    training_losses: list[tuple[int, float]] = []
    validation_losses: list[tuple[int, float]] = []


def save_checkpoint(path: Path, state: RunState, tensors: dict[str, Tensor]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    content = safetensors.torch.save(plain, {"photonwise.checkpoint": state.model_dump_json()})
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def load_checkpoint(path: Path, identity: str, tensors: dict[str, Tensor]) -> RunState:
    """Copy the saved values into `tensors`, and return the rest of the state."""
    advice = "delete it to start again, or choose another checkpoint."
    try:
        with safetensors.safe_open(path, "pt") as file:
            state = RunState.model_validate_json((file.metadata() or {})["photonwise.checkpoint"])
            if state.identity != identity or state.format_version != FORMAT_VERSION:
                raise InputError(f"{path} is from a run with other settings or images; {advice}")
            for name, tensor in tensors.items():
                tensor.detach().copy_(file.get_tensor(name))
    except (safetensors.SafetensorError, ValidationError, KeyError) as error:
        raise InputError(f"{path} is damaged or is not a checkpoint; {advice}") from error
    return state
