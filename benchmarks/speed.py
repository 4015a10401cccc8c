"""photonwise beside scikit-image, from array in to array out, in one run.

python benchmarks/speed.py
"""

import argparse
import time
from functools import partial

import numpy as np
from scenes import print_table
from scipy import ndimage
from skimage import data, restoration

import photonwise as pw

SHAPES = {"512": (512, 512), "2048": (2048, 2048), "stack": (64, 256, 256)}


def seconds(call, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def recorded(shape):
    if len(shape) == 2:
        clean, psf = np.tile(data.camera(), (shape[0] // 512,) * 2), pw.psf.Airy()
    else:
        clean = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2).clip(0)
        psf = pw.psf.Gaussian((2.5, 1.5, 1.5))
    return pw.simulate(clean, psf, peak=100).image, psf.kernel().values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()

    rows = []
    for size in arguments.sizes:
        image, psf = recorded(SHAPES[size])
        repeats = 5 if image.size < 1e6 else 2  # the first call also loads the model
        peer = partial(restoration.richardson_lucy, image, psf, clip=False)
        ours = partial(pw.restore, image, psf, device="cpu")
        fitted = partial(ours, method=pw.methods.RichardsonLucy(iterations=30), noise=pw.Noise())
        fifty = seconds(peer, repeats)
        hundred = seconds(partial(peer, num_iter=100), repeats - 1)
        for work, mine, theirs in [
            ("the default; 50 iterations", seconds(ours, repeats), fifty),
            ("`rl`, 30 steps; 100 iterations", seconds(fitted, repeats), hundred),
        ]:
            rows.append(["x".join(map(str, image.shape)), work, mine, theirs, theirs / mine])
    print_table(["size", "ours; theirs", "photonwise, s", "scikit-image, s", "times as fast"], rows)


if __name__ == "__main__":
    main()
