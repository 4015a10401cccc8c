import json

import numpy as np
import pytest
import safetensors.torch
import torch
from skimage import data

import photonwise as pw
from photonwise.networks import windows
from photonwise.networks.model import (
    SHIPPED,
    PriorArchitecture,
    SolverArchitecture,
    model_for,
    shipped,
)
from photonwise.networks.unet import DepthMix
from photonwise.networks.weights import WeightNetwork


def test_the_weight_network_is_the_papers():
    network = WeightNetwork(3)
    weights = network(100 * torch.randn(2, 3, 13, 7))
    assert sum(parameter.numel() for parameter in network.parameters()) == 3211
    assert weights.shape == (2, 3, 13, 7) and weights.min() >= 0 and weights.max() <= 2


@pytest.mark.parametrize("planes", [1, 2, 5])
def test_depth_mixing_is_a_convolution_along_z_whatever_the_slabs(planes):
    mix, x = DepthMix(4), torch.randn(5, 2, 4, 3, 6)  # Z, frames, channels, Y, X
    torch.nn.init.normal_(mix.weight)
    expected = torch.nn.functional.conv3d(
        x.movedim(0, 2), mix.weight[..., None], padding=(1, 0, 0)
    ).movedim(2, 0)
    slabs = mix(x.flatten(0, 1).split(2 * planes), frames=2)
    torch.testing.assert_close(torch.cat(list(slabs)).view_as(x), x + expected)


@pytest.mark.parametrize(
    "architecture",
    [SolverArchitecture(method="learned-wls", channels=3), PriorArchitecture(widths=(8, 8))],
)
def test_a_model_file_keeps_everything(architecture, tmp_path):
    model = pw.Model(architecture.build(), architecture, {"peak": 50})
    model.save(tmp_path / "model.safetensors")
    loaded = pw.Model.load(tmp_path / "model.safetensors")
    assert (loaded.architecture, loaded.trained_for) == (architecture, {"peak": 50})
    torch.testing.assert_close(loaded.module.state_dict(), model.module.state_dict())


def newer(content):
    description = json.dumps({"format_version": 2, "anything": "else"})
    return safetensors.torch.save({"x": torch.zeros(1)}, {"photonwise": description})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-100], "damaged"),
        (lambda content: content[:-2] + bytes([content[-2] ^ 1]) + content[-1:], "damaged"),
        (lambda content: b"", "damaged"),
        (lambda content: safetensors.torch.save({"x": torch.zeros(1)}), "not a photonwise model"),
        (newer, "newer photonwise"),
    ],
)
def test_bad_model_files_are_named(spoil, message, tmp_path):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(spoil((SHIPPED / "learned-wls.safetensors").read_bytes()))
    with pytest.raises(pw.InputError, match=f"bad.safetensors .*{message}"):
        pw.Model.load(path)


def test_a_model_is_refused_by_another_method():
    with pytest.raises(pw.InputError, match="trained for learned-wls"):
        pw.restore(torch.ones(8, 8), method=pw.methods.LeastSquares(model=shipped("learned-wls")))


def test_shipped_models_are_small():
    sizes = [path.stat().st_size for path in SHIPPED.glob("*.safetensors")]
    assert len(sizes) == 4 and max(sizes) < 5e6


def test_the_prior_networks_windows_leave_no_seam(monkeypatch):
    shot = pw.simulate(data.camera()[:300, 100:370], pw.psf.Gaussian(1.3))
    whole = pw.restore(shot.image, shot.psf, method="learned-prior")
    monkeypatch.setattr(windows, "WIDEST", {2: 256})
    assert len(windows.windows((1, 1, 300, 270))) == 4
    assert abs(pw.restore(shot.image, recipe=whole.recipe).image - whole.image).max() < 0.3


def test_slabs_and_batches_do_not_change_a_volume(monkeypatch):
    clean = np.random.default_rng(0).random((2, 11, 20, 27)) ** 8
    shot = pw.simulate(clean, pw.psf.Gaussian((1.5, 1.2, 1.2)), axes="TZYX")
    whole = pw.restore(shot.image, shot.psf, method="learned-prior", axes="TZYX")
    monkeypatch.setattr(windows, "SLAB_VOXELS", 1)
    assert len(windows.windows((1, 1, 11, 20, 27))[0]) == 6
    alone = pw.restore(shot.image[1:], recipe=whole.recipe).image
    np.testing.assert_allclose(alone, whole.image[1:], atol=0.01)


def test_a_model_file_is_read_again_once_it_has_changed(tmp_path):
    architecture, path = SolverArchitecture(method="ls"), tmp_path / "model.safetensors"
    for peak in (1, 2):
        pw.Model(architecture.build(), architecture, {"peak": peak}).save(path)
        assert model_for("ls", path) is model_for("ls", path)
        assert model_for("ls", path).trained_for == {"peak": peak}
