import numpy as np
import pytest
import tifffile
import zarr
from scipy import ndimage

import photonwise as pw
from photonwise.io import write
from photonwise.pipeline.batch import Batch, restoring_files
from photonwise.pipeline.export import Output
from photonwise.progress import finish

AUTOMATIC = pw.Recipe(method="rl", psf=pw.psf.Gaussian(1.3))
STATED = AUTOMATIC.replace(
    method=pw.methods.RichardsonLucy(iterations=3), noise=pw.Noise(gain=2, offset=100)
)


def save(path, peak=50, seed=0, noise=STATED.noise, side=64):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), 6)
    shot = pw.simulate(
        field.clip(0) + field.std() / 4, STATED.psf, peak=peak, noise=noise, seed=seed
    )
    path.parent.mkdir(exist_ok=True, parents=True)
    tifffile.imwrite(path, shot.image.round().astype(np.uint16))


@pytest.fixture
def run(tmp_path):
    def restore(recipe=STATED, **options):
        return finish(restoring_files([tmp_path / "in"], tmp_path / "out", recipe, **options))

    return restore


def listing(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())


def test_control_and_treated_get_one_treatment_and_keep_their_ratio(tmp_path, run):
    for seed, (name, peak) in enumerate([("control", 20), ("treated", 200)]):
        save(tmp_path / "in" / f"{name}.tif", peak, seed, side=256)
    report = run(AUTOMATIC)
    assert report.recipe.noise.gain == pytest.approx(2, rel=0.1)
    assert [pw.load_recipe(path).replace(axes=None) for path in report.written] == [
        report.recipe
    ] * 2
    assert not [note for note in report.notes if "variance" in note]
    before, after = (
        [np.mean(pw.read(path).data, dtype=float) - 100 for path in paths]
        for paths in (sorted((tmp_path / "in").iterdir()), report.written)
    )
    assert after[1] / after[0] == pytest.approx(before[1] / before[0], rel=0.02)

    report = run(AUTOMATIC, batch=Batch(each=True), output=Output(overwrite=True))
    assert len({pw.load_recipe(path).method.iterations for path in report.written}) == 2


def test_a_file_from_another_detector_is_reported_and_spoils_no_other(tmp_path, run):
    for seed, gain in enumerate([2, 2, 2, 5, 30]):
        save(tmp_path / "in" / f"{seed}.tif", 50, seed, pw.Noise(gain=gain, offset=100), 192)
    report = run(AUTOMATIC)
    assert report.recipe.noise.gain == pytest.approx(2, rel=0.1)
    (mild,) = (note for note in report.notes if "recipe's variance" in note)
    (failure,) = report.failures
    assert "3.tif: Its noise has 2." in mild
    assert "4.tif: Its noise has 1" in failure
    assert len(listing(tmp_path / "out")) == 4


def test_a_bad_file_is_listed_and_the_rest_are_restored(tmp_path, run):
    for name in ("a.tif", "b.tif", "day 2/a.tif"):
        save(tmp_path / "in" / name)
    (tmp_path / "in" / "b.tif").write_bytes((tmp_path / "in" / "a.tif").read_bytes()[:500])
    (tmp_path / "in" / "notes.txt").touch()
    report = run()
    assert report.summary == "2 restored, 0 already finished, 1 failed."
    assert "b.tif is truncated" in report.failures[0]
    assert listing(tmp_path / "out") == ["a.ome.tif", "day 2/a.ome.tif"]


def test_a_second_run_skips_what_is_finished_and_treats_new_files_alike(tmp_path, run):
    save(tmp_path / "in" / "a.tif", side=128)
    first = run(AUTOMATIC)
    alone = pw.restore(pw.read(tmp_path / "in" / "a.tif"), recipe=AUTOMATIC)
    np.testing.assert_array_equal(pw.read(first.written[0]).data, alone.image)
    written = first.written[0].stat().st_mtime_ns
    save(tmp_path / "in" / "b.tif", peak=500, seed=1, side=128)
    second = run(AUTOMATIC)
    assert (second.skipped, first.written[0].stat().st_mtime_ns) == (first.written, written)
    assert pw.load_recipe(second.written[0]) == pw.load_recipe(first.written[0])


@pytest.mark.parametrize("change", ["settings", "image", "output"])
def test_an_output_from_elsewhere_is_neither_finished_nor_overwritten(tmp_path, run, change):
    save(tmp_path / "in" / "a.tif")
    (path,) = run().written
    if change != "settings":
        save(tmp_path / "in" / "a.tif" if change == "image" else path, seed=1)
    content = path.read_bytes()
    report = run(STATED.replace(hot_pixels=change != "settings"))
    assert "a.ome.tif exists" in report.failures[0]
    assert path.read_bytes() == content


def test_cancelling_at_any_moment_leaves_only_finished_files(tmp_path, run):
    for name in "ab":
        save(tmp_path / "in" / f"{name}.tif")
    options = {"output": Output(weights=True), "tile": 32}
    steps = len(list(restoring_files([tmp_path / "in"], tmp_path / "all", STATED, **options)))
    for stop in range(1, steps, 3):
        job = restoring_files([tmp_path / "in"], tmp_path / f"{stop}", STATED, **options)
        list(zip(range(stop), job, strict=False))
        job.close()
        assert listing(tmp_path / f"{stop}") in ([], ["a.ome.tif", "a.weights.ome.tif"])


def test_scenes_and_files_with_one_stem_each_get_an_output(tmp_path, run):
    save(tmp_path / "in" / "a.tif")
    image = pw.read(tmp_path / "in" / "a.tif")
    write(tmp_path / "in" / "a.png", image)
    with tifffile.TiffWriter(tmp_path / "in" / "b.ome.tif") as writer:
        for name in ("left", "../../right"):
            writer.write(image.data, metadata={"Name": name})
    run()
    names = ["a.png", "a.tif", "b.0-left", "b.1-right"]
    assert listing(tmp_path / "out") == [f"{name}.ome.tif" for name in names]


def test_outputs_inside_the_input_folder_are_not_inputs(tmp_path):
    save(tmp_path / "a.tif")
    for expected in ("1 restored, 0 already", "0 restored, 1 already"):
        report = finish(restoring_files([tmp_path], tmp_path / "out", STATED))
        assert report.summary.startswith(expected)


def test_an_input_is_never_replaced(tmp_path):
    save(tmp_path / "a.ome.tif")
    content = (tmp_path / "a.ome.tif").read_bytes()
    job = restoring_files([tmp_path / "a.ome.tif"], tmp_path, STATED, output=Output(overwrite=True))
    assert "is an input" in finish(job).failures[0]
    assert (tmp_path / "a.ome.tif").read_bytes() == content


def test_each_field_of_a_plate_gets_an_output(tmp_path, run):
    zarr.create_group(tmp_path / "in" / "plate.zarr", zarr_format=2).create_group("A/1")
    for field, value in enumerate((120, 140)):
        write(tmp_path / "field.zarr", pw.Image(np.full((32, 32), value), "YX"))
        (tmp_path / "field.zarr").rename(tmp_path / "in" / "plate.zarr" / "A" / "1" / str(field))
    means = {path.name: pw.read(path).data.mean() for path in run().written}
    assert means == pytest.approx(
        {"plate.0-A_1_0.ome.tif": 120, "plate.1-A_1_1.ome.tif": 140}, 1e-3
    )
