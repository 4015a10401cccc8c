"""Muon for filters and Adam for the rest. In runs of minutes this gets much further than Adam."""

import torch
from torch import Tensor, nn

# Lambda and gamma are logarithms with far to go; a head's every step shows in the output.
SPEEDS = {"log_": 10.0, "head": 0.25}
DECAY = 0.2  # without it the filters of an unnormalised network grow until training stalls
DECAYED_SIZE = 4096  # smaller filters have no capacity to spare
LARGEST_GRADIENT = 10.0


class Optimiser:
    """Its whole state is the tensors in `moments`, so that a checkpoint is plain data."""

    def __init__(self, module: nn.Module) -> None:
        self.parameters = {name: p for name, p in module.named_parameters() if p.requires_grad}
        self.moments = {
            f"{moment}.{name}": torch.zeros_like(parameter, memory_format=torch.contiguous_format)
            for name, parameter in self.parameters.items()
            for moment in ("mean", "square")
        }

    @torch.no_grad()
    def step(self, rate: float, count: int) -> None:
        """Apply and clear the gradients. `count` numbers the steps from 1."""
        gradients = {name: p.grad for name, p in self.parameters.items() if p.grad is not None}
        norm = nn.utils.get_total_norm(list(gradients.values()))
        # A batch that overflowed is ignored, without a test that would make a GPU wait.
        scale = (LARGEST_GRADIENT / norm).clamp(max=1).nan_to_num(0)
        for name, gradient in gradients.items():
            parameter, gradient = self.parameters[name], (gradient * scale).nan_to_num_(0)
            mean = self.moments[f"mean.{name}"].lerp_(gradient, 0.1)
            if parameter.ndim > 2 and min(parameter.shape[:2]) >= 8 and "head" not in name:
                update = _orthogonalised(gradient.lerp_(mean, 0.9).flatten(1)).view(mean.shape)
                parameter.mul_(1 - DECAY * rate * (parameter.numel() >= DECAYED_SIZE))
            else:
                square = self.moments[f"square.{name}"].lerp_(gradient.square(), 0.01)
                update = mean / (1 - 0.9**count) / ((square / (1 - 0.99**count)).sqrt() + 1e-10)
            speed = next((factor for part, factor in SPEEDS.items() if part in name), 1)
            parameter.sub_(update, alpha=rate * speed)
            parameter.grad = None


def _orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near each other, and entries of Adam's size."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-20)
    for _ in range(5):  # the quintic Newton-Schulz iteration of Jordan et al. (2024)
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).contiguous() * (0.2 * max(matrix.shape) ** 0.5)
