import errno
import itertools

import dask.array
import numpy as np
import ome_types
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from photonwise.errors import InputError, explain
from photonwise.image import Image
from photonwise.io import read, read_annotations, write
from photonwise.io.atomic import atomic_path

AWKWARD = 'GFP "488" <&amp;> \u00b5'


def arranged(image, axes):
    """The pixels in the order `axes`, with an axis of length 1 for each one that is missing."""
    missing = "".join(axis for axis in axes if axis not in image.axes)
    data = np.asarray(image.data)[(..., *[None] * len(missing))]
    return data.transpose([(image.axes + missing).index(axis) for axis in axes])


@pytest.mark.parametrize("suffix", [".ome.tif", ".ome.zarr"])
def test_any_axes_come_back_when_written_in_pieces(tmp_path, suffix):
    numbers = itertools.count()

    @given(st.permutations("TCZYX"), st.sets(st.sampled_from("TCZ")), st.data())
    def check(order, dropped, data):
        axes = "".join(axis for axis in order if axis not in dropped)
        shape = [data.draw(st.sampled_from([1, 3, 4])) for _ in axes]
        values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
        path = tmp_path / f"{next(numbers)}{suffix}"
        write(path, Image(dask.array.from_array(values, chunks=3), axes))
        expected = arranged(Image(values, axes), "TCZYX")
        np.testing.assert_array_equal(arranged(read(path), "TCZYX"), expected, strict=True)

    check()


@pytest.mark.parametrize("suffix", [".ome.tif", ".ome.zarr"])
def test_metadata_and_awkward_text_come_back(tmp_path, suffix):
    spacing = {"Z": 0.3, "Y": 0.065, "X": 0.0651}
    path = tmp_path / f"a{suffix}"
    image = Image(np.ones((2, 3, 4, 5)), "CZYX", spacing, ("DAPI", AWKWARD))
    write(path, image, annotations={"recipe": f"a = 1\n{AWKWARD}"})
    back = read(path)
    assert (back.axes, back.spacing, back.channel_names) == ("CZYX", spacing, image.channel_names)
    assert read_annotations(path) == {"recipe": f"a = 1\n{AWKWARD}"}


@pytest.mark.parametrize(("axes", "shape"), [("TZCYX", (2, 3, 2, 4, 5)), ("YXC", (6, 5, 3))])
def test_the_xml_follows_the_ome_schema(tmp_path, axes, shape):
    write(tmp_path / "a.tif", Image(np.ones(shape), axes, {"X": 0.1}), annotations={"a": "b"})
    ome = ome_types.from_xml(tifffile.tiffcomment(tmp_path / "a.tif"), validate=True)
    assert ome.images[0].pixels.physical_size_x == 0.1
    assert tifffile.imread(tmp_path / "a.tif").shape == shape


def test_further_series_are_folded_into_time(tmp_path):
    values = np.arange(2 * 3 * 2 * 5 * 6).reshape(2, 3, 2, 5, 6)
    write(tmp_path / "a.tif", Image(values, "TZEYX"))
    expected = values.transpose(0, 2, 1, 3, 4).reshape(4, 3, 5, 6)
    np.testing.assert_array_equal(read(tmp_path / "a.tif").data, expected)


def test_integers_are_never_rescaled_or_wrapped(tmp_path):
    image = Image(np.array([[-3, 0.4, 1.6, 254.7, 300, np.nan]]), "YX")
    (note,) = write(tmp_path / "a.tif", image, dtype="uint8")
    assert read(tmp_path / "a.tif").data.tolist() == [[0, 0, 2, 255, 255, 0]]
    assert note.startswith("3 values do not fit uint8")


def test_a_png_gets_the_bits_it_needs(tmp_path):
    for name, top, dtype in [("a.png", 255, np.uint8), ("b.png", 256, np.uint16)]:
        write(tmp_path / name, Image(np.full((5, 6, 3), top + 0.2), "YXC"))
        expected = np.full((5, 6, 3), top, dtype)
        np.testing.assert_array_equal(read(tmp_path / name).data, expected, strict=True)


@pytest.mark.parametrize(
    ("name", "dtype", "value"),
    [("a.png", None, 0.7), ("a.png", None, 7e4), ("a.tif", "uint16", 0.7), ("a.jpg", None, 5)],
)
def test_what_would_lose_the_image_is_refused(tmp_path, name, dtype, value):
    with pytest.raises(InputError):
        write(tmp_path / name, Image(np.full((5, 6), value), "YX"), dtype=dtype)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.tif", "a.zarr"])
def test_nothing_is_overwritten_unasked(tmp_path, name):
    write(tmp_path / name, Image(np.full((5, 6), 1), "YX"))
    with pytest.raises(InputError, match="exists"):
        write(tmp_path / name, Image(np.full((5, 6), 2), "YX"))
    assert read(tmp_path / name).data.max() == 1
    write(tmp_path / name, Image(np.full((5, 6), 3), "YX"), overwrite=True)
    assert read(tmp_path / name).data.min() == 3
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, error):
    path = tmp_path / "a.tif"
    path.write_text("old")
    with pytest.raises(type(error)) as caught, atomic_path(path) as draft:
        draft.write_text("half")
        raise error
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    if isinstance(error, OSError):
        assert explain(caught.value) == f"{path}: No space left."
