"""A small plot that suits a dock in either theme."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph
from qtpy.QtCore import QEvent
from qtpy.QtGui import QPalette

# Okabe and Ito's colours: told apart by colour-blind eyes, on dark and on light.
COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#999999")
CORNERS = {"top left": (4, 2), "top right": (-4, 2), "bottom left": (4, -6)}


class Plot(pyqtgraph.PlotWidget):
    """Named series, each drawn as a line or as dots and replaced when it is drawn again."""

    def __init__(
        self,
        x_label: str,
        y_label: str,
        *,
        log_x: bool = False,
        log_y: bool = False,
        legend: str = "top right",
        height: int = 170,
    ) -> None:
        """`legend` names the corner that the curves leave free."""
        super().__init__(background=None, enableMenu=False)
        self.series: dict[str, pyqtgraph.PlotDataItem] = {}
        self.setFixedHeight(height)
        self.setLogMode(log_x, log_y)
        self.setMouseEnabled(False, False)  # the wheel scrolls the dock
        self.hideButtons()
        self.setLabels(bottom=x_label, left=y_label)
        for side in ("bottom", "left"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.getAxis("left").setWidth(68)
        self.legend = self.addLegend(offset=CORNERS[legend], verSpacing=-6)

    def draw(
        self, name: str, x: Sequence[float] | Any, y: Sequence[float] | Any, *, dots: bool = False
    ) -> pyqtgraph.PlotDataItem:
        if name not in self.series:
            colour = COLOURS[len(self.series) % len(COLOURS)]
            marks = {"pen": None, "symbol": "o", "symbolSize": 5, "symbolPen": None}
            style = (
                {**marks, "symbolBrush": colour} if dots else {"pen": {"color": colour, "width": 2}}
            )
            # pyqtgraph reads a legend's names as HTML.
            self.series[name] = self.plot(name=escape(name) or None, antialias=True, **style)
        self.series[name].setData(np.asarray(x, float), np.asarray(y, float))
        return self.series[name]

    def wipe(self) -> None:
        """Remove every series."""
        self.clear()
        self.series.clear()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # napari's style sheet reaches the palette, but pyqtgraph does not paint with that.
        if event.type() == QEvent.Type.PaletteChange and "legend" in vars(self):
            colour = self.palette().color(self.foregroundRole())
            self.setBackground(self.palette().color(QPalette.ColorRole.Window))
            self.legend.setLabelTextColor(colour)
            for _, label in self.legend.items:
                label.setText(label.text)  # a new colour shows only once the text is set again
            for side in ("bottom", "left"):
                self.getAxis(side).setPen(colour)
                self.getAxis(side).setTextPen(colour)
