"""Files in and out."""

from photonwise.io.reading import read

__all__ = ["read"]
