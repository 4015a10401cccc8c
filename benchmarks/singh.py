"""Reproduce Singh, Soubies and Chaux (2025): learned weights against plain least squares.

    python benchmarks/singh.py BSDS500_train Kodak24

Writes singh.md (the table), singh.png (restorations and weight maps) and the trained models.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter
from scipy.stats import spearmanr

import photonwise as pw
from photonwise.io.folders import image_files
from photonwise.methods import METHODS

PEAK = 100  # photons at white: the paper's "gain 0.01"
NAMES = ("ls", "wls", "learned-wls")


def trained(name, sigma, arguments):
    """The paper's preset, trained or read from an earlier run."""
    path = arguments.output / f"singh-{name}-sigma{sigma:g}.safetensors"
    if not path.exists():
        # Without the network there are only a few numbers to fit, which settle much sooner.
        steps = arguments.steps if name == "learned-wls" else arguments.scalar_steps
        start = time.perf_counter()
        model = pw.train(
            arguments.train,
            method=METHODS[name].paper(),
            psf=pw.psf.Gaussian(sigma),
            peak=PEAK,
            steps=steps,
            batch=4,
            learning_rate=arguments.learning_rate,
        )
        model.save(path)
        print(f"{name}, sigma {sigma:g}: {steps} steps in {time.perf_counter() - start:.0f} s")
    return METHODS[name].paper(model=path)


def restorations(file, seed, sigma, methods):
    shot = pw.simulate(pw.read(file), pw.psf.Gaussian(sigma), peak=PEAK, seed=seed)
    options = {"noise": shot.noise, "axes": shot.axes}
    return shot, {
        n: pw.restore(shot.image, shot.psf, method=m, **options) for n, m in methods.items()
    }


def psnr(image, shot):
    return 10 * np.log10(PEAK**2 / np.mean((image - shot.truth) ** 2))


def grey(image):
    return image.reshape(*image.shape[:2], -1).mean(-1)


def draw(shot, results, path):
    figure = Figure(figsize=(10, 5.2), layout="constrained")
    axes = figure.subplots(2, 4)
    window = tuple(slice(max(0, n // 2 - 112), n // 2 + 112) for n in shot.truth.shape[:2])
    pictures = {"input": shot.image} | {name: result.image for name, result in results.items()}
    for axis, (name, image) in zip(axes[0], pictures.items(), strict=True):
        axis.imshow((image[window] / PEAK).clip(0, 1), cmap="gray", vmin=0, vmax=1)
        axis.set(title=f"{name}, {psnr(image, shot):.2f} dB", xticks=[], yticks=[])
    for axis, (name, result) in zip(axes[1, 1:], results.items(), strict=True):
        weights = grey(result.weights)[window]
        shown = axis.imshow(weights, vmin=0, vmax=np.quantile(weights, 0.99))
        axis.set(title=f"weights of {name}", xticks=[], yticks=[])
        figure.colorbar(shown, shrink=0.8)
    signal = gaussian_filter(grey(shot.truth), 2).ravel()
    bins = np.array_split(np.argsort(signal), 30)
    for name, result in results.items():
        weights = grey(result.weights).ravel()
        curve = [(signal[b].mean(), weights[b].mean() / weights.mean()) for b in bins]
        axes[1, 0].plot(*np.transpose(curve), label=name)
    axes[1, 0].set(xlabel="photons", ylabel="weight / its mean", ylim=(0, 3))
    axes[1, 0].legend()
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--sigmas", type=float, nargs="+", default=[1, 3])
    parser.add_argument("--steps", type=int, default=10000)
    parser.add_argument("--learning-rate", type=float, default=0.01)
    parser.add_argument("--scalar-steps", type=int, default=800)
    parser.add_argument("--picture", type=Path, help="the image to draw; else the first tested")
    parser.add_argument("--output", type=Path, default=Path("benchmarks/results"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    files = image_files(arguments.test)
    lines = [
        "| sigma | input | ls | wls | learned-wls | learned over ls | weight against signal |",
        "|---|---|---|---|---|---|---|",
    ]
    for sigma in arguments.sigmas:
        methods = {name: trained(name, sigma, arguments) for name in NAMES}
        rows = []
        for seed, file in enumerate(files):
            shot, results = restorations(file, seed, sigma, methods)
            scores = [psnr(x, shot) for x in (shot.image, *(r.image for r in results.values()))]
            pixels = (x.ravel()[::31] for x in (shot.truth, results["learned-wls"].weights))
            rows.append([*scores, scores[3] - scores[1], spearmanr(*pixels).statistic])
        lines.append(f"| {sigma:g} | " + " | ".join(f"{x:.2f}" for x in np.mean(rows, 0)) + " |")
        print(lines[-1], flush=True)
        if sigma == arguments.sigmas[0]:
            shown = restorations(arguments.picture or files[0], 0, sigma, methods)
            draw(*shown, arguments.output / "singh.png")
    (arguments.output / "singh.md").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
