"""Progress bars and notes. They go to standard error, which leaves the output to results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

import rich.progress
from rich.console import Console

from photonwise.progress import Job, Progress, finish

T = TypeVar("T")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that shows how many of a stage's steps are done."""
    console = Console(stderr=True)
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),  # it may hold a file's name
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if done < bar.tasks[0].completed:
                bar.reset(task)
            bar.update(task, description=stage, completed=done, total=total)

        yield show


def watch(job: Job[T], notes: Iterable[str] = ()) -> T:
    """Run `job` under a progress bar. `notes` wait until it is under way, so that an error in its
    input stands alone."""
    unsaid = iter(notes)
    with closing(job), progress_bar() as show:

        def update(report: Progress) -> None:
            say(unsaid)
            show(report.stage, report.done, report.total)

        return finish(job, update)


def say(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
