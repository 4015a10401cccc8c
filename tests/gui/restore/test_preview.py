import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qtpy.QtCore import QCoreApplication, QEvent
from qtpy.QtWidgets import QApplication, QWidget

import photonwise as pw
from photonwise.gui.restore import previewing
from photonwise.gui.restore.widget import RestoreWidget
from photonwise.gui.simulate import SimulateWidget
from photonwise.gui.train.widget import TrainWidget
from photonwise.methods import METHODS


@pytest.fixture
def picture(restore, made, qtbot):
    """Waits for the preview to catch up, and returns its one layer."""

    def wait():
        qtbot.waitUntil(lambda: not restore.preview.busy, timeout=60_000)
        assert restore.preview.message.text() == ""
        (layer,) = made("preview")
        return layer

    return wait


def assert_matches(preview, layer, full):
    """The preview shows what the full run gives at the place where it lies."""
    corner = np.rint(layer.world_to_data(preview.data_to_world([0] * layer.ndim))).astype(int)
    region = tuple(slice(a, a + n) for a, n in zip(corner, preview.data.shape, strict=False))
    assert_allclose(preview.data, full[region], atol=0.005 * np.ptp(full))
    return region


def test_the_preview_follows_sliders_panning_and_slices(model, restore, picture, shot):
    series = np.stack([np.tile(shot.image, (2, 2)) + 4 * t for t in range(5)])
    layer = model.add_image(series, scale=(1, 2, 2), translate=(0, 10, -6))
    model.scene.camera.zoom = 8
    restore.preview.switch.click()
    first = picture()
    before = assert_matches(
        first, layer, pw.restore(series, recipe=restore.request().recipe()).image
    )
    assert first.data.shape[0] == 1 and first.data.size < series[0].size / 4

    restore.method.form.fields["strength"].slider.value = 60
    model.scene.camera.center = (0, 80, 90)
    model.dims.set_current_step(0, 4)
    assert picture() is first
    after = assert_matches(
        first, layer, pw.restore(series, recipe=restore.request().recipe()).image
    )
    assert after[0] == slice(4, 5) and after[1] != before[1] and after[2] != before[2]

    restore.preview.switch.click()
    assert list(model.layers) == [layer]


def test_a_drawn_rectangle_is_previewed_in_colour(model, restore, picture, shot, recipe):
    colours = np.dstack([shot.image, shot.image[::-1], shot.image[:, ::-1]])
    layer = model.add_image(colours, rgb=True)
    restore.preview.draw.click()
    model.layers["preview region"].add_rectangles([[20, 30], [50, 70]])
    region = assert_matches(picture(), layer, pw.restore(colours, recipe=recipe).image)
    assert region == (slice(20, 51), slice(30, 71))
    model.layers["preview region"].add_rectangles([[0, 0], [9, 19]])
    assert picture().data.shape == (10, 20, 3)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_previews_what_its_full_run_gives(model, restore, picture, shot, method):
    layer = model.add_image(np.tile(shot.image[:48], (1, 3)))
    restore.method.choose(method)
    restore.method.defaults.click()
    restore.preview.region.choose(model.add_shapes([[10, 150], [40, 190]]))
    restore.preview.switch.click()
    assert_matches(
        picture(), layer, pw.restore(layer.data, recipe=restore.request().recipe()).image
    )


def test_new_pixels_or_a_painted_mask_are_previewed(model, restore, picture, shot, recipe):
    layer = model.add_image(shot.image)
    labels = model.add_labels(np.zeros(shot.image.shape, int))
    restore.inputs.mask.choose(labels)
    restore.preview.switch.click()
    picture()
    layer.data = shot.image[::-1]
    assert_matches(picture(), layer, pw.restore(layer.data, recipe=recipe).image)
    labels.paint((40, 40), 1)
    full = pw.restore(layer.data, recipe=recipe, mask=labels.data == 0)
    assert_matches(picture(), layer, full.image)


def test_a_plane_of_a_stack_sees_the_planes_around_it(model, restore, picture, shot):
    stack = np.stack([np.roll(shot.image[:40, :40], 3 * z, 0) for z in range(9)])
    layer = model.add_image(stack)
    restore.psf.assign(pw.psf.Gaussian((1.5, 1, 1)))
    restore.preview.switch.click()
    assert_matches(picture(), layer, pw.restore(stack, recipe=restore.request().recipe()).image)


def test_a_change_reuses_what_it_did_not_touch(model, restore, picture, shot, monkeypatch):
    plans, planning = [], previewing.planning
    monkeypatch.setattr(
        previewing, "planning", lambda *a, **k: plans.append(k["recipe"]) or planning(*a, **k)
    )
    layer = model.add_image(shot.image)
    restore.noise.assign(None)
    restore.preview.switch.click()
    picture()
    restore.method.form.fields["strength"].slider.value = 150
    model.scene.camera.zoom *= 3
    picture()
    assert len(plans) == 1
    restore.method.form.fields["momentum"].editor.value = False
    picture()
    restore.psf.forms.current.fields["sigma"].slider.value = 120
    preview = picture()
    assert [plan.noise is None for plan in plans] == [True, False, False]  # calibrated once
    assert_matches(preview, layer, pw.restore(shot.image, recipe=restore.request().recipe()).image)


def test_a_bad_setting_takes_the_picture_down(model, restore, picture, made, shot, qtbot):
    model.add_image(shot.image)
    restore.preview.switch.click()
    picture()
    field = restore.method.form.fields["strength"].editor
    field.value = "-1"
    field.native.editingFinished.emit()
    qtbot.waitUntil(lambda: restore.preview.message.text().startswith("strength must be"))
    assert not made("preview")


def test_deleting_the_preview_switches_it_off(model, restore, picture, shot):
    model.add_image(shot.image)
    restore.preview.switch.click()
    model.layers.remove(picture())
    assert not restore.preview.switch.isChecked()


def census():
    """How many Python objects, widgets and threads there are, once garbage has gone."""
    for _ in range(2):
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
    return np.array(
        [len(gc.get_objects()), len(QApplication.allWidgets()), threading.active_count()]
    )


def test_two_hundred_changes_leak_nothing(model, restore, picture, shot, qtbot):
    model.add_image(shot.image[:32, :32])
    restore.preview.switch.click()
    slider = restore.method.form.fields["strength"].slider

    def drag(positions):
        for position in positions:
            with qtbot.waitSignal(restore.preview.shown):
                slider.value = position
        picture()
        return census()

    before = drag(range(1, 6))
    objects, widgets, threads = drag(range(200)) - before
    assert objects < 200 and widgets <= 0 and threads <= 0  # under one object a change
    assert len(model.layers) == 2


def test_twenty_openings_leak_nothing(model, shot, recipe, qtbot):
    model.add_image(shot.image[:32, :32])
    window = QWidget()
    qtbot.addWidget(window)

    def open_and_close(times):
        for _ in range(times):
            docks = [kind(model) for kind in (RestoreWidget, SimulateWidget, TrainWidget)]
            for dock in docks:
                dock.setParent(window)
            docks[0].assign(recipe)
            with qtbot.waitSignal(docks[0].preview.shown):
                docks[0].preview.switch.click()
            while docks:
                docks.pop().setParent(None)
        del dock
        qtbot.waitUntil(lambda: not any("photonwise" in t.name for t in threading.enumerate()))
        return census()

    before = open_and_close(2)
    objects, widgets, threads = open_and_close(20) - before
    assert objects < 20 * 50 and widgets <= 0 and threads <= 0  # one dock is thousands of objects
    assert len(model.layers) == 1
