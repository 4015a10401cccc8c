"""Each command gives what its function gives."""

import csv
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import photonwise as pw
from photonwise.io import write


def pixels(name):
    return pw.read(name).data


def test_a_simulated_file_is_restored_without_typing_its_psf_or_noise(command):
    command("simulate clean.tif -o shot.tif --truth truth.tif --length 7 --r 9 --peak 30 --seed 4")
    shot = pw.simulate(pixels("clean.tif"), pw.psf.Motion(7), peak=30, noise=pw.Noise(r=9), seed=4)
    assert_array_equal(pixels("shot.tif"), shot.image)
    assert_array_equal(pixels("truth.tif"), shot.truth)

    assert command("restore shot.tif -o a.ome.zarr --method rl --weights --residual")[0] == 0
    result = pw.restore(shot.image, shot.psf, noise=shot.noise, method="rl")
    assert_array_equal(pixels("a.ome.zarr"), result.image)
    assert_array_equal(pixels("a.weights.ome.zarr"), result.weights)
    assert_array_equal(pixels("a.residual.ome.zarr"), result.residual)
    assert pw.load_recipe("a.ome.zarr") == result.recipe


def test_a_png_with_a_psf_file_and_part_of_the_noise(command):
    command("simulate clean.tif -o shot.png --gain 2 --offset 10")
    command("psf --sigma 1.3 -o psf.tif")
    assert command("restore shot.png --psf psf.tif --offset 10 --method rl -o a.png")[0] == 0
    noise = pw.calibrate(pixels("shot.png"), offset=10)
    result = pw.restore(pixels("shot.png"), "psf.tif", method="rl", noise=noise)
    assert_array_equal(pixels("a.png"), result.image.round())


def test_options_override_a_recipe_and_an_output_reproduces_itself(command):
    command("simulate clean.tif -o shot.tif")
    command("restore shot.tif -o a.tif --method ls --paper --lam 0.5 --save-recipe a.toml")
    command("restore shot.tif -o b.tif --recipe a.tif")
    assert_array_equal(pixels("a.tif"), pixels("b.tif"))
    command("restore shot.tif -o c.tif --recipe a.toml --strength 2 --sigma 2 --no-hot-pixels")
    recipe = pw.load_recipe("a.toml")
    assert recipe.method.algorithm == "paper"
    changes = {"method": recipe.method.replace(strength=2), "psf": pw.psf.Gaussian(2)}
    assert pw.load_recipe("c.tif") == recipe.replace(hot_pixels=False, **changes)


def test_repeated_options_are_for_each_channel_and_metadata_is_kept(command):
    clean = pixels("clean.tif")
    write("two.tif", pw.Image(np.stack([clean, clean]), "CYX", {"Y": 0.1, "X": 0.1}, ("a", "b")))
    write("mask.tif", pw.Image(clean > 25, "YX"))
    optics = "--na 1.4 --emission 500 --emission 650"
    noise = "--poisson --gain 1 --gain 3"
    command(f"restore two.tif -o a.tif {optics} {noise} --method rl --mask mask.tif --weights")
    recipe, restored = pw.load_recipe("a.tif"), pw.read("a.tif")
    assert [(psf.emission, psf.pixel_size) for psf in recipe.psf] == [(500, 0.1), (650, 0.1)]
    assert recipe.noise == (pw.Noise(), pw.Noise(gain=3))
    assert (restored.spacing, restored.channel_names) == ({"Y": 0.1, "X": 0.1}, ("a", "b"))
    assert_array_equal(pixels("a.weights.tif")[1] > 0, clean > 25)


def test_a_folder_lists_its_failures_and_exits_with_one(command):
    command("simulate clean.tif -o in/good.tif")
    Path("in/bad.png").write_text("not a picture")
    status, printed, errors = command("restore in -o out --method rl --format ome.zarr")
    assert (status, printed) == (1, "1 restored, 0 already finished, 1 failed.\n")
    assert "bad.png is truncated" in errors.splitlines()[-1]
    assert pixels("out/good.ome.zarr").mean() == pytest.approx(pixels("in/good.tif").mean(), 0.02)


def test_calibrate_writes_a_recipe_with_the_noise(command):
    command("simulate clean.tif -o shot.tif --gain 4 --offset 100")
    status, printed, _ = command("calibrate shot.tif --offset 100 -o camera.toml")
    noise = pw.calibrate(pixels("shot.tif"), offset=100)
    assert (status, pw.load_recipe("camera.toml").noise) == (0, noise)
    assert f"gain {noise.gain:.3g}, offset 100" in printed


def test_psf_from_optics(command):
    command("psf --na 1.2 --emission 520 --pixel-size 0.1 --z-step 0.3 --planes 3 -o psf.tif")
    optics = pw.psf.Optics(na=1.2, emission=520, pixel_size=0.1, z_step=0.3, planes=3)
    assert_array_equal(pixels("psf.tif"), optics.kernel().values)
    assert pw.read("psf.tif").spacing == {"Z": 0.3, "Y": 0.1, "X": 0.1}


def test_psf_from_beads(command):
    points = np.zeros((128, 128))
    points[32::64, 32::64] = 1
    shot = pw.simulate(
        points, pw.psf.Gaussian(2), peak=1e5, noise=pw.Noise(offset=100, read_noise=2)
    )
    write("beads.tif", pw.Image(shot.image, "YX"))
    assert "4 beads" in command("psf --beads beads.tif -o psf.tif")[2]
    assert_array_equal(pixels("psf.tif"), pw.psf.from_beads(shot.image).kernel().values)


def test_compare_ranks_as_the_function_does(command):
    command("simulate clean.tif -o shot.tif --truth truth.tif")
    assert command("compare shot.tif --methods rl,ls --reference truth.tif -o table.csv")[0] == 0
    options = {"methods": ["rl", "ls"], "reference": pixels("truth.tif"), "noise": pw.Noise()}
    comparison = pw.compare(pixels("shot.tif"), pw.psf.Gaussian(), **options)
    _, *rows = csv.reader(Path("table.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row[0] for row in rows] == list(comparison.ranking)
    assert float(rows[0][1]) == pytest.approx(comparison.rows()[0][1], abs=0.01)


def test_train_gives_the_functions_model_and_restore_takes_it(command):
    write("photos/a.tif", pw.read("clean.tif"))
    options = "--method ls --steps 2 --batch 1 --patch 16 --peak 20 --device cpu"
    assert command(f"train photos -o model.safetensors {options}")[0] == 0
    schedule = {"steps": 2, "batch": 1, "patch": 16, "device": "cpu"}
    model = pw.train("photos", method="ls", psf=pw.psf.Gaussian(), peak=20, **schedule)
    assert pw.Model.load("model.safetensors").module.log_lambda == model.module.log_lambda
    assert not Path("model.checkpoint").exists()
    command("restore clean.tif --model model.safetensors --poisson --lam 1 -o a.tif")
    assert pw.load_recipe("a.tif").method.model == Path("model.safetensors").absolute()
