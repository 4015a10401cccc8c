import numpy as np
import pytest
import tifffile
import torch
from numpy.testing import assert_array_equal

import photonwise as pw
from photonwise.gui.restore.widget import RestoreWidget
from photonwise.gui.samples import scene
from photonwise.gui.train.widget import TrainWidget
from photonwise.gui.trained import TRAINED
from photonwise.training.train import training

SCHEDULE = {"steps": 4, "batch": 1, "patch": 24, "learning_rate": 0.05}
PSF = pw.psf.Gaussian(1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cells").mkdir()
    for n in range(3):
        pixels = scene("filaments").data[80 * n + 60 :, 120:][:64, :64]
        tifffile.imwrite(tmp_path / "cells" / f"{n}.tif", pixels)
    yield tmp_path / "cells"
    TRAINED.clear()


@pytest.fixture
def open_train(open_dock, folder):
    def make(**schedule):
        dock = open_dock(TrainWidget)
        dock.folders["folder"].assign(folder)
        dock.method.choose("ls")
        dock.degradation.psf.assign(PSF)
        dock.schedule.fill(SCHEDULE | schedule)
        return dock

    return make


def improved(dock):
    curve = dock.monitor.curves.series.get("validation")
    return curve is not None and curve.yData.min() < curve.yData[0]


def test_the_widget_trains_what_the_function_does_and_restore_offers_it(
    model, open_dock, open_train, settle, folder
):
    (folder / "broken.tif").write_text("not an image")
    restore, train = open_dock(RestoreWidget), open_train()
    train.run.click()
    said = settle(train)
    path = folder.with_name("cells-ls.safetensors")
    assert said.startswith(f"Saved {path}") and "Skipped broken.tif" in said
    expected = pw.train(folder, method="ls", psf=PSF, peak=60, **SCHEDULE)
    torch.testing.assert_close(
        pw.Model.load(path).module.state_dict(), expected.module.state_dict(), rtol=0, atol=0
    )
    assert sorted(x.name for x in folder.parent.iterdir()) == ["cells", path.name]
    assert not train.monitor.pictures["weights"].pixmap().isNull()

    image = model.add_image(np.random.default_rng(0).poisson(20, (32, 32))).data
    restore.method.menu.setCurrentText(f"ls: {path.name}")
    restore.noise.assign(pw.Noise())
    restore.run.click()
    settle(restore)
    result = pw.restore(image, method=pw.methods.LeastSquares(model=path), noise=pw.Noise())
    assert_array_equal(model.layers[-1].data, result.image)


def test_a_closed_run_resumes_and_stop_keeps_the_best_model(open_train, settle, qtbot, folder):
    first = open_train(steps=100)
    first.run.click()
    qtbot.waitUntil(lambda: improved(first), timeout=60_000)
    first.on_close.close()
    qtbot.wait(300)
    assert not list(folder.parent.glob("*.safetensors"))

    second = open_train(steps=100)
    second.run.click()
    qtbot.waitUntil(lambda: second.status.message.text().startswith("Resumed"), timeout=60_000)
    second.status.cancel.click()
    assert settle(second).startswith("Saved")
    steps, losses = second.monitor.curves.series["validation"].getData()
    assert steps[-1] < 100
    assert pw.Model.load(next(iter(TRAINED))).trained_for["steps"] == steps[losses.argmin()]


def test_an_older_model_is_never_replaced(open_train, settle, folder):
    old = folder.with_name("cells-ls.safetensors")
    old.write_text("precious")
    train = open_train()
    train.target.assign(old.with_suffix(""))
    train.run.click()
    assert settle(train) == f"{old.name} exists; choose another name for the model."
    train.target.assign(None)
    train.run.click()
    assert "cells-ls-2.safetensors" in settle(train)
    assert old.read_text() == "precious"


def test_noisy_images_alone_are_trained_on_with_their_measured_noise(open_train, settle, folder):
    for file in folder.iterdir():
        shot = pw.simulate(scene("camera").data[::2, ::2], PSF, noise=pw.Noise(gain=4))
        tifffile.imwrite(file, shot.image)
    train = open_train()
    train.source.setCurrentText("Noisy images alone")
    train.run.click()
    assert settle(train) == "Choose the noisy folder first."
    train.folders["noisy"].assign(folder)
    train.run.click()
    settle(train)
    *_, last = training(noisy=folder, method="ls", psf=PSF, **SCHEDULE)
    curve = train.monitor.curves.series["validation"]
    assert_array_equal(np.transpose(curve.getData()), last.validation_losses)


def test_a_model_that_is_no_better_is_not_kept(open_train, settle, folder):
    train = open_train(learning_rate=30)
    train.run.click()
    assert settle(train).startswith("Nothing was saved")
    assert not TRAINED and list(folder.parent.iterdir()) == [folder]
