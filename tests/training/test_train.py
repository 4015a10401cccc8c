from itertools import islice

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
import torch
from skimage import data
from torch import nn

import photonwise as pw
from photonwise.networks.model import PriorArchitecture
from photonwise.training import folders, scenes
from photonwise.training.shipped import COURSES, task_for
from photonwise.training.train import LEAST_GAIN, training

PSF = pw.psf.Gaussian(1.0)
QUICK = {"psf": PSF, "batch": 2, "patch": 16, "device": "cpu"}
SHORT = pw.methods.LearnedWeights.paper(iterations=3)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder, camera = tmp_path_factory.mktemp("clean"), data.camera()
    iio.imwrite(folder / "a.png", camera[100:200, 150:270])
    tifffile.imwrite(folder / "b.tif", camera[200:300, 200:260].astype(np.uint16) * 257)
    tifffile.imwrite(folder / "c.tif", camera[80:100, 200:220] / 255)
    iio.imwrite(folder / "d.png", data.astronaut()[:90, 150:240])
    (folder / "notes.txt").write_text("not an image")
    (folder / "cut.png").write_bytes((folder / "a.png").read_bytes()[:200])
    return folder


@pytest.fixture(scope="module")
def noisy(clean, tmp_path_factory):
    folder = tmp_path_factory.mktemp("noisy")
    for name in ("a.png", "b.tif"):
        shot = pw.simulate(pw.read(clean / name), PSF, peak=30, noise=pw.Noise(gain=3, offset=50))
        tifffile.imwrite((folder / name).with_suffix(".tif"), shot.image.astype(np.uint16))
    return folder


def weights(model):
    return model.module.state_dict()


@pytest.mark.parametrize("name", ["ls", "wls", "learned-wls"])
def test_training_improves_the_restoration_of_a_new_image(name, clean):
    kind = pw.methods.METHODS[name]
    shot = pw.simulate(data.coins()[:96, :96], PSF, peak=5)
    errors = []
    for steps in (1, 45):
        options = {"steps": steps, "peak": 5, "learning_rate": 1e-9 if steps == 1 else 5e-3}
        model = pw.train(clean, method=kind.paper(iterations=3), **QUICK | options)
        method = kind.paper(model=model, iterations=3)
        restored = pw.restore(shot.image, PSF, method=method, noise=shot.noise).image
        errors.append(np.mean((restored - shot.truth) ** 2))
    assert errors[1] < 0.97 * errors[0]
    (skipped,) = model.trained_for["skipped"]
    assert "cut.png" in skipped


def test_the_seed_decides_the_model_and_a_killed_run_resumes_to_it(clean, tmp_path):
    options = QUICK | {"method": SHORT, "steps": 34}
    whole = pw.train(clean, **options)
    job = training(clean, checkpoint=tmp_path / "run", **options)
    next(progress for progress in job if progress.stage == "Training" and progress.step == 22)
    resumed = [p for p in training(clean, checkpoint=tmp_path / "run", **options) if p.best]
    assert resumed[0].step == 15
    torch.testing.assert_close(weights(resumed[-1].best), weights(whole), rtol=0, atol=0)
    assert pw.train(clean, seed=1, **options).module.log_lambda != whole.module.log_lambda
    with pytest.raises(pw.InputError, match="other settings"):
        pw.train(clean, checkpoint=tmp_path / "run", **options | {"peak": 7})


def test_a_fine_tuned_model_that_validates_worse_is_not_kept(clean):
    model = pw.train(clean, method="learned-prior", steps=3, learning_rate=5.0, **QUICK)
    start = pw.methods.LearnedPrior().trained(2)
    torch.testing.assert_close(weights(model), weights(start), rtol=0, atol=0)
    assert model.trained_for["steps"] == 0


@pytest.mark.parametrize(("least_gain", "kept_step"), [(0.15, 15), (20, 0)])
def test_a_prior_is_kept_only_for_a_clear_gain(least_gain, kept_step, tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "page.tif", 255 - data.page())
    monkeypatch.setitem(LEAST_GAIN, "clean", least_gain)
    untrained = pw.Model(PriorArchitecture().build(), PriorArchitecture())
    method = pw.methods.LearnedPrior(model=untrained)
    model = pw.train(tmp_path, method=method, steps=15, learning_rate=2e-3, **QUICK)
    assert model.trained_for["steps"] == kept_step


@pytest.mark.parametrize("with_clean", [True, False])
def test_pairs_or_noisy_images_alone_correct_a_bad_lambda(with_clean, clean, noisy):
    start = pw.train(clean, method=pw.methods.LeastSquares(iterations=4), steps=1, **QUICK)
    start.module.log_lambda.fill_(-3)
    options = QUICK | {"method": pw.methods.LeastSquares(model=start), "patch": 32}
    folder = clean if with_clean else None
    model = pw.train(folder, noisy=noisy, steps=30, learning_rate=0.02, **options)
    assert -2 < model.module.log_lambda < 2 and model.trained_for["validation_gain"] > 0


def test_a_researchers_own_parts_are_trained_and_used(clean):
    class Dim:
        def forward(self, x):
            return x / 2

        adjoint = forward

    network = nn.Sequential(nn.Conv2d(1, 1, 1), nn.Sigmoid())
    solver = pw.UnrolledSolver(network, lambda x, threshold: x.relu(), Dim(), accelerated=False)
    model = pw.train(clean, method=solver, loss=nn.functional.l1_loss, steps=30, **QUICK)
    assert model.module.log_gamma > 0 and solver.log_gamma == 0
    method = pw.methods.LearnedWeights.paper(model=model, iterations=60)
    restored = pw.restore(np.full((16, 16), 40), method=method, noise=pw.Noise())
    np.testing.assert_allclose(restored.image, 80, rtol=0.02)


def test_memory_does_not_grow_with_the_folder(clean, monkeypatch):
    monkeypatch.setattr(folders, "CACHE_BYTES", 25_000)
    folder = folders.Folder(clean, 2)
    list(folder.scanning())
    assert len(folder.files) == 4 and sum(x.nbytes for x in folder._cache.values()) <= 25_000


def test_bad_folders_and_methods_say_what_to_change(clean, tmp_path):
    for options, message in [
        ({"folder": tmp_path}, "no usable image"),
        ({"folder": tmp_path / "missing"}, "not a folder"),
        ({"folder": clean, "method": "rl"}, "nothing to train"),
        ({"folder": clean, "psf": pw.psf.Gaussian((1, 1, 1))}, "not a stack"),
    ]:
        with pytest.raises(pw.InputError, match=message):
            pw.train(**options)


@pytest.mark.parametrize("shape", [(48, 48), (12, 24, 24)])
@pytest.mark.parametrize("kind", scenes.KINDS, ids=lambda kind: kind.__name__)
def test_generated_scenes_are_light_with_structure(kind, shape):
    scene = kind(np.random.default_rng(0), shape)
    assert np.isfinite(scene).all() and scene.min() > -1e-6 and scene.std() > 0


def test_a_shipped_course_gives_every_weight_a_gradient():
    task = task_for(COURSES["learned-wls"], [], torch.device("cpu"))
    example = task.batch(0)
    task.cost(example, task.estimate(example)).backward()
    assert all(0 < p.grad.norm() < np.inf for p in task.model.module.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("method", ["learned-wls", "learned-prior"])
def test_the_gpu_trains_as_the_cpu_does(method, clean):
    def curve(device):
        job = training(clean, method=method, psf=PSF, steps=60, device=device)
        *_, last = islice(job, 1000)
        return [loss for _, loss in last.validation_losses]

    # The two draw different noise.
    np.testing.assert_allclose(curve("cuda"), curve("cpu"), atol=0.3)
