"""Runs one job at a time off the GUI thread. A newer job stops the one before it."""

import logging
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from qtpy.QtCore import QObject, Signal

from photonwise.errors import explain

REPORT_INTERVAL = 0.1  # seconds; reports that come faster than the eye follows are passed over

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Ticket:
    work: Callable[[], Any]
    done: Callable[[Any], object]
    look: Callable[[Any], Any] | None
    watch: Callable[[Any], object] | None
    next_report: float = 0.0
    unseen: bool = False  # a report is still on its way, so the GUI thread is behind


class Runner(QObject):
    """A thread for a widget's jobs. Its signals and callbacks all arrive on the GUI thread."""

    busy_changed = Signal(bool)
    progressed = Signal(object)  # a report of the job
    failed = Signal(str)  # one sentence for the user
    _posted = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._ticket: _Ticket | None = None
        self._thread: ThreadPoolExecutor | None = None
        self._posted.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return self._ticket is not None

    def start(
        self,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        *,
        look: Callable[[Any], Any] | None = None,
        watch: Callable[[Any], object] | None = None,
    ) -> None:
        """Call `work` off the GUI thread and hand its result to `done`.

        `work` must touch no widget or layer. If it returns a generator, that is run to its end,
        and can be cancelled at each report. `watch` is shown the reports, or what `look` makes
        of them; `look` runs on the job's thread, while a report's pictures still hold.
        """
        self._ticket = _Ticket(work, done, look, watch)
        self._thread = self._thread or ThreadPoolExecutor(1, "photonwise")
        self._thread.submit(self._run, self._ticket)
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Stop the job at its next report. Nothing more is heard of it."""
        if self.busy:
            self._ticket = None
            self.busy_changed.emit(False)

    def close(self) -> None:
        """Stop the job and let the thread end, without a word to widgets that may be gone."""
        self._ticket = None
        if self._thread:
            self._thread.shutdown(wait=False, cancel_futures=True)
            self._thread = None

    def _run(self, ticket: _Ticket) -> None:
        if ticket is not self._ticket:
            return
        try:
            result = ticket.work()
            if isinstance(result, Generator):
                with closing(result):
                    result = self._follow(result, ticket)
        except Exception as error:
            log.debug("A job failed", exc_info=True)
            self._posted.emit(ticket, self._fail, explain(error))
        else:
            self._posted.emit(ticket, self._finish, result)

    def _follow(self, job: Generator, ticket: _Ticket) -> Any:
        while ticket is self._ticket:
            try:
                report = next(job)
            except StopIteration as end:
                return end.value
            if ticket.unseen or time.monotonic() < ticket.next_report:
                continue
            ticket.next_report = time.monotonic() + REPORT_INTERVAL
            seen = ticket.look(report) if ticket.look else report
            ticket.unseen = True
            self._posted.emit(ticket, self._report, (report, seen))
        return None

    def _deliver(self, ticket: _Ticket, receiver: Callable[[Any], object], value: Any) -> None:
        if ticket is not self._ticket:
            return
        try:
            receiver(value)
        except Exception as error:
            log.debug("A job's result could not be shown", exc_info=True)
            self._fail(explain(error))

    def _report(self, news: tuple[Any, Any]) -> None:
        ticket, (report, seen) = self._ticket, news
        assert ticket
        self.progressed.emit(report)
        if ticket.watch and seen is not None:
            ticket.watch(seen)
        ticket.unseen = False

    def _finish(self, result: Any) -> None:
        assert self._ticket
        done = self._ticket.done
        self.cancel()
        done(result)

    def _fail(self, sentence: str) -> None:
        self.cancel()
        self.failed.emit(sentence)
