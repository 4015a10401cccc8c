"""How good the automatic choices are: the calibration's errors, and the PSNR that each method's
automatic strength loses to its best one.

    python benchmarks/automatic.py FOLDER...
"""

import argparse
from pathlib import Path

import numpy as np
from scenes import CAMERA, clean_images, print_table, psnr, shots

import photonwise as pw

EXPOSURES = {
    "5 photons": (5, pw.Noise(gain=2.2, offset=100)),
    "200 photons": (200, pw.Noise(gain=2.2, offset=100)),
    "40 photons, read noise 1.5": (40, CAMERA),
    "200 photons, r = 3": (200, pw.Noise(gain=2.2, offset=100, r=3)),
    "50 photons, r = 9": (50, pw.Noise(gain=2.2, offset=100, r=9)),
    "200 photons, r = 30, read noise 1.5": (200, CAMERA.replace(r=30)),
}


def calibration_errors(images, peak, noise):
    """Median and worst errors in percent, and how many images were called overdispersed."""
    recorded = [
        pw.simulate(image, pw.psf.Gaussian(1.3), peak=peak, noise=noise, seed=seed).image.round()
        for seed, image in enumerate(images)
    ]
    blind = [pw.calibrate(image) for image in recorded]
    told = [pw.calibrate(image, offset=noise.offset) for image in recorded]
    errors = [[each.gain / noise.gain for each in found] for found in (blind, told)]
    errors.append([noise.r / each.r for each in blind] if np.isfinite(noise.r) else None)
    cells = [
        "{:.1f}, {:.1f}".format(*np.quantile(100 * np.abs(np.subtract(e, 1)), (0.5, 1)))
        if e
        else ""
        for e in errors
    ]
    return [*cells, f"{sum(np.isfinite(each.r) for each in blind)} of {len(blind)}"]


def strength_loss(shot, method):
    recipe = pw.restore(shot.image, shot.psf, method=method).recipe
    scores, best = {}, 0
    while missing := [n for n in (best, best - 1, best + 1) if n not in scores and abs(n) < 9]:
        changed = recipe.method.replace(strength=1.4 ** missing[0])
        scores[missing[0]] = psnr(pw.restore(shot.image, recipe=recipe, method=changed).image, shot)
        best = max(scores, key=scores.get)
    return scores[best] - scores[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=2, help="images from each folder")
    parser.add_argument("--methods", nargs="*", default=list(pw.methods.METHODS))
    arguments = parser.parse_args()

    images = list(clean_images(arguments.folders, 512, 3 * arguments.most))
    print_table(
        ["exposure", "gain, %", "gain given the offset, %", "r, %", "called overdispersed"],
        [[name, *calibration_errors(images, *exposure)] for name, exposure in EXPOSURES.items()],
    )
    cases = [shot for _, shot in shots(clean_images(arguments.folders, 256, arguments.most))]
    losses = {m: [strength_loss(shot, m) for shot in cases] for m in arguments.methods}
    print_table(
        ["method", f"mean loss in {len(cases)} cases, dB", "worst, dB"],
        [[method, np.mean(values), np.max(values)] for method, values in losses.items()],
    )


if __name__ == "__main__":
    main()
