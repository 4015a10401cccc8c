import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import photonwise as pw
from photonwise.errors import explain
from photonwise.image import Layout, as_image, guess_axes


@pytest.mark.parametrize(
    ("shape", "psf_dimensions", "axes"),
    [
        ((40, 50), 2, "YX"),
        ((3, 40, 50), 2, "CYX"),
        ((40, 50, 3), 2, "YXC"),
        ((20, 40, 50), 2, "TYX"),
        ((20, 40, 50), None, "TYX"),
        ((3, 40, 50), 3, "ZYX"),
        ((20, 2, 40, 50), 3, "ZCYX"),
        ((2, 20, 40, 50), 3, "CZYX"),
        ((9, 2, 20, 40, 50), 3, "TCZYX"),
        ((20, 40, 50, 3), 3, "ZYXC"),
    ],
)
def test_unnamed_axes_follow_the_rule(shape, psf_dimensions, axes):
    assert guess_axes(shape, psf_dimensions) == axes


def test_doubtful_axes_are_asked_for():
    with pytest.raises(pw.InputError, match="name the axes"):
        guess_axes((2, 3, 40, 50), 3)


@pytest.mark.parametrize("axes", ["YX", "ZZYX", "TCYZ", "T1YX"])
def test_wrong_axes_are_refused(axes):
    with pytest.raises(pw.InputError, match="axes"):
        as_image(np.zeros((2, 3, 4, 5)), axes)


@given(st.permutations("TCZYX"), st.sampled_from(["YX", "ZYX"]))
def test_layout_finds_the_channels_and_goes_back(letters, space):
    axes = "".join(letters)
    array = np.arange(720).reshape([{"T": 2, "C": 3, "Z": 4, "Y": 5, "X": 6}[a] for a in axes])
    layout = Layout(axes, space)
    gathered = layout.gather(array)
    assert gathered[:, 1].sum() == array.take(1, axes.index("C")).sum()
    np.testing.assert_array_equal(layout.scatter(gathered, array.shape), array)


def test_a_bad_setting_is_explained_in_a_sentence():
    with pytest.raises(ValueError) as raised:
        pw.methods.NegativeBinomialLp(tau=-1)
    assert explain(raised.value) == "tau must be greater than 0 or 'auto', not -1."


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, photonwise; print({'torch', 'napari', 'qtpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
