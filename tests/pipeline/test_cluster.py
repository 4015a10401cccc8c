import os

import dask.array as da
import numpy as np
import psutil
import pytest
import tifffile
from distributed import Client, LocalCluster

import photonwise as pw
from photonwise.cli import main
from photonwise.pipeline.restore import restoring
from photonwise.progress import finish

RECIPE = pw.Recipe(
    method=pw.methods.RichardsonLucy(iterations=5),
    psf=pw.psf.Gaussian(1.3),
    noise=pw.Noise(),
    saturation=np.inf,
    level=30,
)
IMAGE = np.random.default_rng(0).poisson(30, (200, 256)).astype(np.uint16)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as running:
        yield running


@pytest.fixture(scope="module")
def local():
    return pw.restore(IMAGE, recipe=RECIPE, tile=64).image


def tasks_done(cluster):
    return sum(prefix.state_counts["memory"] for prefix in cluster.scheduler.task_prefixes.values())


def assert_same(found, expected):
    # A worker has one thread, and sums may round otherwise than with several.
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("names", ["a", "abc"])
def test_the_command_shares_out_tiles_or_files(cluster, local, tmp_path, names):
    pw.save_recipe(RECIPE, tmp_path / "recipe.toml")
    (tmp_path / "in").mkdir()
    for name in names:
        tifffile.imwrite(tmp_path / "in" / f"{name}.tif", IMAGE)
    before = tasks_done(cluster)
    arguments = ["restore", tmp_path / "in", "--recipe", tmp_path / "recipe.toml", "--tile", 64]
    arguments += ["-o", tmp_path / "out", "--scheduler", cluster.scheduler_address]
    assert main([str(argument) for argument in arguments]) == 0
    assert tasks_done(cluster) - before >= 3
    for name in names:
        assert_same(pw.read(tmp_path / "out" / f"{name}.ome.tif").data, local)


def test_a_lazy_result_is_computed_on_the_active_client(cluster, local, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, compression="zlib")
    with Client(cluster):
        lazy = pw.restore(pw.read(tmp_path / "a.tif", lazy=True), recipe=RECIPE, tile=64).image
        assert isinstance(lazy, da.Array)
        assert_same(lazy.compute(), local)


def test_a_worker_may_be_killed_midway(cluster, local):
    with Client(cluster) as client:
        victims = [psutil.Process(min(client.run(os.getpid).values()))]

        def kill_once(report):
            if victims and 2 <= report.done < report.total:
                victims.pop().kill()

        result = finish(restoring(IMAGE, recipe=RECIPE, tile=64), kill_once)
    assert not victims
    assert_same(result.image, local)
