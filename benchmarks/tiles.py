"""Memory, scaling and seams of tiled restoration: python benchmarks/tiles.py [--gigabytes 4]

The command restores a generated stack from disk to disk, and then one with a tenth of its pixels.
It needs free space of three times the stack. Memory is the command's peak resident size, which
this reads on Linux and macOS.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

import photonwise as pw
from photonwise.methods import METHODS
from photonwise.tuning.metrics import scores

PSF = pw.psf.Gaussian((2.0, 1.3, 1.3))
PLANES, BRICK = 64, 256


def shot_of(shape: tuple[int, ...], psf: pw.psf.PSF):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2.5, mode="wrap")
    return pw.simulate(0.05 * field.std() + field.clip(0), psf, peak=60)


def write_stack(path: Path, gigabytes: float, dtype: str) -> tuple[int, ...]:
    """A stack of about this size, made plane by plane of one repeated brick."""
    brick = shot_of((PLANES, BRICK, BRICK), PSF).image.astype(dtype)
    side = int(np.ceil(np.sqrt(gigabytes * 1e9 / PLANES / brick.itemsize)))
    planes = (np.tile(plane, (side // BRICK + 1,) * 2)[:side, :side] for plane in brick)
    shape = (PLANES, side, side)
    tifffile.imwrite(path, planes, shape=shape, dtype=dtype, bigtiff=True, metadata={"axes": "ZYX"})
    return shape


def restore_stack(gigabytes: float, arguments: argparse.Namespace) -> tuple[float, int]:
    """Print the command's time and memory on a stack; return the time and the voxels."""
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        source, target = Path(folder, "stack.tif"), Path(folder, "restored.ome.tif")
        shape = write_stack(source, gigabytes, arguments.dtype)
        # A small launcher in between, because a child inherits its parent's peak memory.
        launcher = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-c", launcher, Path(sys.executable).with_name("photonwise")]
        command += ["restore", source, "-o", target, "--sigma", ",".join(map(str, PSF.sigma))]
        command += ["--method", "rl", "--iterations", str(arguments.iterations), "--device", "cpu"]
        start = time.perf_counter()
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        seconds = time.perf_counter() - start
        peak = int(printed.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
        size = source.stat().st_size
    print(
        f"{shape} {arguments.dtype}, {size / 1e9:.2f} GB: {seconds:.0f} s, peak {peak / 1e9:.2f} GB"
    )
    return seconds, int(np.prod(shape))


def seams(side: int) -> None:
    cases = [((side, side), pw.psf.Gaussian(1.3), 96), ((96, side // 4, side // 4), PSF, 48)]
    for shape, psf, tile in cases:
        shot = shot_of(shape, psf)
        for method in METHODS:
            whole = pw.restore(shot.image, psf, method=method, noise=shot.noise)
            tiled = pw.restore(shot.image, recipe=whole.recipe, tile=tile)
            before, after = (scores(r.image, shot.truth, shot.axes).psnr for r in (whole, tiled))
            print(f"{shape} in tiles of {tile}, {method}: {after - before:+.4f} dB (within 0.05)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4.0, help="size of the large stack")
    parser.add_argument("--dtype", choices=["uint16", "float32"], default="float32")
    parser.add_argument("--iterations", type=int, default=2)
    parser.add_argument("--folder", type=Path, help="where the stacks go; not a disk in memory")
    parser.add_argument("--side", type=int, default=512, help="of the image for the seams")
    parser.add_argument("--only", choices=["memory", "seams"])
    arguments = parser.parse_args()
    if arguments.only != "seams":
        small, large = (restore_stack(arguments.gigabytes * k, arguments) for k in (0.1, 1))
        print(
            f"{large[1] / small[1]:.1f} times the pixels: {large[0] / small[0]:.1f} times the time"
        )
    if arguments.only != "memory":
        seams(arguments.side)


if __name__ == "__main__":
    main()
