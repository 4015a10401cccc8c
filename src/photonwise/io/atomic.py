"""Write under a temporary name, then rename, so that a file that exists is a finished one."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from photonwise.errors import InputError


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Stop before any work is done if writing `path` would replace something unasked."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or ask to overwrite it.")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write a file or a folder at, which becomes `path` if all goes well.

    It has the same name as `path`, inside a hidden folder beside it. What is at `path` is
    replaced, so callers make sure that the user asked for that.
    """
    path = Path(path)
    drafts = path.parent / f".{path.name}.part"
    scratch = drafts / "unmade"
    try:
        shutil.rmtree(drafts, ignore_errors=True)  # what a killed run left
        drafts.mkdir(parents=True, exist_ok=True)
        # A folder of its own, so that two runs with one output cannot mix their pixels.
        scratch = Path(tempfile.mkdtemp(dir=drafts)).absolute()
        draft = scratch / path.name
        yield draft
        if draft.is_file():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        elif path.is_dir():
            path.rename(scratch / "replaced")  # no system swaps two folders in one step
        draft.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG) or drafts.name in str(error.filename):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            drafts.rmdir()
