"""Write under a temporary name, then rename, so that a file that exists is a finished one."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write a file or a folder at, which becomes `path` if all goes well.

    It has the same name as `path`, inside a hidden folder beside it. A folder replaces an existing
    folder, so callers make sure that the user asked for that.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".photonwise-", suffix=".part", dir=path.parent))
    draft = scratch / path.name
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(scratch / "replaced")  # no system swaps two folders in one step
        draft.replace(path)
    except OSError as error:
        if error.errno == errno.ENOSPC or str(error.filename).startswith(str(scratch)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
