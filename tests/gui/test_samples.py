import runpy
from pathlib import Path

import numpy as np
import pytest
from npe2 import PluginManifest

from photonwise.gui import samples
from photonwise.gui.layers import facts, image_of
from photonwise.io import read
from photonwise.pipeline.calibrate import calibrate

ROOT = Path(__file__).parents[2]
MANIFEST = PluginManifest.from_file(ROOT / "napari.yaml").contributions
FUNCTIONS = {command.id: command.python_name.split(":")[1] for command in MANIFEST.commands}


def open_sample(model, sample):
    return [model.add_image(data, **options) for data, options, _ in sample()]


@pytest.mark.parametrize("entry", MANIFEST.sample_data, ids=lambda entry: entry.key)
def test_every_sample_opens_offline_with_what_restore_needs(model, monkeypatch, entry):
    monkeypatch.setattr("pooch.Pooch.fetch", pytest.fail)  # how scikit-image downloads
    *truths, layer = open_sample(model, getattr(samples, FUNCTIONS[entry.command]))
    assert layer.visible and np.ptp(layer.data) > 20
    assert bool(truths) == ("degraded" in entry.key)
    for truth in truths:
        known = facts(layer)
        assert known["reference"] == truth.name and not truth.visible
        assert known["psf"].dimensions == layer.ndim
        assert layer.data.mean() == pytest.approx(truth.data.mean(), rel=0.03)


def test_the_stack_knows_its_voxel(model):
    (layer,) = open_sample(model, samples.nucleus)
    assert image_of(layer).spacing == pytest.approx({"Z": 0.16, "Y": 0.06, "X": 0.06})


def test_the_default_sample_carries_its_true_noise(model):
    layer = open_sample(model, samples.default_sample)[-1]
    assert calibrate(layer.data).gain == pytest.approx(facts(layer)["noise"].gain, rel=0.1)


def test_the_generator_makes_the_committed_scenes(tmp_path):
    runpy.run_path(ROOT / "sample_data/generate.py")["main"](tmp_path)
    for name, file in samples.SCENES.items():
        np.testing.assert_allclose(read(tmp_path / file).data, samples.scene(name).data, atol=1)
