"""The peers of `speed.py`, each called as its own documentation shows."""

import numpy as np
import torch
from RedLionfishDeconv import doRLDeconvolutionFromNpArrays
from skimage import restoration

from photonwise.networks.weights import WeightNetwork

if torch.__version__.endswith("+cpu"):  # PyPI's torchvision, for deepinv, expects a CUDA build
    for name in ("torchvision::nms", "torchvision::qnms"):
        torch.library.define(name, "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
import deepinv

WAVELET, LEVELS, ITERATIONS = "sym4", 3, 10


def scikit_image(image, psf, iterations):
    return restoration.richardson_lucy(image, psf, iterations, clip=False)


def redlionfish(image, psf, iterations):
    """It takes volumes only, and does not return the image's units."""
    volumes = (np.reshape(x, (-1, *x.shape[-2:])) for x in (image, psf))
    return doRLDeconvolutionFromNpArrays(*volumes, niter=iterations, method="cpu")


def _parts(shape, psf, device):
    kernel = torch.as_tensor(psf, dtype=torch.float32, device=device)[None, None]
    blur = deepinv.physics.BlurFFT(shape, kernel, device=device)
    return blur, deepinv.optim.WaveletPrior(LEVELS, WAVELET, device=device)


@torch.no_grad()
def deepinv_least_squares(image, psf, lam, device):
    """Proximal gradient descent on (channels, Y, X)."""
    blur, prior = _parts(image.shape, psf, device)
    solver = deepinv.optim.PGD(deepinv.optim.L2(), prior, lambda_reg=lam, max_iter=ITERATIONS)
    return solver(torch.from_numpy(image)[None].to(device), blur)[0].cpu().numpy()


def deepinv_training_step(counts, target, psf):
    """A function that takes one step for the paper's model on (crops, channels, Y, X)."""
    blur, prior = _parts(counts.shape[1:], psf, counts.device)
    network = WeightNetwork(counts.shape[1]).to(counts.device)  # deepinv has none of its own
    logarithms = torch.zeros(2, device=counts.device, requires_grad=True)
    optimiser = torch.optim.Adam([*network.parameters(), logarithms], 1e-3)

    def step():
        weights, (lam, gamma), x = network(1 / counts.clamp(min=1)), logarithms.exp(), counts
        for _ in range(ITERATIONS):
            x = x - gamma * blur.A_adjoint(weights * (blur.A(x) - counts))
            x = prior.prox(x, lam, gamma=gamma)
        loss = (x - target).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    return step
