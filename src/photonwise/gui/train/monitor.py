"""Shows a training run: its curves, and a validation crop with its weight map."""

import numpy as np
from napari.utils.colormaps import ensure_colormap
from qtpy.QtCore import Qt
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import QLabel

from photonwise.gui.layers import COLORMAPS, contrast
from photonwise.gui.parts import Text, column, row
from photonwise.gui.plot import Plot
from photonwise.training.loop import TrainingProgress

SIDE = 112  # pixels on screen


class Monitor:
    def __init__(self) -> None:
        self.curves = Plot("step", "error (dB)")
        self.pictures = {name: QLabel() for name in ("input", "restored", "weights")}
        self._shown: object = None
        frames = (column(Text(name), label) for name, label in self.pictures.items())
        self.widget = column(self.curves, row(*frames))
        self.widget.setToolTip("Images that are not trained on choose the model that is kept.")
        self.widget.hide()

    def show(self, report: TrainingProgress) -> None:
        if not report.pictures or report.pictures is self._shown:  # new only after a validation
            return
        self._shown = report.pictures
        curves = {"training": report.training_losses, "validation": report.validation_losses}
        for name, losses in curves.items():
            self.curves.draw(name, *np.reshape(losses, (-1, 2)).T)
        for name, label in self.pictures.items():
            limits = contrast(report.pictures["weights" if name == "weights" else "input"], name)
            label.setPixmap(_pixmap(report.pictures[name], limits, COLORMAPS.get(name)))
        self.widget.show()


def _pixmap(channels: np.ndarray, limits: tuple[float, float], colormap: str | None) -> QPixmap:
    """A (channels, *space) crop on screen: its middle plane, in colour if it has three channels."""
    planes = channels[:, channels.shape[1] // 2] if channels.ndim == 4 else channels
    planes = np.interp(np.nan_to_num(planes), limits, (0, 1))
    if len(planes) == 3 and not colormap:
        colours = np.dstack(list(planes))
    else:
        colours = ensure_colormap(colormap or "gray").map(planes.mean(0))[..., :3]
    height, width, _ = colours.shape
    pixels = (255 * colours).astype(np.uint8).tobytes()
    image = QImage(pixels, width, height, 3 * width, QImage.Format.Format_RGB888)
    return QPixmap.fromImage(image.copy()).scaled(SIDE, SIDE, Qt.AspectRatioMode.KeepAspectRatio)
