"""What fine-tuning gains on held-out images, from clean images and from noisy ones alone.

python benchmarks/fine_tuning.py FOLDER
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from scenes import clean_images, print_table, psnr

import photonwise as pw

PSF, PEAK = pw.psf.Gaussian(1.3), 40


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=300)
    arguments = parser.parse_args()

    images = clean_images(arguments.folders, 512, 40)
    shots = [pw.simulate(image, PSF, peak=PEAK, seed=seed) for seed, image in enumerate(images)]
    held_out = shots[::3]

    def score(name, model):
        method = pw.methods.METHODS[name](model=model)
        return np.mean([psnr(pw.restore(s.image, PSF, method=method).image, s) for s in held_out])

    with tempfile.TemporaryDirectory() as clean, tempfile.TemporaryDirectory() as noisy:
        for number, shot in enumerate(shots):
            if number % 3:
                tifffile.imwrite(Path(clean, f"{number}.tif"), shot.truth)
                tifffile.imwrite(Path(noisy, f"{number}.tif"), shot.image)
        rows = []
        for name in ("learned-wls", "learned-prior"):
            options = {"method": name, "psf": PSF, "peak": PEAK, "steps": arguments.steps}
            models = None, pw.train(clean, **options), pw.train(noisy=noisy, **options)
            rows.append([name, *(score(name, model) for model in models)])
    print(f"Trained on {len(shots) - len(held_out)} images, tested on {len(held_out)}.")
    print_table(["PSNR, dB", "shipped", "from clean images", "from noisy images alone"], rows)


if __name__ == "__main__":
    main()
