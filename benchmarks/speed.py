"""photonwise beside its peers, from array in to array out, in one run.

uv run --group benchmarks python benchmarks/speed.py

It runs on the CPU, and again on a GPU if there is one. Of the peers only deepinv follows it there.
"""

import argparse
import time
from functools import partial
from itertools import count

import numpy as np
import peers
import torch
from scenes import print_table, psnr
from scipy import ndimage, signal
from skimage import data

import photonwise as pw
from photonwise.networks.model import SolverArchitecture
from photonwise.physics.blur import Grid
from photonwise.physics.device import choose_device
from photonwise.training.conditions import Condition
from photonwise.training.examples import crops, degraded, generator_from
from photonwise.training.loop import Task
from photonwise.training.optimiser import Optimiser

SHAPES = [(512, 512), (2048, 2048), (64, 256, 256)]
GAUSSIAN = pw.psf.Gaussian(1.3).kernel().values


def timed(call, budget=3.0):
    """The median seconds of as many calls as fit the budget, and the last result."""
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def recorded(shape):
    if len(shape) == 2:
        clean, psf = np.tile(data.camera(), (shape[0] // 512,) * 2), pw.psf.Airy()
    else:
        clean = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2).clip(0)
        psf = pw.psf.Gaussian((2.5, 1.5, 1.5))
    return pw.simulate(clean, psf, peak=100), psf.kernel().values


def misfit(estimate, image, psf):
    """Chi-squared per pixel, away from the borders, where the peers would lose."""
    inner = tuple(slice(n, -n) for n in psf.shape)
    mean = signal.fftconvolve(estimate, psf, "same")[inner].clip(min=0.1)
    return float(np.mean((image[inner] - mean) ** 2 / mean, dtype=float))


def the_default(device):
    for shape in SHAPES:
        shot, psf = recorded(shape)
        restore = partial(pw.restore, psf=psf, device=device)
        restore(shot.image[..., :64, :64])  # the first call loads the model
        ours, result = timed(partial(restore, shot.image), budget=8)
        theirs, peer = timed(partial(peers.scikit_image, shot.image, psf, 50))
        quality = f"{psnr(result.image, shot):.1f}; {psnr(peer, shot):.1f} dB"
        yield "the default", shape, "scikit-image, 50 iterations", ours, theirs, quality


def richardson_lucy(device):
    for shape in SHAPES:
        shot, psf = recorded(shape)
        plain, peer = timed(partial(peers.scikit_image, shot.image, psf, 100))
        lionfish, _ = timed(partial(peers.redlionfish, shot.image, psf, 100))
        aim = misfit(peer, shot.image, psf)
        for steps in count(28, 2):
            method = pw.methods.RichardsonLucy(iterations=steps)
            restore = partial(pw.restore, shot.image, psf, method=method, device=device)
            if (reached := misfit(restore().image, shot.image, psf)) <= aim:
                break
        theirs, name = min((plain, "scikit-image"), (lionfish, "RedLionfish"))
        work, fits = f"`rl`, {steps} steps", f"misfit {reached:.3f}; {aim:.3f}"
        yield work, shape, f"{name}, 100 iterations", timed(restore)[0], theirs, fits


def least_squares(device):
    shot = pw.simulate(np.moveaxis(data.astronaut(), -1, 0), GAUSSIAN, peak=100)
    # Each gets its lambda beforehand: ours chooses it, and the peer's is tuned on the clean image.
    method = pw.methods.LeastSquares(iterations=peers.ITERATIONS)
    recipe = pw.restore(shot.image, GAUSSIAN, method=method).recipe
    peer = partial(peers.deepinv_least_squares, shot.image, GAUSSIAN, device=device)
    lam = max(2.0 ** np.arange(-1, 4, 0.5), key=lambda lam: psnr(peer(float(lam)), shot))
    ours, result = timed(partial(pw.restore, shot.image, recipe=recipe, device=device))
    theirs, image = timed(partial(peer, float(lam)))
    quality = f"{psnr(result.image, shot):.1f}; {psnr(image, shot):.1f} dB"
    yield "`ls`, 10 iterations", shot.image.shape, "deepinv's PGD", ours, theirs, quality


def training_step(device):
    rng, scene = np.random.default_rng(0), np.moveaxis(data.astronaut(), -1, 0) / 255
    architecture = SolverArchitecture(
        method="learned-wls", channels=3, iterations=peers.ITERATIONS, accelerated=False
    )
    for side in (48, 128):  # the default patch, and a large one
        grid = Grid.around((side, side), [GAUSSIAN], 8, 8)
        scenes = torch.from_numpy(crops(rng, scene, grid.shape, 8)).to(device)
        condition = Condition(GAUSSIAN, 100, pw.Noise())
        batch = degraded(scenes, np.full(3, 0.6), condition, grid, generator_from(rng, device))
        module = architecture.build().to(device)
        task, optimiser = Task(pw.Model(module), None, [], 1e-3), Optimiser(module)

        def step(task=task, optimiser=optimiser, batch=batch):
            cost = task.cost(batch, task.estimate(batch))
            cost.backward()
            optimiser.step(task.learning_rate, 1)
            return cost.item()

        counts = grid.crop(batch.data.counts).contiguous()
        peer = peers.deepinv_training_step(counts, batch.target, GAUSSIAN)
        work = "a training step of `learned-wls`"
        yield work, counts.shape, "deepinv's parts", timed(step)[0], timed(peer)[0], ""


ROWS = {"default": the_default, "rl": richardson_lucy, "ls": least_squares, "train": training_step}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    arguments = parser.parse_args()

    for device in dict.fromkeys([torch.device("cpu"), choose_device()]):
        rows = [
            [work, "x".join(map(str, shape)), peer, f"{a:.3g}", f"{b:.3g}", f"{b / a:.1f}", quality]
            for name in arguments.rows
            for work, shape, peer, a, b, quality in ROWS[name](device)
        ]
        print(f"\nOn {device}:\n")
        header = ["work", "size", "peer", "ours, s", "theirs, s", "times as fast", "ours; theirs"]
        print_table(header, rows)


if __name__ == "__main__":
    main()
