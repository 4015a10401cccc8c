import pytest

import photonwise as pw
from photonwise.gui.layers import facts
from photonwise.gui.restore.widget import RestoreWidget
from photonwise.gui.samples import scene


@pytest.fixture(scope="session")
def shot():
    clean = scene("filaments").data[60:156, 60:172]
    return pw.simulate(clean, pw.psf.Gaussian(1.2), peak=80, noise=pw.Noise(gain=2, offset=10))


@pytest.fixture
def recipe(shot):
    """Settings that leave nothing slow to be worked out."""
    method = pw.methods.RichardsonLucy(iterations=6)
    return pw.Recipe(method=method, psf=shot.psf, noise=shot.noise)


@pytest.fixture
def restore(open_dock, recipe):
    dock = open_dock(RestoreWidget)
    dock.assign(recipe)
    return dock


@pytest.fixture
def press(restore, settle):
    """Presses Restore, waits, and returns what the widget says."""

    def run():
        restore.run.click()
        return settle(restore)

    return run


@pytest.fixture
def made(model):
    """Lists the layers that have a given role."""
    return lambda role="restored": [x for x in model.layers if facts(x).get("role") == role]
