"""Hands work to a Dask cluster if there is one. Without one, nothing is started or imported."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from photonwise.errors import InputError

CONNECT_SECONDS = 10
POLL_SECONDS = 0.2  # how long a job that waits for workers takes to notice Cancel
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def alone() -> Iterator[None]:
    """Do a task's work with no other's beside it, and read its lazy arrays in this thread.

    Torch spreads one tile over all cores, so a tile for each of Dask's threads only adds memory.
    """
    import dask

    with _ONE_AT_A_TIME, dask.config.set(scheduler="synchronous"):
        yield


def active_client() -> Any:
    """The `Client` that the user has open, if any. A worker does its own work itself."""
    distributed = sys.modules.get("distributed")
    if distributed is None or getattr(distributed.worker.thread_state, "key", None):
        return None
    try:
        return distributed.default_client()
    except ValueError:
        return None


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Make the scheduler at `address` the active one, if there is an address."""
    if address is None:
        yield
        return
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}; check that it runs, and its address."
        ) from error
    with client:
        yield


def completed(
    client: Any, function: Callable[..., Any], calls: Iterable[tuple[Any, tuple]]
) -> Iterator[tuple[Any, Any] | None]:
    """Run `function` for each (label, arguments), and yield (label, future) as they end.

    Dask arrays among the arguments are read by the worker. While none has ended this yields None,
    so that the caller can be cancelled. Few calls are out at a time, which keeps finished tiles
    from piling up. The scheduler repeats those of a worker that dies.
    """
    import dask
    from distributed import wait

    calls, out = iter(calls), dict[Any, Any]()
    try:
        while True:
            room = 2 * max(len(client.nthreads()), 1) - len(out)
            for label, arguments in islice(calls, max(room, 0)):
                out[client.compute(dask.delayed(function, pure=False)(*arguments))] = label
            if not out:
                return
            try:
                done = wait(list(out), POLL_SECONDS, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                yield None
                continue
            for future in done:
                yield out.pop(future), future
    finally:
        client.cancel(list(out))
