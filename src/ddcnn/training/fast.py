"""The gradients of Table 1 on a CPU, worked out by hand. A test holds them to those that autograd
finds for `nn.DdCNN`.

Time is the first axis, so that pooling and convolving are plain products of contiguous matrices.
The second convolution, most of the work, is done between Fourier transforms. And a core takes one
branch of one shard of the batch, which scales better than sharing out every product.
"""

import copy
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, one_hot, pad

from ddcnn.dsp.convolution import fourier_factors
from ddcnn.nn import DdCNN, GaussianDropout
from ddcnn.parallel import cores, in_lanes

Gradients = Callable[[Tensor, Tensor], tuple[Tensor, list[Tensor]]]  # batch -> loss, gradients
_SHARD = 64  # the most frames whose activations stay in cache
_where_positive = torch.ops.aten.threshold_backward


class _Cnn:
    def __init__(self, branch: Any, frame: int, dtype: torch.dtype, rng: torch.Generator) -> None:
        self.weights = [each.detach() for each in branch.parameters()]
        self.pool1, self.pool2 = _Pool(_own(branch[2], rng)), _Pool(_own(branch[6], rng))
        self.length = (frame - 9) // 2
        factors = fourier_factors(self.length, 10, (self.length - 9) // 2 * 2)
        self.to_spectra, self.to_factors, self.from_products = (
            torch.from_numpy(each).to(dtype) for each in factors
        )

    def forward(self, x: Tensor) -> Tensor:
        batch = len(x)
        *first, second, bias, self.dense, dense_bias = (each.to(x.dtype) for each in self.weights)
        taps = x.unfold(2, 10, 1)[:, :, : 2 * self.length].permute(2, 0, 1, 3)
        self.taps = _with_ones(taps.flatten(2).flatten(0, 1))
        pooled = self.pool1.forward((self.taps @ _with_bias(*first)).view(self.length, 2, -1))
        self.spectra = (self.to_spectra @ pooled).view(-1, batch, 100)
        self.factors = (self.to_factors @ second.view(-1, 10).T).view(-1, 50, 100)
        products = torch.bmm(self.spectra, self.factors.mT).flatten(1)
        z = (self.from_products @ products).view(-1, 50).add_(bias)
        pooled = self.pool2.forward(z.view(-1, 2, batch * 50))
        self.flat = pooled.T.reshape(batch, -1)
        return linear(self.flat, self.dense, dense_bias)

    def backward(self, grad: Tensor) -> list[Tensor]:
        batch, dense = len(grad), [grad.T @ self.flat, grad.sum(0)]
        grad = self.pool2.backward((grad @ self.dense).view(batch * 50, -1).T.contiguous())
        products = (self.from_products.T @ grad).view(-1, batch, 50)
        kernel = self.to_factors.T @ torch.bmm(products.mT, self.spectra).flatten(1)
        second = [kernel.T.contiguous().view(50, 100, 1, 10), grad.view(-1, 50).sum(0)]
        grad = self.pool1.backward(self.to_spectra.T @ torch.bmm(products, self.factors).flatten(1))
        return [*_without_bias(self.weights[0], self.taps.T @ grad.view(-1, 100)), *second, *dense]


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
    def __init__(self, branch: Any, frame: int, dtype: torch.dtype, rng: torch.Generator) -> None:
        self.weights = [each.detach() for each in branch.parameters()]
        self.drop1, self.drop2 = _own(branch[2], rng), _own(branch[5], rng)

    def forward(self, x: Tensor) -> Tensor:
        """ReLU and dropout together are a product with their own slope."""
        *first, self.second, bias, self.dense, dense_bias = (w.to(x.dtype) for w in self.weights)
        self.samples = _with_ones(x.mT.flatten(0, 1))
        z = self.samples @ _with_bias(*first)
        self.slope1 = _where_positive(self.drop1.noise(z), z, 0)
        self.hidden = z.mul_(self.slope1)
        z = linear(self.hidden, self.second, bias)
        self.slope2 = _where_positive(self.drop2.noise(z), z, 0)
        self.flat = z.mul_(self.slope2).view(len(x), -1)
        return linear(self.flat, self.dense, dense_bias)

    def backward(self, grad: Tensor) -> list[Tensor]:
        dense = [grad.T @ self.flat, grad.sum(0)]
        grad = (grad @ self.dense).view(-1, 50).mul_(self.slope2)
        second = [grad.T @ self.hidden, grad.sum(0)]
        grad = torch.mm(grad, self.second, out=self.hidden).mul_(self.slope1)
        return [*_without_bias(self.weights[0], self.samples.T @ grad), *second, *dense]


def _generator() -> torch.Generator:
    return torch.Generator().manual_seed(int(torch.randint(2**62, ())))


def _own(dropout: GaussianDropout, generator: torch.Generator) -> GaussianDropout:
    """A shard's own noise, which is then the same in whatever order the threads run."""
    dropout = copy.copy(dropout)
    dropout.generator = generator
    return dropout


def _with_ones(rows: Tensor) -> Tensor:
    """A column of ones, which turns a bias into one more weight."""
    return pad(rows, (0, 1), value=1)


def _with_bias(weight: Tensor, bias: Tensor) -> Tensor:
    return torch.cat([weight.flatten(1).T, bias[None]])


def _without_bias(weight: Tensor, grad: Tensor) -> list[Tensor]:
    return [grad[:-1].T.contiguous().view_as(weight), grad[-1]]


def _loss(scores: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Eq. 4 and its gradient, from (branches, batch, labels) scores."""
    scores = scores.log_softmax(-1, torch.float32)
    truth = one_hot(y, scores.shape[-1])
    own = (scores * truth).sum(-1)
    loss = (math.log(len(scores)) - own.logsumexp(0)).mean()
    return loss, (scores.exp() - truth) * (own.softmax(0) / len(y))[..., None]


def fastest_dtype() -> torch.dtype:
    """bfloat16 where the processor multiplies it natively, which is several times faster."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class ByHand:
    """Shards are fixed by the batch size, so the result does not depend on the number of cores.

    Activations are held in `dtype`. The weights, the loss and the sum of the shards are float32.
    """

    def __init__(self, network: DdCNN, frame: int, batch_size: int, dtype: torch.dtype) -> None:
        self._dtype = dtype
        kinds: Any = (_Cnn, network.cnn), (_Dnn, network.dnn)
        self._branches = [
            [kind(branch, frame, dtype, _generator()) for _ in range(0, batch_size, _SHARD)]
            for kind, branch in kinds
            if branch is not None
        ]

    @contextmanager
    def running(self) -> Iterator[Gradients]:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(lanes := cores(), "", torch.set_num_threads, (1,)) as pool:
                yield partial(self._gradients, partial(in_lanes, pool, lanes))
        finally:
            torch.set_num_threads(threads)

    def _gradients(self, run: Any, x: Tensor, y: Tensor) -> tuple[Tensor, list[Tensor]]:
        shards, count = x.to(self._dtype).split(_SHARD), len(self._branches)
        jobs = [job for branch in self._branches for job in branch[: len(shards)]]
        scores = run(lambda k: jobs[k].forward(shards[k % len(shards)]), len(jobs))
        loss, grad = _loss(torch.cat(scores).view(count, len(x), -1), y)
        grads = [part for each in grad.to(self._dtype) for part in each.split(_SHARD)]
        found = run(lambda k: [each.float() for each in jobs[k].backward(grads[k])], len(jobs))
        total, *others = (list(chain(*found[k :: len(shards)])) for k in range(len(shards)))
        for other in others:
            torch._foreach_add_(total, other)
        return loss, total
