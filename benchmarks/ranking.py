"""Does the held-out-photon score rank methods as PSNR does?

    python benchmarks/ranking.py FOLDER... [--most 4] [--methods rl tv]

Each clean image is degraded in several ways. The methods are ranked without the clean image or
the noise settings, and that ranking is then held against PSNR. Stacks get 3-D PSFs.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import photonwise as pw
from photonwise.image import as_image
from photonwise.io.folders import image_files
from photonwise.tuning.metrics import scores

CLEAR = 0.5  # dB; methods closer than this are as good as tied
OPTICS = pw.psf.Optics(na=1.2, emission=520, pixel_size=0.08, z_step=0.25, planes=8, radius=16)
PLANAR = {
    "dim": (pw.psf.Airy(4), 10, pw.Noise()),
    "bright": (pw.psf.Airy(5.5), 300, pw.Noise()),
    "overdispersed": (pw.psf.Gaussian(1.5), 50, pw.Noise(r=5)),
    "camera": (pw.psf.Gaussian(1.2), 40, pw.Noise(gain=2.2, offset=100, read_noise=1.5)),
}
VOLUME = {
    "widefield": (OPTICS, 200, pw.Noise()),
    "confocal": (OPTICS.replace(modality="confocal"), 15, pw.Noise()),
}


def middle(path, side):
    """The centre of the image in `path`, with its axes."""
    image = as_image(pw.read(path), psf_dimensions=3)
    longest = {"Y": side, "X": side} if "Z" not in image.axes else {"Z": 24, "Y": 96, "X": 96}
    cuts = [
        slice(max(0, (n - longest.get(axis, n)) // 2), (n + longest.get(axis, n)) // 2)
        for axis, n in zip(image.axes, image.data.shape, strict=True)
    ]
    return np.asarray(image.data[tuple(cuts)]), image.axes


def ranked_psnrs(clean, axes, condition, methods):
    """The methods' PSNRs, in the order of the reference-free ranking."""
    psf, peak, noise = condition
    shot = pw.simulate(clean, psf, peak=peak, noise=noise, axes=axes)
    found = pw.compare(shot.image, psf, methods=methods, axes=axes)
    return {
        name: scores(found.entries[name].image, shot.truth, axes).psnr for name in found.ranking
    }


def row(name, cases):
    psnrs = [list(case.values()) for case in cases]
    gaps = np.array([a - b for case in psnrs for a, b in itertools.combinations(case, 2)])
    clear = gaps[np.abs(gaps) >= CLEAR]
    lost = [max(case) - case[0] for case in psnrs]
    return (
        f"| {name} | {len(cases)} | {np.sum(gaps > 0)} of {len(gaps)} "
        f"| {np.sum(clear > 0)} of {len(clear)} | {np.mean(lost):.2f} | {max(lost):.2f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", type=Path, nargs="+", help="folders of clean images")
    parser.add_argument("--most", type=int, default=4, help="images to take from each folder")
    parser.add_argument("--side", type=int, default=256, help="pixels to crop planes to")
    parser.add_argument("--methods", nargs="+", help="by default, all")
    options = parser.parse_args()

    cases = {}
    for path in (p for folder in options.folders for p in image_files(folder)[: options.most]):
        clean, axes = middle(path, options.side)
        for name, condition in (VOLUME if "Z" in axes else PLANAR).items():
            case = ranked_psnrs(clean, axes, condition, options.methods)
            cases.setdefault(name, []).append(case)
            print(path.name, name, *(f"{m} {psnr:.2f}," for m, psnr in case.items()), flush=True)

    print(
        f"\n| condition | images | pairs in PSNR's order | of those {CLEAR} dB apart "
        "| dB lost by taking the winner | at worst |\n|---|---|---|---|---|---|"
    )
    for name, found in [*cases.items(), ("all", list(itertools.chain(*cases.values())))]:
        print(row(name, found))


if __name__ == "__main__":
    main()
