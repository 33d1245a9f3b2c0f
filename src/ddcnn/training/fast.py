"""The gradients of Table 1 on a CPU, worked out by hand. A test holds them to those that autograd
finds for `nn.DdCNN`.

Time is the first axis, so that pooling and convolving are plain products of contiguous matrices.
The second convolution, most of the work, is done between Fourier transforms. And each core takes a
shard of the batch from start to finish, which scales better than sharing out every product.
"""

import copy
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ddcnn.dsp.convolution import fourier_factors
from ddcnn.nn import DdCNN, GaussianDropout
from ddcnn.parallel import cores

Gradients = Callable[[Tensor, Tensor], tuple[Tensor, list[Tensor]]]  # batch -> loss, gradients
_SHARD = 64  # the most frames whose activations stay in cache
_where_positive = torch.ops.aten.threshold_backward


class _Cnn:
    def __init__(self, branch: Any, frame: int, generator: torch.Generator) -> None:
        self.first, _, drop1, _, self.second, _, drop2, _, _, self.dense = branch
        self.pool1, self.pool2 = _Pool(_own(drop1, generator)), _Pool(_own(drop2, generator))
        self.length = (frame - 9) // 2
        factors = fourier_factors(self.length, 10, (self.length - 9) // 2 * 2)
        self.to_spectra, self.to_factors, self.from_products = map(torch.from_numpy, factors)

    def forward(self, x: Tensor) -> Tensor:
        batch = len(x)
        taps = x.unfold(2, 10, 1)[:, :, : 2 * self.length].permute(2, 0, 1, 3)
        self.taps = _with_ones(taps.flatten(2).flatten(0, 1))
        pooled = self.pool1.forward((self.taps @ _with_bias(self.first)).view(self.length, 2, -1))
        self.spectra = (self.to_spectra @ pooled).view(-1, batch, 100)
        self.factors = (self.to_factors @ self.second.weight.view(-1, 10).T).view(-1, 50, 100)
        products = torch.bmm(self.spectra, self.factors.mT).flatten(1)
        z = (self.from_products @ products).view(-1, 50).add_(self.second.bias)
        pooled = self.pool2.forward(z.view(-1, 2, batch * 50))
        self.flat = pooled.T.reshape(batch, -1)
        return self.dense(self.flat)

    def backward(self, grad: Tensor) -> list[Tensor]:
        batch, dense = len(grad), [grad.T @ self.flat, grad.sum(0)]
        grad = self.pool2.backward((grad @ self.dense.weight).view(batch * 50, -1).T.contiguous())
        products = (self.from_products.T @ grad).view(-1, batch, 50)
        kernel = torch.bmm(products.mT, self.spectra).flatten(1).T @ self.to_factors
        second = [kernel.view_as(self.second.weight), grad.view(-1, 50).sum(0)]
        grad = self.pool1.backward(self.to_spectra.T @ torch.bmm(products, self.factors).flatten(1))
        return [*_without_bias(self.first, self.taps.T @ grad.view(-1, 100)), *second, *dense]


class _Pool:
    """ReLU, dropout and max pooling of (steps, 2, n)."""

    def __init__(self, dropout: GaussianDropout) -> None:
        self.dropout = dropout

    def forward(self, z: Tensor) -> Tensor:
        self.slope = _where_positive(self.dropout.noise(z), z, 0)
        self.pairs = z.mul_(self.slope)
        self.out = torch.maximum(z[:, 0], z[:, 1])
        return self.out

    def backward(self, grad: Tensor) -> Tensor:
        won = self.pairs.eq_(self.out[:, None])
        return won.mul_(self.slope).mul_(grad[:, None]).flatten(0, 1)


class _Dnn:
    def __init__(self, branch: Any, frame: int, generator: torch.Generator) -> None:
        self.first, _, drop1, self.second, _, drop2, _, self.dense = branch
        self.drop1, self.drop2 = _own(drop1, generator), _own(drop2, generator)

    def forward(self, x: Tensor) -> Tensor:
        """ReLU and dropout together are a product with their own slope."""
        self.samples = _with_ones(x.mT.flatten(0, 1))
        z = self.samples @ _with_bias(self.first)
        self.slope1 = _where_positive(self.drop1.noise(z), z, 0)
        self.hidden = z.mul_(self.slope1)
        z = self.second(self.hidden)
        self.slope2 = _where_positive(self.drop2.noise(z), z, 0)
        self.flat = z.mul_(self.slope2).view(len(x), -1)
        return self.dense(self.flat)

    def backward(self, grad: Tensor) -> list[Tensor]:
        dense = [grad.T @ self.flat, grad.sum(0)]
        grad = (grad @ self.dense.weight).view(-1, 50).mul_(self.slope2)
        second = [grad.T @ self.hidden, grad.sum(0)]
        grad = torch.mm(grad, self.second.weight, out=self.hidden).mul_(self.slope1)
        return [*_without_bias(self.first, self.samples.T @ grad), *second, *dense]


def _own(dropout: GaussianDropout, generator: torch.Generator) -> GaussianDropout:
    """A shard's own noise, which is then the same in whatever order the threads run."""
    dropout = copy.copy(dropout)
    dropout.generator = generator
    return dropout


def _with_ones(rows: Tensor) -> Tensor:
    """A column of ones, which turns a bias into one more weight."""
    return nn.functional.pad(rows, (0, 1), value=1)


def _with_bias(layer: Any) -> Tensor:
    return torch.cat([layer.weight.flatten(1).T, layer.bias[None]])


def _without_bias(layer: Any, grad: Tensor) -> list[Tensor]:
    return [grad[:-1].T.contiguous().view_as(layer.weight), grad[-1]]


@torch.no_grad()
def _shard(branches: list[Any], x: Tensor, y: Tensor, batch: int) -> list[Tensor]:
    """This shard's part of Eq. 4, and then of its gradients."""
    scores = torch.stack([branch.forward(x) for branch in branches]).log_softmax(-1)
    truth = nn.functional.one_hot(y, scores.shape[-1])
    own = (scores * truth).sum(-1)
    grads = (scores.exp() - truth) * (own.softmax(0) / batch)[..., None]
    found = [each for b, grad in zip(branches, grads, strict=True) for each in b.backward(grad)]
    return [(math.log(len(branches)) - own.logsumexp(0)).sum() / batch, *found]


class ByHand:
    """Shards are fixed by the batch size, so the result does not depend on the number of cores."""

    def __init__(self, network: DdCNN, frame: int, batch_size: int) -> None:
        kinds: Any = (_Cnn, network.cnn), (_Dnn, network.dnn)
        self._shards = []
        for _ in range(max(2, -(-batch_size // _SHARD))):
            generator = torch.Generator().manual_seed(int(torch.randint(2**62, ())))
            self._shards.append([kind(b, frame, generator) for kind, b in kinds if b is not None])

    @contextmanager
    def running(self) -> Iterator[Gradients]:
        def gradients(x: Tensor, y: Tensor) -> tuple[Tensor, list[Tensor]]:
            count = len(self._shards)
            jobs = self._shards, x.chunk(count), y.chunk(count), [len(x)] * count
            total, *others = run(_shard, *jobs)
            for other in others:
                torch._foreach_add_(total, other)
            return total[0], total[1:]

        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(
                cores(), initializer=torch.set_num_threads, initargs=(1,)
            ) as pool:
                run: Any = pool.map if cores() > 1 else map
                yield gradients
        finally:
            torch.set_num_threads(threads)
