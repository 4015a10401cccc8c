"""The weight network of Singh, Soubies and Chaux (2025)."""

from typing import cast

import torch
from torch import Tensor, nn

from photonwise.physics.filters import extend

POOLING = 4


class WeightNetwork(nn.Module):
    """Maps 1/y to weights between 0 and 2. With three channels it has 3,211 parameters."""

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.channels = channels
        self.layers = nn.Sequential(
            nn.Conv2d(channels, 16, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(16, 8, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.ConvTranspose2d(8, 16, 3, stride=2, padding=1, output_padding=1),
            nn.ReLU(),
            nn.ConvTranspose2d(16, channels, 3, stride=2, padding=1, output_padding=1),
        )
        # Edge detectors in eight directions, which training would otherwise take long to find.
        angles, ramp = torch.arange(8) * torch.pi / 4, torch.tensor([-1.0, 0.0, 1.0])
        edges = angles.cos().view(-1, 1, 1) * ramp + angles.sin().view(-1, 1, 1) * ramp[:, None]
        cast(nn.Conv2d, self.layers[0]).weight.data[:8] = edges[:, None] / (2 * channels)
        # Starting as linear interpolation spares training the removal of a checkerboard.
        tent = torch.tensor([0.5, 1.0, 0.5])
        for layer in self.layers:
            if isinstance(layer, nn.ConvTranspose2d):
                mix = torch.randn(*layer.weight.shape[:2], 1, 1) * 0.7 / layer.in_channels**0.5
                layer.weight.data = mix * tent.outer(tent)

    def forward(self, planes: Tensor) -> Tensor:
        """Weights for (planes, channels, Y, X) of any size and any number of channels."""
        count, channels, rows, columns = planes.shape
        if channels != self.channels:  # each channel goes through on its own, as a grey image
            grey = planes.reshape(-1, 1, rows, columns).expand(-1, self.channels, -1, -1)
            return self(grey).mean(1).view(count, channels, rows, columns)
        planes = extend(extend(planes, 2, 0, -rows % POOLING), 3, 0, -columns % POOLING)
        logits = self.layers(planes.contiguous(memory_format=torch.channels_last))
        return 2 * logits[..., :rows, :columns].contiguous().sigmoid()
