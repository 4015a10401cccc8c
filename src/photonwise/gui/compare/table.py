"""The sortable table of a comparison's figures."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from photonwise.pipeline.comparison import Comparison

HELP = {
    "name": "Double-click a row to use its settings in Restore.",
    "PSNR (dB)": "Peak signal-to-noise ratio against the reference; higher is better.",
    "SSIM": "Structural similarity to the reference; 1 is identical.",
    "RMSE (%)": "The error, relative to the reference; lower is better.",
    "held-out (%)": "The error in predicting unseen photons, against the noise; lower is better.",
    "misfit": "The mean squared residual; near 1 when the result explains the data.",
    "seconds": "Time to choose the strength and restore.",
}
ROW_HEIGHT = 22
MOST_ROWS = 7  # shown without scrolling


class Table(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("QHeaderView::section { padding: 1px; font-size: 8pt; }")
        if (side := self.verticalHeader()) is not None:
            side.hide()
            side.setDefaultSectionSize(ROW_HEIGHT)

    def show_figures(self, comparison: Comparison) -> None:
        """Best first, until a heading is clicked."""
        rows, header = comparison.rows(), self.horizontalHeader()
        assert header is not None
        self.setSortingEnabled(False)  # or rows would move while they are being filled
        self.setColumnCount(len(comparison.columns))
        self.setRowCount(len(rows))
        for column, heading in enumerate(comparison.columns):
            self.setHorizontalHeaderItem(column, item := QTableWidgetItem(heading))
            item.setToolTip(HELP[heading])
            for row, cells in enumerate(rows):
                self.setItem(row, column, item := QTableWidgetItem())
                item.setData(Qt.ItemDataRole.DisplayRole, cells[column])  # numbers sort as such
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        header.setMaximumSectionSize(140)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.setFixedHeight(header.sizeHint().height() + ROW_HEIGHT * min(len(rows), MOST_ROWS) + 6)

    def name_at(self, row: int) -> str:
        item = self.item(row, 0)
        return item.text() if item else ""
