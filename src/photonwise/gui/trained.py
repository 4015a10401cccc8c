"""The models trained since napari started, which Restore offers beside the shipped ones."""

from pathlib import Path

from psygnal.containers import EventedDict

TRAINED: EventedDict[Path, str] = EventedDict()  # a model's file, and the name of its method
