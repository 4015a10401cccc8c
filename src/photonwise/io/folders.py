"""Find the images in a folder."""

import os
from pathlib import Path

from photonwise.errors import InputError
from photonwise.io.source import FORMATS


def image_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in `folder` and its subfolders, sorted. Hidden and stray files are left out."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):  # macOS leaves a "._name.tif" beside each file it copies
            continue
        if entry.suffix.lower() in FORMATS:
            found.append(entry)
        elif entry.is_dir() and not entry.is_symlink():
            found += image_files(entry)
    return found
