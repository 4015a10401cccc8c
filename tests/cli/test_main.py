import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import photonwise as pw
from photonwise.cli import COMMANDS
from photonwise.io.writing import Canvas


def test_help_loads_nothing_heavy():
    code = (
        "import sys\nfrom photonwise.cli import main\n"
        "try: main(['--help'])\n"
        "finally: print({'torch', 'napari', 'qtpy', 'numpy'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert all(name in printed for name in COMMANDS)
    assert printed.endswith("set()\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_an_example(command, name):
    status, printed, _ = command(f"{name} --help")
    assert status == 0
    assert f": photonwise {name} " in " ".join(printed.split("Example")[-1].split())


def test_no_command_opens_the_window(command, monkeypatch):
    opened = []
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr("photonwise.gui.launch.launch", lambda: opened.append(True))
    assert (command("")[0], opened) == (0, [True])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("restor clean.tif", "invalid choice"),
        ("restore clean.tif", "required: -o"),
        ("restore absent.tif -o a.tif", "absent.tif: No such file"),
        ("restore broken.tif -o a.tif", "broken.tif is truncated"),
        ("restore clean.tif -o a.jpg", "must end in"),
        ("restore clean.tif -o broken.tif", "broken.tif exists"),
        ("restore clean.tif -o ./clean.tif --overwrite", "is the input"),
        ("restore clean.tif broken.tif -o a.tif", "need a folder"),
        ("restore clean.tif -o a.tif --psf absent.tif", "absent.tif: No such file"),
        ("restore clean.tif -o a.tif --psf airy --sigma 2", "does not take --sigma"),
        ("restore clean.tif -o a.tif --sigma 1 --na 1", "choose one with --psf"),
        ("restore clean.tif -o a.tif --sigma 2,1,1", "PSF is 3-D"),
        ("restore clean.tif -o a.tif --method best", "invalid choice"),
        ("restore clean.tif -o a.tif --method rl --p 0.5", "--p is no setting of rl"),
        ("restore clean.tif -o a.tif --method rl --paper", "--paper needs"),
        ("restore clean.tif -o a.tif --strength lots", "strength must be"),
        ("restore clean.tif -o a.tif --gain 0", "gain must be greater than 0"),
        ("restore clean.tif -o a.tif --axes ZYX", "does not fit"),
        ("restore clean.tif -o a.tif --scene 3", "no single scene"),
        ("restore clean.tif -o a.tif --method rl --tile 0", "tile must be"),
        ("restore clean.tif -o a.tif --device abacus", "no device"),
        ("restore clean.tif -o a.tif --recipe clean.tif", "holds no recipe"),
        ("restore clean.tif -o a.tif --save-recipe clean.tif --overwrite", "must end in .toml"),
        ("simulate clean.tif -o a.tif --peak 0", "peak must be"),
        ("simulate clean.tif -o a.png --truth b.png --read-noise 9", "A PNG holds"),
        ("calibrate broken.tif", "broken.tif is truncated"),
        ("psf -o a.tif", "Describe the PSF"),
        ("psf -o a.tif --na 1.4 --like clean.tif", "emission and pixel_size"),
        ("train absent -o a.safetensors", "absent is not a folder"),
        ("compare clean.tif --methods best", "no method 'best'"),
    ],
)
def test_bad_input_gives_one_line_a_failure_and_no_file(command, line, words):
    Path("broken.tif").write_bytes(Path("clean.tif").read_bytes()[:900])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, printed, errors = command(line)
    assert (status != 0, printed, errors.count("\n")) == (True, "", 1), errors
    assert words in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


QUICK = "--sigma 1.3 --method rl --iterations 2 --poisson --tile 48"
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and limits")


@posix
def test_a_batch_that_is_killed_while_writing_resumes(command):
    Path("in").mkdir()
    for name in "ab":
        tifffile.imwrite(f"in/{name}.tif", tifffile.imread("clean.tif"))
    code = (
        "import os\nfrom photonwise.cli import main\nfrom photonwise.io.writing import Canvas\n"
        "def die(*arguments, fill=Canvas.__setitem__):\n"
        "    fill(*arguments)\n"
        "    if os.path.exists('out/a.ome.tif'): os.kill(os.getpid(), 9)\n"
        "Canvas.__setitem__ = die\nmain()"
    )
    line = f"restore in -o out {QUICK}"
    assert subprocess.run([sys.executable, "-c", code, *line.split()]).returncode == -9
    assert [path.name for path in Path("out").glob("[!.]*")] == ["a.ome.tif"]
    assert command(line)[1] == "1 restored, 1 already finished, 0 failed.\n"
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.ome.tif", "b.ome.tif"]
    np.testing.assert_array_equal(pw.read("out/a.ome.tif").data, pw.read("out/b.ome.tif").data)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(command, monkeypatch, number, request):
    # A test run that was started in a shell's background inherits an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    monkeypatch.setattr(Canvas, "__setitem__", lambda *_: signal.raise_signal(number))
    assert command(f"restore clean.tif -o a.tif {QUICK}") == (130, "", "photonwise: interrupted.\n")
    assert [path.name for path in Path().iterdir()] == ["clean.tif"]


@posix
@pytest.mark.parametrize("name", ["a.tif", "a.zarr"])
def test_a_full_disk_names_the_output_and_leaves_none(command, name):
    code = (
        "import resource, sys\nfrom photonwise.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\nsys.exit(main())"
    )
    line = [sys.executable, "-B", "-c", code, "psf", "--sigma", "20", "-o", name]
    ended = subprocess.run(line, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (1, f"photonwise: {name}: File too large.\n")
    assert [path.name for path in Path().iterdir()] == ["clean.tif"]
