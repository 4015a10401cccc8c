"""Tiles, lazy results, and running out of memory."""

import dask.array as da
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import photonwise as pw
from photonwise.methods import METHODS
from photonwise.pipeline import fallback, streaming, tiles
from photonwise.pipeline.plan import planning
from photonwise.pipeline.restore import restoring
from photonwise.progress import finish

QUICK = pw.Recipe(
    method=pw.methods.RichardsonLucy(iterations=3),
    psf=pw.psf.Gaussian(1.3),
    noise=pw.Noise(),
    saturation=np.inf,
    level=20,
)
QUICK_3D = QUICK.replace(psf=pw.psf.Gaussian((1.5, 1, 1)))


def shot_of(shape, psf, peak=60):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2.5)
    return pw.simulate(0.05 * field.std() + field.clip(0), psf, peak=peak)


def decibels(estimate, other, truth):
    return 10 * np.log10(np.mean((estimate - truth) ** 2) / np.mean((other - truth) ** 2))


def plan_for(shape, axes, recipe):
    return finish(planning(np.broadcast_to(np.uint8(0), shape), recipe=recipe, axes=axes))


@pytest.mark.parametrize("method", METHODS)
def test_tiles_leave_no_seam(method):
    shot = shot_of((192, 200), QUICK.psf)
    whole = pw.restore(shot.image, shot.psf, method=method, noise=shot.noise)
    tiled = pw.restore(shot.image, recipe=whole.recipe, tile=96).image
    assert not np.array_equal(tiled, whole.image)
    assert abs(decibels(tiled, whole.image, shot.truth)) < 0.05
    for seam in (np.s_[94:98], np.s_[:, 94:98]):
        assert abs(decibels(tiled[seam], whole.image[seam], shot.truth[seam])) < 0.1


def test_tiles_leave_no_seam_in_depth():
    shot = shot_of((80, 40, 40), QUICK_3D.psf)
    recipe = QUICK_3D.replace(method=pw.methods.RichardsonLucy(iterations=10))
    whole, tiled = (pw.restore(shot.image, recipe=recipe, tile=t).image for t in (None, 40))
    assert not np.array_equal(tiled, whole)
    assert abs(decibels(tiled[38:42], whole[38:42], shot.truth[38:42])) < 0.05


@given(
    st.permutations("TCZYX").map("".join),
    st.lists(st.sampled_from([1, 2, 25, 47, 100]), min_size=3, max_size=3),
    st.none() | st.integers(1, 120),
    st.sampled_from([QUICK, QUICK_3D]),
)
def test_aligned_tiles_cover_every_pixel_once(axes, space, tile, recipe):
    size = dict(zip("TCZYX", (2, 2, *space), strict=True))
    plan = plan_for([size[axis] for axis in axes], axes, recipe)
    covered = np.zeros(plan.image.data.shape, np.uint8)
    for piece in tiles.tiles(plan, tile):
        covered[piece.outer][piece.crop] += 1
        for axis, overlap, step in zip(
            plan.layout.space, plan.overlap, plan.alignment, strict=True
        ):
            inner, outer = piece.inner[axes.index(axis)], piece.outer[axes.index(axis)]
            assert outer.start % step == 0
            assert outer.start == max(inner.start - overlap, 0)
            assert outer.stop == min(inner.stop + overlap, size[axis])
    assert (covered == 1).all()


@pytest.mark.parametrize(
    ("shape", "axes", "recipe"),
    [
        ((512, 2048, 2048), "ZYX", QUICK_3D),
        ((60_000, 80_000), "YX", QUICK),
        ((5000, 2, 512, 512), "TCYX", QUICK),
    ],
)
def test_a_large_image_is_tiled_unasked_and_with_little_waste(shape, axes, recipe):
    pieces = tiles.tiles(plan_for(shape, axes, recipe))
    voxels = [np.prod([part.stop - part.start for part in piece.outer]) for piece in pieces]
    assert tiles.MOST_VOXELS / 2 < max(voxels) <= tiles.MOST_VOXELS
    assert sum(voxels) < 3 * np.prod(shape)


@pytest.mark.parametrize("tile", [0, -5, 2.5, "big", (64, 64, 64)])
def test_a_bad_tile_size_is_named(tile):
    with pytest.raises(pw.InputError, match="tile must be"):
        pw.restore(np.ones((32, 32)), recipe=QUICK, tile=tile)


def test_excluded_pixels_in_an_overlap_count_once():
    image = shot_of((128, 64), QUICK.psf).image
    image[63, 5:8] = np.nan
    assert "3 missing pixels were left out." in pw.restore(image, recipe=QUICK, tile=64).notes


def test_a_dask_array_gives_a_lazy_result_with_the_same_pixels(monkeypatch):
    image = np.stack([shot_of((130, 150), QUICK.psf, peak).image for peak in (20, 50)], axis=-1)
    mask = np.arange(130 * 150).reshape(130, 150) % 97 > 0
    eager = pw.restore(image, recipe=QUICK, tile=48, mask=mask)
    restored, original = [], streaming.running_within_memory
    monkeypatch.setattr(
        streaming, "running_within_memory", lambda *a: restored.append(1) or original(*a)
    )
    lazy = pw.restore(da.from_array(image, chunks=37), recipe=QUICK, tile=48, mask=mask)
    assert not restored
    np.testing.assert_array_equal(lazy.image[:10, :10], eager.image[:10, :10])
    assert len(restored) == 1
    maps = da.compute(lazy.image, lazy.weights, lazy.residual)
    np.testing.assert_array_equal(maps, (eager.image, eager.weights, eager.residual))
    assert len(restored) == 1 + lazy.image.npartitions


def test_a_store_holds_the_maps_on_disk(tmp_path):
    image = shot_of((100, 100), QUICK.psf).image
    stored = finish(restoring(da.from_array(image), recipe=QUICK, tile=48, store=tmp_path))
    assert isinstance(stored.weights, da.Array)
    np.testing.assert_array_equal(stored.weights, pw.restore(image, recipe=QUICK, tile=48).weights)


def limit_memory(monkeypatch, gpu_pixels, cpu_pixels):
    """Pretend that there is a GPU, and that each device fails on more than so many pixels."""
    running = fallback.running

    def limited(plan, block, mask):
        if plan.device.type == "cuda" and block.size > gpu_pixels:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        if block.size > cpu_pixels:
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return running(fallback.replace(plan, device=torch.device("cpu")), block, mask)

    monkeypatch.setattr(fallback, "running", limited)
    monkeypatch.setattr("photonwise.pipeline.plan.choose_device", lambda _: torch.device("cuda"))


@pytest.mark.parametrize(("gpu_pixels", "words"), [(20_000, "smaller tiles"), (0, "CPU took over")])
def test_a_gpu_without_memory_gets_smaller_tiles_and_then_the_cpu(monkeypatch, gpu_pixels, words):
    shot = shot_of((2, 160, 200), QUICK.psf)
    whole = pw.restore(shot.image, recipe=QUICK, axes="TYX").image
    limit_memory(monkeypatch, gpu_pixels, np.inf)
    result = pw.restore(shot.image, recipe=QUICK, axes="TYX")
    assert words in result.notes[-1]
    assert abs(decibels(result.image, whole, shot.truth)) < 0.05


def test_no_memory_anywhere_is_an_error_and_not_a_black_image(monkeypatch):
    limit_memory(monkeypatch, 0, 0)
    with pytest.raises(MemoryError):
        pw.restore(np.ones((100, 100)), recipe=QUICK)
