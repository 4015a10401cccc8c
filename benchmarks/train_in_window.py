"""Trains `learned-wls` in the Train widget of a real window, and scores it beside `ls`.

    python benchmarks/train_in_window.py TRAINING_FOLDER TEST_FOLDER

Both folders hold clean images. They are blurred by a Gaussian of 1 pixel and recorded with 100
photons at white. The score is the mean PSNR over the test images' 256-pixel centres.
"""

import argparse
import tempfile
from pathlib import Path

import napari
import numpy as np
from preview import wait_until

import photonwise as pw
from photonwise.io.folders import image_files
from photonwise.tuning.metrics import scores

PSF, PEAK, SIDE = pw.psf.Gaussian(1), 100, 256


def train(folder: Path, minutes: float, target: Path, screenshot: Path | None) -> None:
    viewer = napari.Viewer()
    _, dock = viewer.window.add_plugin_dock_widget("photonwise", "Train")
    dock.folders["folder"].assign(folder)
    dock.method.choose("learned-wls")
    dock.degradation.psf.assign(PSF)
    dock.degradation.exposure.fill({"peak": PEAK})
    dock.schedule.fill({"minutes": minutes})
    dock.target.assign(target)
    dock.run.click()
    held = wait_until(lambda: not dock.runner.busy)
    print(dock.status.message.text())
    print(f"The window went unanswered for at most {held * 1e3:.0f} ms.")
    if screenshot:
        viewer.screenshot(screenshot, canvas_only=False, flash=False)
    viewer.close()


def centre(file: Path) -> np.ndarray:
    pixels = np.asarray(pw.read(file))
    top, left = (max(side - SIDE, 0) // 2 for side in pixels.shape[:2])
    return pixels[top : top + SIDE, left : left + SIDE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("training_folder", type=Path)
    parser.add_argument("test_folder", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--screenshot", type=Path, help="where to save the window afterwards")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, "model.safetensors")
        train(options.training_folder, options.minutes, target, options.screenshot)
        model = pw.Model.load(target)
    print(f"The best of its validations came at step {model.trained_for['steps']}.")

    methods = {
        "ls": "ls",
        "learned-wls, shipped": "learned-wls",
        "learned-wls, trained here": pw.methods.LearnedWeights(model=model),
    }
    rows = []
    for seed, file in enumerate(image_files(options.test_folder)):
        shot = pw.simulate(centre(file), PSF, peak=PEAK, seed=seed)
        results = [
            pw.restore(shot.image, PSF, method=m, noise=shot.noise) for m in methods.values()
        ]
        rows.append([scores(x, shot.truth).psnr for x in (shot.image, *(r.image for r in results))])
    psnr = np.array(rows)
    print("| method | PSNR, dB | images above `ls` |\n|---|---|---|")
    for name, column in zip(["input", *methods], psnr.T, strict=True):
        print(f"| {name} | {column.mean():.2f} | {np.sum(column > psnr[:, 1])} of {len(psnr)} |")


if __name__ == "__main__":
    main()
