"""The curve of the misfit over a run's steps."""

import time

from photonwise.gui.plot import Plot
from photonwise.progress import Progress

SHARE = 0.05  # of a run's time that measuring the misfit may take


class Curve:
    """One run's points. `record` belongs on the job's thread, and `draw` on the GUI's."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._points: list[tuple[int, float]] = []
        self._began = self._spent = 0.0
        plot.hide()

    def record(self, report: Progress) -> Progress:
        now = time.monotonic()
        if not self._points:
            self._began = now
        affordable = self._spent < SHARE * (now - self._began)
        at_an_end = len(self._points) < 4 or report.done == report.total  # it bends at the start
        if report.misfit and (affordable or at_an_end):
            self._points.append((report.done, report.misfit()))
            self._spent += time.monotonic() - now
        return report

    def draw(self, _report: object = None) -> None:
        if len(points := self._points[:]) > 1:
            self._plot.draw("", *zip(*points, strict=True))
            self._plot.show()
