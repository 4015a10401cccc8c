import re
from base64 import b64decode

import dask.array as da
import imagecodecs
import numpy as np
import pytest

import photonwise as pw
from photonwise.pipeline.display import pictures


def decoded(html):
    found = re.findall(r'base64,(\S+)" alt="([^"]*)"', html)
    return {caption: imagecodecs.png_decode(b64decode(png)) for png, caption in found}


def test_a_result_shows_its_input_reconstruction_and_weights():
    ramp = np.clip(np.linspace(-400, 600, 32), 10, 200)
    image = np.random.default_rng(0).poisson(ramp, (24, 32))
    result = pw.restore(image, pw.psf.Gaussian(1), method="rl", noise=pw.Noise())
    shown = decoded(result._repr_html_())
    assert list(shown) == ["input", "reconstruction", "weights"]
    for picture in (shown["input"], shown["reconstruction"]):
        assert picture[:, :8].mean() < 40 and picture[:, -8:].mean() > 180
    assert shown["weights"][:, :8, 1].mean() > 4 * shown["weights"][:, -8:, 1].mean()


@pytest.mark.parametrize("axes", ["CZYX", "ZYXC"])
def test_the_middle_plane_is_shown_with_two_channels_as_magenta_and_green(axes):
    stack = np.zeros((2, 5, 8, 8))
    stack[0, 2, :4], stack[1, 2, 4:] = 10, 1000
    stack = da.from_array(stack.transpose(["CZYX".index(axis) for axis in axes]))
    picture = decoded(pictures(pw.Image(stack, axes), {"it": stack}))["it"]
    assert picture[0, 0].tolist() == [255, 0, 255] and picture[7, 0].tolist() == [0, 255, 0]


def test_names_stay_text():
    found = pw.compare(np.eye(8), methods={"<b>": lambda image, psf: image}, noise=pw.Noise())
    assert "<b>" not in found._repr_html_() and "&lt;b&gt;" in found._repr_html_()
