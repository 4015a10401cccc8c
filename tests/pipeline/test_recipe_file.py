import math
import shutil

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import photonwise as pw
from photonwise.methods import METHODS
from photonwise.pipeline.recipe_file import recipe_as_text, recipe_from_text

IMAGE = np.random.default_rng(0).poisson(30, (2, 40, 48))
KERNEL = pw.psf.Gaussian(1.2).kernel().values

methods = st.builds(
    lambda kind, s: kind(strength=s), st.sampled_from([*METHODS.values()]), st.floats(0.1, 9)
)
noises = st.builds(pw.Noise, gain=st.floats(1e-9, 1e9), r=st.sampled_from([3.1, math.inf]))
psfs = st.sampled_from(
    [
        pw.psf.Gaussian((2, 1, 1)),
        pw.psf.Airy(),
        pw.psf.Motion(7, 30),
        pw.psf.Optics(na=1.4, pixel_size=(0.1, 0.2)),
        pw.psf.Array(KERNEL, {"X": 0.1, "Y": 0.1}, origin=(5, 5), clean=False),
    ]
)


def one_or_each(values):
    return values | st.tuples(values, values)


def test_any_recipe_comes_back_from_a_file_and_from_an_annotation(tmp_path):
    @given(one_or_each(methods), st.none() | one_or_each(psfs), st.none() | one_or_each(noises))
    def check(method, psf, noise):
        recipe = pw.Recipe(method=method, psf=psf, noise=noise, saturation=(4095, math.inf))
        pw.save_recipe(recipe, tmp_path / "a.toml")
        assert pw.load_recipe(tmp_path / "a.toml") == recipe
        assert recipe_from_text(recipe_as_text(recipe), tmp_path / "elsewhere" / "a.tif") == recipe

    check()


@pytest.mark.parametrize("psf_name", ["here/bead.tif", "bead.tif"])
@pytest.mark.parametrize("name", ["recipe.toml", "out.ome.tif", "out.ome.zarr"])
def test_a_recipe_carries_its_psf_and_reproduces_its_result(tmp_path, psf_name, name):
    (tmp_path / "here").mkdir()
    tifffile.imwrite(tmp_path / psf_name, KERNEL)
    result = pw.restore(IMAGE, tmp_path / psf_name, method="rl", noise=pw.Noise())
    if name.endswith(".toml"):
        pw.save_recipe(result.recipe, tmp_path / "here" / name)
    else:
        pw.save_result(result, tmp_path / "here" / name)
        np.testing.assert_array_equal(pw.read(tmp_path / "here" / name).data, result.image)
    (tmp_path / "bead.tif").unlink(missing_ok=True)
    shutil.move(tmp_path / "here", tmp_path / "moved")
    again = pw.restore(IMAGE, recipe=pw.load_recipe(tmp_path / "moved" / name))
    np.testing.assert_array_equal(again.image, result.image)


def test_a_model_in_memory_travels_with_its_recipe(tmp_path):
    architecture = pw.methods.LearnedWeights().architecture()
    method = pw.methods.LearnedWeights(model=pw.Model(architecture.build(), architecture), lam=1)
    result = pw.restore(IMAGE, method=method, noise=pw.Noise())
    pw.save_recipe(result.recipe, tmp_path / "a.toml")
    pw.save_result(result, tmp_path / "a.tif")
    for name in ("a.toml", "a.tif"):
        again = pw.restore(IMAGE, recipe=pw.load_recipe(tmp_path / name))
        np.testing.assert_array_equal(again.image, result.image)


def test_a_short_recipe_from_notepad_is_read(tmp_path):
    text = '\ufeffmethod = "RL"\r\nnoise = "auto"\r\npsf = \'beads\\green.tif\'\r\n'
    (tmp_path / "a.toml").write_bytes(text.encode())
    expected = pw.Recipe(method="rl", psf=pw.psf.File(tmp_path / "beads" / "green.tif"))
    assert pw.load_recipe(tmp_path / "a.toml") == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("metod = 'rl'", "metod is not a setting; there are method, psf, noise"),
        ("method = 'rll'", "method.name must be one of ls, .*not 'rll'"),
        ("[method]\nname = 'rl'\niters = 3", "method.iters is not a setting.*iterations"),
        ("[method]\nname = 'rl'\nstrength = 500", "method.strength must be .* 100, not 500"),
        ("[[noise]]\n[[noise]]\ngain = -1", r"noise\[1\].gain must be greater than 0"),
        ("[noise]\nhot_pixels = false", "hot_pixels belongs above the first table"),
        ("[psf]\nsigma = 1", "psf.kind must be one of gaussian.*missing"),
        ("[psf]\nkind = 'file'", "psf.path is missing"),
        ("psf = 1.3", "psf must be a table"),
        ("", "no settings"),
        ("axes = 'YXC.'", "must hold Y and X"),
        ("axes =\u00a0'YX'", r"line 1.*\\xa0"),
        ("format_version = 2", "update photonwise"),
        ('psf = "C:\\Users\\a.tif"', "line 1.*single quotes"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_what_is_allowed(tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(pw.InputError, match=f"mine.toml.*{words}"):
        pw.load_recipe(tmp_path / "mine.toml")
