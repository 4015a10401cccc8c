import json
import pickle
import struct
import sys

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr
from hypothesis import given
from hypothesis import strategies as st

from photonwise.errors import InputError
from photonwise.io import read, scene_names
from photonwise.io.folders import image_files
from photonwise.io.source import Source

STACK = np.random.default_rng(0).integers(0, 4000, (6, 40, 50), dtype=np.uint16)


def as_its_library_gives_it(path, entry):
    """Our image with the opacity, palette indices or scenes that the table of values counts."""
    image = read(path, 0)
    data = image.data
    if entry.get("photometric") == "PALETTE":
        with tifffile.TiffFile(path) as file:
            indices, colours = file.asarray(), file.pages.first.colormap
        np.testing.assert_array_equal(data, colours.T[indices])
        return image, indices
    if path.suffix == ".png" and entry["axes"] == "YXS" and entry["shape"][-1] in (2, 4):
        assert image.axes == {2: "YX", 4: "YXC"}[entry["shape"][-1]]
        return image, np.dstack([data, imagecodecs.imread(path)[..., -1]])
    if path.suffix == ".czi" and entry["axes"].startswith("S"):
        return image, np.stack([read(path, name).data for name in scene_names(path)])
    if path.suffix != ".lif":
        assert image.axes == entry["axes"].replace("S", "C"), path
    return image, data


def test_every_public_file_gives_its_listed_values(shared):
    table = json.loads((shared / "formats" / "expected.json").read_text())
    assert {path.name for path in image_files(shared / "formats")} == set(table)
    for name, entry in table.items():
        path = shared / "formats" / name
        image, data = as_its_library_gives_it(path, entry)
        np.testing.assert_array_equal(read(path, 0, lazy=True).data, image.data, err_msg=name)
        part = tuple(slice(length // 3, None) for length in image.data.shape)
        if image.axes in ("YX", "CYX", "YXC") and entry.get("kind"):
            np.testing.assert_array_equal(Source(path, 0)[part], image.data[part], err_msg=name)
        sizes = entry["pixel_size_um"] or {}
        assert image.spacing == pytest.approx({} if sizes.get("X") == 1 else sizes), name
        assert data.dtype == entry["dtype"], name
        if "first_plane" in entry:
            assert len(scene_names(path)) == entry["n_series"]
            assert data.size == np.prod(entry["shape"])
            data, entry = data.squeeze()[(0,) * (data.squeeze().ndim - 2)], entry["first_plane"]
        assert list(data.shape) == entry["shape"], name
        found = [data.min(), data.max(), data.sum(dtype=np.float64)]
        assert found == pytest.approx([entry["min"], entry["max"], entry["sum"]], rel=1e-9), name


def test_vendor_files_give_channel_names_and_optics(shared):
    nikon = read(shared / "formats" / "cluster.nd2")
    assert nikon.channel_names == ("5-FAM/pH 9.0", "FM 4-64/2% CHAPS")
    confocal = {"modality": "confocal", "na": 0.95, "immersion_index": 1.0}
    assert nikon.optics[1] == confocal | {"emission": 700, "excitation": 561}
    zeiss = read(shared / "formats" / "xyz__multiple_images.czi", 1).optics[0]
    assert (zeiss["na"], zeiss["immersion_index"]) == pytest.approx((1.4, 1.518))
    leica = read(shared / "formats" / "xz-example.lif", "xzt")
    assert (leica.axes, leica.data.shape) == ("TCZYX", (20, 2, 128, 1, 128))
    assert leica.optics[0]["na"] == 1.3


def test_every_public_file_names_itself_when_truncated(shared, tmp_path):
    for path in filter(lambda path: path.is_file(), image_files(shared / "formats")):
        cut = tmp_path / path.name
        cut.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
        with pytest.raises(InputError, match=path.name):
            [read(cut, scene) for scene in range(len(scene_names(path)))]


LAYOUTS = {
    "plain": {"metadata": None},
    "shaped": {},
    "imagej": {"imagej": True},
    "ome": {"ome": True},
    "big-endian": {"byteorder": ">"},
    "strips": {"compression": "zlib", "rowsperstrip": 7, "metadata": None},
    "tiles": {"compression": "zstd", "tile": (16, 16), "ome": True},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_truncated_stack_is_never_read_in_part(tmp_path, layout, share, lazy):
    path = tmp_path / "cut.tif"
    tifffile.imwrite(path, STACK, **LAYOUTS[layout])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"cut\.tif is truncated"):
        read(path, lazy=lazy)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_part_of_a_lazy_file_equals_that_of_the_array(tmp_path, layout):
    tifffile.imwrite(tmp_path / "a.tif", STACK, **LAYOUTS[layout])
    source = pickle.loads(pickle.dumps(Source(tmp_path / "a.tif", None)))

    @given(st.tuples(*[st.slices(n) | st.integers(-n, n - 1) for n in STACK.shape]))
    def check(key):
        np.testing.assert_array_equal(source[key], STACK[key], strict=True)

    check()


def test_a_large_file_is_not_loaded(tmp_path):
    tifffile.imwrite(tmp_path / "large.tif", shape=(40, 4096, 4096), dtype="uint16")
    data = read(tmp_path / "large.tif").data
    assert data.chunksize == (1, 512, 512)
    assert data[39, -2:, -2:].compute().tolist() == [[0, 0], [0, 0]]


def test_several_scenes_need_a_choice(tmp_path):
    with tifffile.TiffWriter(tmp_path / "two.ome.tif") as writer:
        writer.write(STACK[0], metadata={"Name": "left", "PhysicalSizeX": 0.1})
        writer.write(STACK[1], metadata={"Name": "right", "PhysicalSizeX": 0.2})
    with pytest.raises(InputError, match=r"2 scenes.*0 \(left\), 1 \(right\)"):
        read(tmp_path / "two.ome.tif")
    for choice in (1, "1", "right"):
        image = read(tmp_path / "two.ome.tif", choice)
        np.testing.assert_array_equal(image.data, STACK[1])
        assert image.spacing == {"X": 0.2}


@pytest.mark.parametrize(
    ("pixels_per_unit", "metadata", "spacing"),
    [
        (1, {"unit": "um", "spacing": 1}, {}),
        (72, {"unit": "inch"}, {}),
        (72 / 2.54, {"unit": "cm"}, {}),
        (10, {"unit": "pixel"}, {}),
        (10, {"unit": "microns", "spacing": 1}, {"Z": 1, "Y": 0.1, "X": 0.1}),
        (0.02, {"unit": "nm", "spacing": 200}, {"Z": 0.2, "Y": 0.05, "X": 0.05}),
    ],
)
def test_spacing_is_in_micrometres_and_placeholders_are_unknown(
    tmp_path, pixels_per_unit, metadata, spacing
):
    tags = {"resolution": (pixels_per_unit,) * 2, "metadata": {"axes": "ZYX", **metadata}}
    tifffile.imwrite(tmp_path / "a.tif", STACK, imagej=True, **tags)
    assert read(tmp_path / "a.tif").spacing == pytest.approx(spacing)


def test_a_display_table_does_not_turn_intensities_into_colours(tmp_path):
    green = np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", STACK[0].astype(np.uint8), imagej=True, colormap=green)
    np.testing.assert_array_equal(read(tmp_path / "a.tif").data, STACK[0].astype(np.uint8))


def test_opacity_is_dropped_but_the_fourth_plane_of_a_bare_array_is_not(tmp_path):
    colours = np.moveaxis(STACK[:4], 0, -1)
    tifffile.imwrite(tmp_path / "rgba.tif", colours, photometric="rgb")
    np.testing.assert_array_equal(read(tmp_path / "rgba.tif").data, colours[..., :3])
    tifffile.imwrite(tmp_path / "bare.tif", STACK[:4], photometric="rgb", planarconfig="separate")
    bare = read(tmp_path / "bare.tif")
    assert bare.axes == "QYX"
    np.testing.assert_array_equal(bare.data, STACK[:4])


def test_a_header_with_an_absurd_size_is_refused(tmp_path):
    group = zarr.create_group(tmp_path / "a.zarr", zarr_format=2)
    group.create_array("0", shape=(10**6,) * 3, chunks=(64,) * 3, dtype="uint16")
    group.attrs["multiscales"] = [{"axes": list("zyx"), "datasets": [{"path": "0"}]}]
    with pytest.raises(InputError, match=r"a\.zarr claims .* 4 TB"):
        read(tmp_path / "a.zarr")

    tifffile.imwrite(tmp_path / "a.tif", STACK[0], compression="zlib", metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages.first.tags[tag].overwrite(200_000, dtype="I")
    with pytest.raises(InputError, match=r"a\.tif claims .* 4 GB"):
        read(tmp_path / "a.tif")

    PIL.Image.new("L", (8, 8)).save(tmp_path / "a.jpg")
    size, absurd = struct.pack(">BHH", 8, 8, 8), struct.pack(">BHH", 8, 65000, 65000)
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes().replace(size, absurd))
    with pytest.raises(InputError, match=r"a\.jpg is too large.* limit"):
        read(tmp_path / "a.jpg")


def test_the_wells_of_a_plate_are_scenes(tmp_path):
    plate = zarr.create_group(tmp_path / "plate.zarr")
    axes = [{"name": name, "type": "space", "unit": "nanometer"} for name in "yx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [65, 65]}]}
    for well, plane in zip(("A/1/0", "B/1/0"), STACK, strict=False):
        ome = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}
        plate.create_group(well, attributes={"ome": ome}).create_array("0", data=plane)
    assert scene_names(tmp_path / "plate.zarr") == ["A/1/0", "B/1/0"]
    for image in (read(tmp_path / "plate.zarr", "B/1/0"), read(tmp_path / "plate.zarr/B/1/0")):
        np.testing.assert_array_equal(image.data, STACK[1])
        assert image.spacing == pytest.approx({"Y": 0.065, "X": 0.065})


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nd2", None)
    monkeypatch.delitem(sys.modules, "photonwise.io.formats.nikon", raising=False)
    (tmp_path / "a.nd2").touch()
    with pytest.raises(InputError, match=r"photonwise\[formats\]"):
        read(tmp_path / "a.nd2")


def test_a_folder_lists_images_without_stray_or_hidden_files(tmp_path):
    for name in ("b.TIF", "._b.TIF", "notes.txt", "day 2/a.png", "c.zarr/0/x.png", ".x/y.tif"):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    assert image_files(tmp_path) == [tmp_path / n for n in ("b.TIF", "c.zarr", "day 2/a.png")]


def test_a_tile_of_a_lazy_stack_does_not_read_whole_planes(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "a.tif", shape=(5, 4096, 4096), dtype="uint8")
    data, sizes, load = read(tmp_path / "a.tif", lazy=True).data, [], Source.__getitem__
    monkeypatch.setattr(
        Source, "__getitem__", lambda *a: sizes.append((part := load(*a)).size) or part
    )
    assert data[1:4, 600:900, 1100:1400].sum().compute() == 0
    assert 0 < sum(sizes) <= 3 * 512**2
