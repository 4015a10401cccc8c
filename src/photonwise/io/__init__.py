"""Files in and out."""

from photonwise.io.reading import read, read_annotations, scene_names
from photonwise.io.writing import write

__all__ = ["read", "read_annotations", "scene_names", "write"]
