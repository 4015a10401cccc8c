"""Long jobs are generators of `Progress`. To cancel one, stop asking it for more."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Report = TypeVar("Report")
Changed = TypeVar("Changed")


@dataclass(frozen=True)
class Progress:
    """How far a job is through its present stage."""

    stage: str
    done: int
    total: int
    # While restoring, these look at the newest estimate. They cost nothing unless called, and
    # hold only until the job is resumed.
    picture: Callable[[], Any] | None = None  # the reconstruction so far, as a NumPy array
    misfit: Callable[[], float] | None = None  # the mean squared residual; about 1 at a good fit


Job = Generator[Progress, None, T]


def finish(job: Generator[Report, None, T], watch: Callable[[Report], object] | None = None) -> T:
    """Run `job` to its end, showing each report to `watch`, and return its result."""
    while True:
        try:
            report = next(job)
        except StopIteration as end:
            return end.value
        if watch:
            watch(report)


def relayed(
    job: Generator[Report, None, T], change: Callable[[Report], Changed]
) -> Generator[Changed, None, T]:
    """`job`, with every one of its reports passed through `change`."""
    with closing(job):
        while True:
            try:
                report = next(job)
            except StopIteration as end:
                return end.value
            yield change(report)
