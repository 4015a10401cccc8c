"""Where the arithmetic runs."""

import torch

from photonwise.errors import InputError

# glibc hands large freed blocks back to the system, and faulting them in again takes a third of a
# run. It stops doing so for blocks up to the size of one that it has seen freed, to at most 32 MiB;
# see M_MMAP_THRESHOLD in mallopt(3). This one is never touched, so it costs nothing.
torch.empty(31 * 2**20, dtype=torch.uint8)


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The device called `name`; by default CUDA, else Apple's MPS, else the CPU."""
    available = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in available.items() if count]
    if name in (None, "auto"):
        return torch.device(present[0])
    kind, _, index = str(name).partition(":")
    if index not in ("", *map(str, range(available.get(kind, 0)))) or kind not in present:
        raise InputError(f"There is no device {str(name)!r} here; choose {' or '.join(present)}.")
    return torch.device(str(name))
