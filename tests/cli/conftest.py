import numpy as np
import pytest
import tifffile
from scipy import ndimage

from photonwise.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds clean.tif; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(96, 80)), 4)
    tifffile.imwrite("clean.tif", (2000 * field.clip(0) + 20).astype(np.uint16))

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
