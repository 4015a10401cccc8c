"""Seconds for each feature through the function, the command and the widget.

python benchmarks/features.py

The command's time includes starting Python, and reading and writing its files. The widgets run
without a canvas, so theirs leaves out napari's drawing.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from napari.components import ViewerModel
from napari.qt import get_qapp
from preview import wait_until
from scenes import print_table

import photonwise as pw
from photonwise.gui.compare.widget import CompareWidget
from photonwise.gui.psf_widget import PsfWidget
from photonwise.gui.restore.widget import RestoreWidget
from photonwise.gui.samples import scene
from photonwise.gui.simulate import SimulateWidget
from photonwise.gui.train.widget import TrainWidget
from photonwise.io import write

LENS = {"na": 1.3, "emission": 580, "pixel_size": 0.08}
INPUTS = {
    "300x410": ("filaments", (300, 410), LENS),
    "1800x2300": ("filaments", (1800, 2300), LENS),
    "30x300x340": ("nucleus", (30, 300, 340), LENS | {"z_step": 0.25}),
}
COMPARED, STEPS = ("learned-prior", "rl"), 30


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def command(line):
    program = Path(sys.executable).with_name("photonwise")
    subprocess.run([program, *line.split()], check=True, capture_output=True)


def pressed(button, runner):
    failures = []
    runner.failed.connect(failures.append)
    button.click()
    wait_until(lambda: not runner.busy)
    if failures:
        raise SystemExit(failures[0])


def features(clean, image, lens):
    """Each feature's name, and how to use it in each of the three ways."""
    psf, viewer = pw.psf.Optics(**lens), ViewerModel()
    optics = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in lens.items())
    viewer.add_image(image)
    restore, compare, maker = RestoreWidget(viewer), CompareWidget(viewer), PsfWidget(viewer)
    simulate, train = SimulateWidget(viewer), TrainWidget(viewer)
    for section in (restore, compare.subject, maker, simulate.degradation, train.degradation):
        section.psf.assign(psf)
    for name in compare.candidates.recipes:
        compare.candidates.tick(name, name in COMPARED)
    train.folders["folder"].assign(Path("clean").absolute())
    train.schedule.fill({"steps": STEPS})
    calibrating = restore.noise.calibrate, restore.noise.runner
    yield "calibrate", partial(pw.calibrate, image), "calibrate in.tif", calibrating
    restoring = partial(pw.restore, image, psf), f"restore in.tif {optics} -o restored.tif"
    yield "restore", *restoring, (restore.run, restore.runner)
    line = f"compare in.tif {optics} --methods {' '.join(COMPARED)}"
    yield (
        "compare",
        partial(pw.compare, image, psf, methods=COMPARED),
        line,
        (compare.run, compare.runner),
    )
    line = f"simulate clean/a.tif {optics} -o shot.tif"
    yield "simulate", partial(pw.simulate, clean, psf), line, (simulate.run, simulate.runner)
    yield "psf", psf.kernel, f"psf {optics} -o psf.tif", (maker.make, maker.runner)
    if image.ndim == 2:
        training = partial(pw.train, "clean", psf=psf, steps=STEPS)
        line = f"train clean {optics} --steps {STEPS} -o model.safetensors"
        yield f"train, {STEPS} steps", training, line, (train.run, train.runner)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    arguments = parser.parse_args()

    _application, ways, methods = get_qapp(), [], []
    pw.restore(np.ones((32, 32)), pw.psf.Airy())  # so that imports are not timed
    for size in arguments.inputs:
        name, shape, lens = INPUTS[size]
        clean = scene(name).data[tuple(map(slice, shape))]
        clean = np.pad(clean, [(0, n - m) for n, m in zip(shape, clean.shape, strict=True)], "wrap")
        psf, camera = pw.psf.Optics(**lens), pw.Noise(gain=2, offset=100, read_noise=1)
        image = pw.simulate(clean, psf, peak=400, noise=camera).image.round().astype(np.uint16)
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            Path("clean").mkdir()
            for file, pixels in (("in.tif", image), ("clean/a.tif", clean)):
                write(file, pw.Image(pixels, "ZYX"[-image.ndim :]))
            for feature, function, line, widget in features(clean, image, lens):
                calls = function, partial(command, line), partial(pressed, *widget)
                ways.append([feature, size, *map(seconds, calls)])
        calls = [partial(pw.restore, image, psf, method=method) for method in pw.methods.METHODS]
        methods.append([size, *map(seconds, calls)])
    print_table(
        ["feature", "input", "function", "command", "widget"], sorted(ways, key=lambda row: row[0])
    )
    print()
    print_table(["input", *pw.methods.METHODS], methods)
    print(f"\nphotonwise --help: {seconds(partial(command, '--help')):.2f} s")


if __name__ == "__main__":
    main()
