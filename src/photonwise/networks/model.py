"""Trained models, and their files: safetensors with a JSON description."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zlib import crc32

import safetensors
import safetensors.torch
import torch
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor, nn

from photonwise.errors import InputError
from photonwise.io.atomic import atomic_path
from photonwise.networks.prior import PriorNetwork
from photonwise.networks.unrolled import UnrolledSolver, WaveletProx
from photonwise.networks.weights import WeightNetwork
from photonwise.priors.wavelets import Wavelet
from photonwise.settings import Settings

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"
LARGEST_FILE = 256 * 2**20
Width = Annotated[int, Field(ge=4, le=512)]
WEIGHTINGS: dict[str, Literal["uniform", "reciprocal"]] = {"ls": "uniform", "wls": "reciprocal"}


class SolverArchitecture(Settings):
    """An `UnrolledSolver` made of the built-in parts."""

    method: Literal["ls", "wls", "learned-wls"]
    channels: Literal[1, 3] = 1
    wavelet: Wavelet = "sym4"
    levels: Annotated[int, Field(ge=1, le=6)] = 3
    iterations: Annotated[int, Field(ge=1, le=10_000)] = 12
    accelerated: bool = True

    def build(self) -> UnrolledSolver:
        return UnrolledSolver(
            WEIGHTINGS.get(self.method) or WeightNetwork(self.channels),
            WaveletProx(self.wavelet, self.levels),
            iterations=self.iterations,
            accelerated=self.accelerated,
        )


class PriorArchitecture(Settings):
    """A `PriorNetwork`."""

    method: Literal["learned-prior"] = "learned-prior"
    dimensions: Literal[2, 3] = 2
    widths: Annotated[tuple[Width, ...], Field(min_length=1, max_length=4)] = (48, 64, 96)

    def build(self) -> PriorNetwork:
        return PriorNetwork(self.dimensions, self.widths)


Architecture = SolverArchitecture | PriorArchitecture


class _Version(BaseModel):
    format_version: int


class _Description(_Version):
    architecture: Architecture
    trained_for: dict[str, Any]
    checksum: int


@dataclass(frozen=True, eq=False)
class Model:
    """A trained module. `architecture` is None if it holds a researcher's own parts."""

    module: nn.Module = field(repr=False)
    architecture: Architecture | None = None
    trained_for: dict[str, Any] = field(default_factory=dict)  # blur, exposure, noise and data

    @property
    def method(self) -> str:
        """The name of the method that takes this model."""
        return self.architecture.method if self.architecture else "learned-wls"

    def save(self, path: str | PathLike[str], dtype: torch.dtype = torch.float32) -> None:
        """Write the model to a safetensors file. It is loaded as float32 whatever `dtype` is."""
        if self.architecture is None:
            raise InputError(
                "A model with your own parts cannot be rebuilt from a file; "
                "save model.module.state_dict() beside the code that defines them."
            )
        tensors = {
            name: t.to("cpu", dtype).contiguous() for name, t in self.module.state_dict().items()
        }
        description = _Description(
            format_version=FORMAT_VERSION,
            architecture=self.architecture,
            trained_for=self.trained_for,
            checksum=_checksum(tensors),
        )
        content = safetensors.torch.save(tensors, {"photonwise": description.model_dump_json()})
        with atomic_path(Path(path)) as temporary:
            temporary.write_bytes(content)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that `save` wrote."""
        path = _existing(path)
        foreign = InputError(f"{path.name} is not a photonwise model; choose one made by training.")
        if path.stat().st_size > LARGEST_FILE:
            raise foreign
        damaged = InputError(f"{path.name} is damaged or is not a model file; get a fresh copy.")
        try:
            with safetensors.safe_open(path, "pt") as file:
                text = (file.metadata() or {}).get("photonwise")
                if text is None:
                    raise foreign
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if _Version.model_validate_json(text).format_version > FORMAT_VERSION:
                raise InputError(f"{path.name} was made by a newer photonwise; upgrade to use it.")
            description = _Description.model_validate_json(text)
            module = description.architecture.build()
            module.load_state_dict(tensors)
        except (safetensors.SafetensorError, ValidationError, RuntimeError) as error:
            raise damaged from error
        if description.checksum != _checksum(tensors):
            raise damaged
        return cls(module.requires_grad_(False), description.architecture, description.trained_for)


def _checksum(tensors: dict[str, Tensor]) -> int:
    # safetensors checks a file's layout, but would load flipped bits as weights.
    return crc32(b"".join(tensors[name].float().numpy().tobytes() for name in sorted(tensors)))


@cache
def shipped(name: str) -> Model:
    """One of the models inside the package."""
    return Model.load(SHIPPED / f"{name}.safetensors")


def _existing(path: str | PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    return path


def _read(path: Path) -> Model:
    status = path.stat()
    return _read_version(path.resolve(), status.st_mtime_ns, status.st_size, status.st_ino)


@lru_cache(maxsize=4)
def _read_version(path: Path, *_version: int) -> Model:
    return Model.load(path)


def model_for(method: str, source: Model | Path) -> Model:
    """`source`, read if it is a file, and checked to be a model for `method`."""
    model = source if isinstance(source, Model) else _read(_existing(source))
    if model.method != method:
        raise InputError(f"This model was trained for {model.method}; choose that method.")
    return model
