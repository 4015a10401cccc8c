"""Reproduce Lu and Marcia: the negative binomial likelihood with an lp penalty.

    python benchmarks/lu_marcia.py ct_abdomen.tif ct_head.tif mr_shoulder.tif

Takes grey images, or folders of them. Writes lu_marcia.md (the tables) and lu_marcia.png.
"""

import argparse
import json
import math
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from skimage.transform import downscale_local_mean

import photonwise as pw
from photonwise.io.folders import image_files

PEAK, PSF = 255, pw.psf.Gaussian(1.5)  # the paper states neither
DISPERSIONS = (3, 9, 1000)
EXPONENTS = [round(0.05 * n, 2) for n in range(1, 20)]
CROP, TAU_STEP = 192, 2**0.5


def rmse(images, truth):
    """The mean over draws of the paper's RMSE, in percent."""
    return float(np.mean(100 * np.linalg.norm(images - truth, axis=(1, 2)) / np.linalg.norm(truth)))


class Scene:
    """One image at one dispersion, with all its noise draws."""

    def __init__(self, path, r, draws):
        clean = np.squeeze(pw.read(path).data)
        clean = downscale_local_mean(clean, max(1, round(min(clean.shape) / 512)))
        shot = pw.simulate(
            np.stack([clean] * draws), PSF, peak=PEAK, noise=pw.Noise(r=r), axes="TYX"
        )
        self.r, self.images, self.truth, self.last_tau = r, shot.image, shot.truth[0], {}
        self.crop = tuple(slice(max(0, (n - CROP) // 2), (n + CROP) // 2) for n in clean.shape)
        self.tuned = cache(self.tuned)

    def error(self, images, truth, poisson, p, tau):
        method = pw.methods.NegativeBinomialLp.paper(p=p, tau=tau)
        noise = pw.Noise(r=math.inf if poisson else self.r)
        # Nothing is left out: to the Poisson model, overdispersed pixels would look hot.
        recipe = pw.Recipe(method=method, noise=noise, saturation=math.inf, hot_pixels=False)
        return rmse(pw.restore(images, PSF, recipe=recipe, axes="TYX").image, truth)

    def tuned(self, poisson, p):
        """The error and tau at the best tau for a crop of one draw. Both neighbours are worse."""
        images, truth = self.images[(slice(1), *self.crop)], self.truth[self.crop]
        start = self.last_tau.get(poisson, 0.5 if poisson else 0.2)
        errors, best = {}, 0
        while missing := [n for n in (best, best - 1, best + 1) if n not in errors]:
            n = missing[0]
            errors[n] = self.error(images, truth, poisson, p, start * TAU_STEP**n)
            best = n if errors[n] < errors[best] else best
        self.last_tau[poisson] = start * TAU_STEP**best
        return errors[best], self.last_tau[poisson]

    def full(self, poisson, p, draws):
        return self.error(self.images[:draws], self.truth, poisson, p, self.tuned(poisson, p)[1])


def measure(path, r, arguments):
    scene = Scene(path, r, arguments.draws)
    sweep = [scene.full(False, p, arguments.sweep_draws) for p in EXPONENTS]
    # As in the paper's table, each likelihood has its own best p, from the same choices.
    best = [
        min(EXPONENTS[1::2], key=lambda p: scene.tuned(poisson, p)[0]) for poisson in (False, True)
    ]
    columns = [(False, best[0]), (True, best[1]), (False, 1), (True, 1)]
    return {
        "sweep": sweep,
        "p": best,
        "table": [scene.full(poisson, p, arguments.draws) for poisson, p in columns],
    }


def write(results, files, output):
    lines = [
        "| image | r | NB lp | Poisson lp | NB l1 | Poisson l1 | p: NB, Poisson |",
        "|---" * 7 + "|",
    ]
    figure = Figure(figsize=(3.2 * (len(files) + 1), 3), layout="constrained")
    *sweeps, bars = figure.subplots(1, len(files) + 1)
    for file, axis in zip(files, sweeps, strict=True):
        for r in DISPERSIONS:
            result = results[f"{file.stem} {r}"]
            cells = [file.stem, r, *(f"{x:.2f}" for x in result["table"]), str(result["p"])[1:-1]]
            lines.append("| " + " | ".join(map(str, cells)) + " |")
            axis.plot(EXPONENTS, result["sweep"], ".-", label=f"r = {r}")
        axis.set(title=f"I: {file.stem}", xlabel="p", ylabel="RMSE, %")
    means = [np.mean([results[f"{f.stem} {r}"]["table"] for f in files], 0) for r in DISPERSIONS]
    for r, mean in zip(DISPERSIONS, means, strict=True):
        lines.append(f"| mean | {r} | " + " | ".join(f"{x:.2f}" for x in mean) + " | |")
    for column, label in enumerate(("NB lp", "Poisson lp", "NB l1", "Poisson l1")):
        bars.bar(np.arange(3) + 0.2 * column - 0.3, np.array(means)[:, column], 0.2, label=label)
    bars.set(title="II and III: mean", xticks=range(3), xticklabels=DISPERSIONS, xlabel="r")
    bars.legend(loc="lower left")
    sweeps[0].legend()
    figure.savefig(output / "lu_marcia.png", dpi=80)
    (output / "lu_marcia.md").write_text("\n".join(lines) + "\n")
    print("\n".join(lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--sweep-draws", type=int, default=10, help="draws in experiment I")
    parser.add_argument("--output", type=Path, default=Path("benchmarks/results"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    files = [
        f for path in arguments.images for f in (image_files(path) if path.is_dir() else [path])
    ]
    record = arguments.output / f"lu_marcia-{arguments.draws}-{arguments.sweep_draws}.json"
    results = json.loads(record.read_text()) if record.exists() else {}  # a stopped run goes on
    for file in files:
        for r in DISPERSIONS:
            if (key := f"{file.stem} {r}") not in results:
                results[key] = measure(file, r, arguments)
                record.write_text(json.dumps(results))
                print(key, np.round(results[key]["table"], 2), flush=True)
    write(results, files, arguments.output)


if __name__ == "__main__":
    main()
