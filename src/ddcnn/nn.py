"""Table 1 of Akpudo and Hur, Energies 14:5286 (2021), in PyTorch."""

import math
from typing import Literal

import torch
from torch import Tensor, nn

Fusion = Literal["average", "dense"]
SHORTEST_FRAME = 31  # leaves one step after both convolutions and poolings
_OFFSETS = 1 << 17  # at which noise can be sliced from its pool


class GaussianDropout(nn.Module):
    """In training, multiplies by N(1, rate / (1 - rate)) noise, as Keras does.

    Drawing the noise costs as much as the rest of a layer, so it is drawn once, ahead, and each
    call takes a slice from a random offset.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.deviation = math.sqrt(rate / (1 - rate))
        self.generator: torch.Generator | None = None  # by default, torch's own
        self._pool = torch.empty(0)

    def noise(self, like: Tensor) -> Tensor:
        size = like.numel()
        alike = self._pool.device == like.device and self._pool.dtype == like.dtype
        if len(self._pool) < size + _OFFSETS or not alike:
            pool = torch.empty(size + _OFFSETS, device=like.device)
            self._pool = pool.normal_(1, self.deviation, generator=self.generator).to(like.dtype)
        offset = int(torch.randint(len(self._pool) - size, (), generator=self.generator))
        return self._pool[offset : offset + size].view(like.shape)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.noise(x) if self.training else x


def cnn_branch(n_channels: int, n_classes: int, frame: int, dropout: float) -> nn.Sequential:
    """The comments give Table 1's output volumes, for frames of 80 samples."""
    steps = ((frame - 9) // 2 - 9) // 2
    return nn.Sequential(
        nn.Conv2d(n_channels, 100, (1, 10)),  # 100, 1, 71
        nn.ReLU(),
        GaussianDropout(dropout),
        nn.MaxPool2d((1, 2)),  # 100, 1, 35
        nn.Conv2d(100, 50, (1, 10)),  # 50, 1, 26
        nn.ReLU(),
        GaussianDropout(dropout),
        nn.MaxPool2d((1, 2)),  # 50, 1, 13
        nn.Flatten(),
        nn.Linear(50 * steps, n_classes),
    )


def dnn_branch(n_channels: int, n_classes: int, frame: int, dropout: float) -> nn.Sequential:
    """The dense layers act on each sample by itself, with channels on the last axis."""
    return nn.Sequential(
        nn.Linear(n_channels, 100),  # 80, 100
        nn.ReLU(),
        GaussianDropout(dropout),
        nn.Linear(100, 50),  # 80, 50
        nn.ReLU(),
        GaussianDropout(dropout),
        nn.Flatten(),
        nn.Linear(50 * frame, n_classes),
    )


class DdCNN(nn.Module):
    """From scaled frames (batch, n_channels, frame) to log probabilities (batch, n_classes).

    The output is the log of the mean of the branches' softmaxes (Eq. 3), so `nll_loss` on it is
    Eq. 4. `fusion="dense"` passes that mean through one more dense softmax layer, the other reading
    of Table 1's last row.
    """

    def __init__(
        self,
        n_channels: int = 1,
        n_classes: int = 5,
        *,
        frame: int = 80,
        branches: tuple[str, ...] = ("cnn", "dnn"),
        fusion: Fusion = "average",
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        if frame < SHORTEST_FRAME:
            raise ValueError(f"A frame needs at least {SHORTEST_FRAME} samples, not {frame}.")
        if (
            not branches
            or not set(branches) <= {"cnn", "dnn"}
            or fusion not in ("average", "dense")
        ):
            raise ValueError('Branches are "cnn", "dnn" or both; fusion is "average" or "dense".')
        sizes = n_channels, n_classes, frame, dropout
        self.cnn = cnn_branch(*sizes) if "cnn" in branches else None
        self.dnn = dnn_branch(*sizes) if "dnn" in branches else None
        self.head = nn.Linear(n_classes, n_classes) if fusion == "dense" else None
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)  # the defaults of Keras, which the paper used
                nn.init.zeros_(layer.bias)

    def forward(self, frames: Tensor) -> Tensor:
        logits = []
        if self.cnn is not None:
            logits.append(self.cnn(frames[:, :, None]))
        if self.dnn is not None:
            logits.append(self.dnn(frames.transpose(1, 2)))
        mean = torch.stack(logits).log_softmax(-1).logsumexp(0) - math.log(len(logits))
        return mean if self.head is None else self.head(mean.exp()).log_softmax(-1)
