"""A comparison's layers: made off the GUI thread, added together and removed together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from napari.experimental import link_layers
from napari.layers import Image as ImageLayer
from napari.layers import Layer
from napari.viewer import ViewerModel

from photonwise.gui.compare.subject import Subject
from photonwise.gui.layers import Snapshot, add_on, contrast
from photonwise.pipeline.compare import comparing
from photonwise.pipeline.comparison import Comparison
from photonwise.pipeline.recipe import Recipe
from photonwise.progress import Job
from photonwise.tuning.weight_maps import against_intensity, inverse_counts, relative

INPUT, REFERENCE, TEXTBOOK = "input", "reference", "1/y"


@dataclass(frozen=True)
class Findings:
    """All that is shown of a comparison."""

    comparison: Comparison
    source: Snapshot
    images: dict[str, np.ndarray]
    weights: dict[str, np.ndarray]  # relative to their means
    curves: dict[str, tuple[np.ndarray, np.ndarray]]  # weight against photons


def finding(subject: Subject, candidates: dict[str, Recipe]) -> Job[Findings]:
    subject = subject.cropped()
    comparison = yield from comparing(methods=candidates, **subject.arguments)
    image, entries, photons = comparison.input, comparison.entries, comparison.photons()
    images = {INPUT: image.data} | {name: entry.image for name, entry in entries.items()}
    if subject.reference is not None:
        images[REFERENCE] = np.asarray(subject.reference)
    maps = {TEXTBOOK: inverse_counts(photons)} | {name: e.weights for name, e in entries.items()}
    weights = {name: relative(m, image.axes) for name, m in maps.items() if m is not None}
    curves = {name: against_intensity(values, photons) for name, values in weights.items()}
    if subject.source.geometry["rgb"]:  # a colour bar needs one number a pixel
        weights = {name: values.mean(-1) for name, values in weights.items()}
    return Findings(comparison, replace(subject.source, image=image), images, weights, curves)


class Exhibit:
    """Reconstructions that share one contrast, and weight maps that share another."""

    def __init__(self, viewer: ViewerModel, findings: Findings) -> None:
        self.viewer, self.source = viewer, findings.source
        self._made: list[Layer] = []
        entries = findings.comparison.entries
        limits = contrast(entries[findings.comparison.ranking[0]].image)
        self.images = {}
        for name, data in findings.images.items():
            facts = {"role": "compared"}
            stated = (
                {"role": "restored", "recipe": entries[name].recipe} if name in entries else facts
            )
            self.images[name] = self.add(data, name, stated, contrast_limits=limits)
        top = np.median([contrast(data, "weights")[1] for data in findings.weights.values()])
        grey = {"rgb": False, "contrast_limits": (0, max(float(top), 2))}
        axes = self.source.image.axes[: -1 if self.source.geometry["rgb"] else None]
        self.weights = {
            name: self.add(data, f"{name} weights", {"role": "weights", "axes": axes}, **grey)
            for name, data in findings.weights.items()
        }
        self.weights[TEXTBOOK].colorbar.update({"visible": True, "size": (10, 70), "font_size": 8})
        for layers in (self.images, self.weights):
            link_layers(layers.values(), ("contrast_limits", "gamma", "colormap"))

    def add(self, data: Any, name: str, facts: dict[str, Any], **options: Any) -> ImageLayer:
        return self.adopt(
            add_on(self.viewer, self.source, data, name, facts, visible=False, **options)
        )

    def adopt(self, layer: Any) -> Any:
        """Have `layer` removed with the rest."""
        self._made.append(layer)
        return layer

    def forget(self, layer: Layer) -> None:
        """Let go of a layer that has been deleted."""
        self._made = [made for made in self._made if made is not layer]
        self.images = {name: each for name, each in self.images.items() if each is not layer}
        self.weights = {name: each for name, each in self.weights.items() if each is not layer}

    def cells(self) -> list[list[ImageLayer]]:
        """Reconstructions in one row and their weights below; the input stands above 1/y."""
        pairs = [
            (layer, self.weights.get(TEXTBOOK if name == INPUT else name))
            for name, layer in self.images.items()
        ]
        whole = [(image, weights) for image, weights in pairs if weights is not None]
        return [[layer] for line in zip(*whole, strict=True) for layer in line]

    def show_only(self, shown: Layer | None) -> None:
        """Hide all but `shown`, and bring that to the top with its name."""
        for layer in self._made:
            layer.visible = layer.name_overlay.visible = layer is shown
        if shown is not None:
            layers = self.viewer.layers
            layers.move(layers.index(shown), len(layers))

    def remove(self) -> None:
        for layer in reversed(list(self._made)):
            if layer in self.viewer.layers:
                self.viewer.layers.remove(layer)
