import threading
import time

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import photonwise as pw
from photonwise.gui.fields import Field
from photonwise.gui.layers import facts
from photonwise.methods import METHODS
from photonwise.settings import declarations

ENDLESS = pw.methods.RichardsonLucy(iterations=100_000)


def test_with_no_image_the_user_is_told_to_open_one(press):
    assert press().startswith("Open an image first")


def test_a_wrong_setting_is_one_sentence_and_adds_nothing(model, restore, press, shot):
    model.add_image(shot.image)
    restore.psf.assign(pw.psf.Gaussian((1, 1, 1)))
    assert press().startswith("The PSF is 3-D but the image's axes are YX; give a 2-D PSF")
    assert len(model.layers) == 1


def test_only_the_chosen_methods_settings_are_shown(restore):
    restore.folds["method"].set_open(True)
    for name, method in METHODS.items():
        restore.method.choose(name)
        restore.method.defaults.click()
        fields = restore.method.forms.findChildren(Field)
        shown = [field.declared.name for field in fields if field.isVisibleTo(restore)]
        assert shown == [declared.name for declared in declarations(method)]
        assert restore.method.value == method()
        if restore.method.paper.isVisibleTo(restore):
            restore.method.paper.click()
            assert restore.method.value == method.paper()


def test_what_a_sample_carries_is_not_applied_to_the_next_image(model, restore, shot):
    carried = {"psf": pw.psf.Airy(4), "noise": pw.Noise(r=9)}
    model.add_image(shot.image, metadata={"photonwise": carried})
    recipe = restore.request().recipe()
    assert (recipe.psf, recipe.noise) == tuple(carried.values())
    model.add_image(shot.image)
    recipe = restore.request().recipe()
    assert (recipe.psf, recipe.noise) == (None, None)


def test_a_psf_that_was_just_made_is_chosen(model, restore, shot):
    image, made_psf = model.add_image(shot.image), pw.psf.Airy(4)
    stated = {"photonwise": {"role": "psf", "psf": made_psf}}
    model.add_image(made_psf.kernel().values, metadata=stated)
    assert (restore.inputs.image.value, restore.psf.value) == (image, made_psf)


@pytest.mark.parametrize("kind", ["placed", "rgba", "multiscale", "dask"])
def test_results_lie_exactly_on_the_layer(model, press, made, shot, recipe, kind):
    pixels = np.dstack([shot.image] * 3) if kind == "rgba" else shot.image
    data = {
        "placed": pixels,
        "rgba": np.dstack([pixels, np.ones_like(shot.image)]),
        "multiscale": [pixels, pixels[::2, ::2]],
        "dask": da.from_array(pixels, 48),
    }[kind]
    layer = model.add_image(data, scale=(0.2, 0.3), translate=(7, -4), units=("um", "um"))
    press()
    result = pw.restore(pixels, recipe=recipe)
    maps = {"restored": result.image, "weights": result.weights, "residual": result.residual}
    for role, values in maps.items():
        (added,) = made(role)
        assert_allclose(added.data, values, atol=1e-3)
        assert_allclose(added.extent.world, layer.extent.world)
        assert (added.units, added.rgb) == (layer.units, layer.rgb)


def test_a_lazy_layer_is_read_off_the_gui_thread_and_stays_lazy(model, press, made, shot):
    readers = []

    def read(block):
        readers.append(threading.current_thread())
        return block

    series = da.from_array(np.stack([shot.image] * 6), (1, -1, -1))
    model.add_image(series.map_blocks(read, meta=series._meta), contrast_limits=(0, 99))
    readers.clear()
    assert "temporary folder" in press()
    assert readers and threading.main_thread() not in readers
    readers.clear()
    assert isinstance(made()[0].data, da.Array)
    assert_allclose(made()[0].data.mean().compute(), shot.image.mean(), rtol=0.02)
    assert not readers  # looking at the result does not restore it again


@pytest.mark.parametrize("fate", ["renamed", "deleted"])
def test_a_result_belongs_to_the_layer_it_began_on(
    model, restore, settle, made, shot, recipe, fate
):
    layer = model.add_image(shot.image, name="cells", translate=(5, 5))
    restore.run.click()
    layer.name = "other"
    if fate == "deleted":
        model.layers.remove(layer)
    impostor = model.add_image(np.zeros((9, 9)), name="cells")
    settle(restore)
    assert_array_equal(made()[0].data, pw.restore(shot.image, recipe=recipe).image)
    assert tuple(made()[0].translate) == (5, 5)
    assert not impostor.data.any()


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_no_work_is_left_running(model, restore, made, shot, qtbot, how):
    model.add_image(shot.image)
    restore.method.assign(ENDLESS)
    restore.run.click()
    qtbot.waitUntil(lambda: restore.convergence.isVisibleTo(restore), timeout=30_000)
    (curve,) = restore.convergence.series.values()
    assert curve.yData[-1] < curve.yData[0]
    restore.status.cancel.click() if how == "cancel" else restore.setParent(None)

    def is_idle():
        before = time.process_time()
        time.sleep(0.1)
        return time.process_time() - before < 0.01

    qtbot.waitUntil(is_idle)
    assert not made()


def test_split_channels_are_restored_together(model, restore, press, made, shot, recipe):
    channels = np.stack([shot.image, shot.image[::-1]])
    layers = model.add_image(channels, channel_axis=0, colormap=["green", "magenta"])
    recipe = recipe.replace(psf=(shot.psf, pw.psf.Gaussian(2)))
    restore.assign(recipe)
    assert restore.inputs.layers == layers
    press()
    assert_array_equal([x.data for x in made()], pw.restore(channels, recipe=recipe).image)
    assert [x.colormap.name for x in made()] == ["green", "magenta"]


def test_unrelated_layers_are_not_taken_for_channels(model, restore, shot):
    model.add_image(shot.image)
    second = model.add_image(shot.image)
    assert restore.inputs.layers == [second]


def test_axes_are_shown_and_can_be_corrected(model, restore, press, made, shot):
    model.add_image(np.stack([shot.image[:32, :32]] * 6))
    assert restore.inputs.axes.placeholderText() == "TYX (a guess)"
    restore.psf.assign(pw.psf.Gaussian((1, 1, 1)))
    assert restore.inputs.axes.placeholderText() == "ZYX (a guess)"
    restore.inputs.axes.setText("zx")
    assert "give one letter for each of its 3 axes" in press()
    restore.inputs.axes.setText("yzx")
    press()
    assert facts(made()[0])["recipe"].axes == "YZX"


def test_painted_pixels_get_no_weight(model, restore, press, made, shot):
    model.add_image(shot.image)
    painted = np.zeros(shot.image.shape, np.uint8)
    painted[10:14, 20:30] = 2
    restore.inputs.mask.choose(model.add_labels(painted))
    press()
    assert_array_equal(made("weights")[0].data == 0, painted > 0)


def test_side_by_side_lines_up_every_result_and_goes_back(model, restore, press, shot):
    model.add_image(shot.image, name="in")
    press()
    restore.method.assign(pw.methods.LeastSquares(lam=1, iterations=2))
    press()
    before = [(layer.name, layer.visible) for layer in model.layers]
    model.canvas.size = (600, 1000)
    restore.side_by_side.click()
    assert model.canvas.grid.actual_shape(model.layers) == (2, 3)
    assert [x.name.removesuffix(" · in") for x in model.layers if x.visible] == [
        *("in", "rl", "ls"),
        *("residual of ls", "weights of rl", "weights of ls"),
    ]
    restore.side_by_side.click()
    assert [(layer.name, layer.visible) for layer in model.layers] == before
