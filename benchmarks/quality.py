"""Mean PSNR of each method on folders of clean images, told only the PSF.

python benchmarks/quality.py FOLDER... [--methods rl tv learned-prior] [--picture out.png]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scenes import clean_images, print_table, psnr, shots

import photonwise as pw


def draw(rows, path):
    figure = Figure(figsize=(2 * len(rows[0][1]) + 2, 2.2 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(rows[0][1]) + 1, squeeze=False)
    for axes, (shot, images) in zip(grid, rows, strict=True):
        for axis, (name, image) in zip(axes, {**images, "truth": shot.truth}.items(), strict=True):
            plane = image if image.ndim == 2 else image[len(image) // 2]
            axis.imshow(plane, cmap="gray", vmin=shot.truth.min(), vmax=shot.truth.max())
            score = "" if name == "truth" else f", {psnr(image, shot):.1f} dB"
            axis.set_title(name + score, fontsize=10)
            axis.set_axis_off()
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--methods", nargs="+", default=["rl", "tv", "learned-prior"])
    parser.add_argument("--side", type=int, default=256)
    parser.add_argument("--most", type=int, default=8, help="images from each folder")
    parser.add_argument("--picture", type=Path, help="draw the first images, under one condition")
    arguments = parser.parse_args()

    scores, drawn = defaultdict(list), []
    for name, shot in shots(clean_images(arguments.folders, arguments.side, arguments.most)):
        images = {"input": shot.image}
        images |= {m: pw.restore(shot.image, shot.psf, method=m).image for m in arguments.methods}
        scores[name].append([psnr(image, shot) for image in images.values()])
        if name in ("camera", "stack, dim") and len(drawn) < 3:
            drawn.append((shot, images))
    rows = [[name, *np.mean(values, axis=0)] for name, values in scores.items()]
    print_table(["condition", "input", *arguments.methods], rows)
    if arguments.picture:
        draw(drawn, arguments.picture)


if __name__ == "__main__":
    main()
