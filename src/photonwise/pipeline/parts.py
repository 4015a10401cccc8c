"""Progress through a job that is made of other jobs."""

from typing import TypeVar

from photonwise.progress import Job, Progress, relayed

T = TypeVar("T")
STEPS = 1000  # that each part counts for


def as_part(job: Job[T], stage: str, index: int, count: int) -> Job[T]:
    """Run `job` as part `index` of `count`. Its pictures, which show only a part, are dropped.

    The first part's misfit stands for all of them.
    """

    def overall(report: Progress) -> Progress:
        done = STEPS * index + STEPS * report.done // max(report.total, 1)
        return Progress(stage, done, STEPS * count, misfit=None if index else report.misfit)

    return relayed(job, overall)
