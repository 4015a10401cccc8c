"""Reusing, from one run to the next, whatever has not changed between them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


class Memory:
    """The last value made for each purpose, with what it was made from."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[list[Any], Any]] = {}

    def recall(self, purpose: Hashable, inputs: Sequence[Any], make: Callable[[], T]) -> T:
        """What `make` returns, which must depend on `inputs` alone."""
        earlier = self._entries.get(purpose)
        if earlier is None or not all(map(_same, earlier[0], inputs)):
            # An array may be a layer's data, which its user can change in place.
            copies = [x.copy() if isinstance(x, np.ndarray) else x for x in inputs]
            earlier = self._entries[purpose] = copies, make()
        return earlier[1]


class NoMemory(Memory):
    """For a run that no other follows."""

    def recall(self, purpose: Hashable, inputs: Sequence[Any], make: Callable[[], T]) -> T:
        return make()


def _same(earlier: Any, now: Any) -> bool:
    if isinstance(earlier, np.ndarray) and isinstance(now, np.ndarray):
        return np.array_equal(earlier, now, equal_nan=True)
    return type(earlier) is type(now) and earlier == now
