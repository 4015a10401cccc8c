"""What fine-tuning gains on held-out images, from clean images and from noisy ones alone.

python benchmarks/fine_tuning.py [FOLDER...]

Without a folder it uses drawn lettering, as a subject that the shipped models know little of.
"""

import argparse
import tempfile
from pathlib import Path
from string import ascii_letters

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageFont
from scenes import clean_images, print_table, psnr

import photonwise as pw

PSF, PEAK = pw.psf.Gaussian(1.3), 40


def lettering(seed):
    rng, page = np.random.default_rng(seed), Image.new("L", (256, 256), 10)
    for top in range(0, 256, 18):
        line = "".join(rng.choice(list(ascii_letters + " " * 10), 40))
        ImageDraw.Draw(page).text((0, top), line, 255, ImageFont.load_default(15))
    return np.asarray(page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--steps", type=int, default=300)
    arguments = parser.parse_args()

    images = list(clean_images(arguments.folders, 512, 40)) or map(lettering, range(12))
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
