"""`photonwise` with no command: napari, with the plugin docked."""

import os
import sys

from photonwise.errors import InputError


def open_window() -> int:
    # Without a display, Qt aborts the process rather than raise.
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise InputError("There is no display for napari; see photonwise --help for the commands.")
    try:
        import qtpy  # noqa: F401
    except ImportError as error:
        raise InputError("The window needs Qt; install photonwise[gui].") from error
    from photonwise.gui.launch import launch

    launch()
    return 0
