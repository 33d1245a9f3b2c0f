"""One training step of Table 1 on a CPU, worked out by hand. tests/test_network.py holds it to
the gradients that autograd finds for `nn.DdCNN`.

Three things make it faster than autograd. Time is the first axis, so that pooling and every
convolution are plain products of contiguous matrices. The second convolution, most of the work,
is done between Fourier transforms. And each activation is changed in place.
"""

import math

import torch
from torch import Tensor, nn

from ddcnn.dsp.convolution import fourier_factors
from ddcnn.nn import DdCNN

_keep = torch.ops.aten.threshold_backward.grad_input  # a gradient, where its activation is above 0


class _Cnn:
    def __init__(self, branch: nn.Sequential, frame: int) -> None:
        self.first, _, self.drop1, _, self.second, _, self.drop2, _, _, self.dense = branch
        self.length = (frame - 9) // 2
        factors = fourier_factors(self.length, 10, (self.length - 9) // 2 * 2)
        self.to_products, self.to_factors, self.from_products = map(torch.from_numpy, factors)

    def forward(self, x: Tensor) -> Tensor:
        batch = len(x)
        taps = x.unfold(2, 10, 1)[:, :, : 2 * self.length].permute(2, 0, 1, 3)
        self.taps = _with_ones(taps.flatten(2).flatten(0, 1))
        kernel = torch.cat([self.first.weight.flatten(1), self.first.bias[:, None]], 1)
        self.pool1 = _Pool((self.taps @ kernel.T).view(self.length, 2, -1), self.drop1)
        self.spectra = (self.to_products @ self.pool1.out).view(-1, batch, 100)
        kernel = self.second.weight[:, :, 0].permute(2, 0, 1).reshape(10, -1)
        self.factors = (self.to_factors @ kernel).view(-1, 50, 100)
        products = torch.bmm(self.spectra, self.factors.mT).flatten(1)
        z = (self.from_products @ products).view(-1, 50).add_(self.second.bias)
        self.pool2 = _Pool(z.view(-1, 2, batch * 50), self.drop2)
        self.flat = self.pool2.out.view(-1, batch, 50).permute(1, 2, 0).flatten(1)
        return self.dense(self.flat)

    def backward(self, grad: Tensor) -> None:
        batch = len(grad)
        grad = _dense_back(self.dense, self.flat, grad).view(batch, 50, -1).permute(2, 0, 1)
        grad = self.pool2.backward(grad.flatten(1).contiguous())
        self.second.bias.grad = grad.view(-1, 50).sum(0)
        products = (self.from_products.T @ grad).view(-1, batch, 50)
        kernel = self.to_factors.T @ torch.bmm(products.mT, self.spectra).flatten(1)
        _set_grad(self.second.weight, kernel.view(10, 50, 100).permute(1, 2, 0)[:, :, None])
        grad = self.to_products.T @ torch.bmm(products, self.factors).flatten(1)
        kernel = (self.taps.T @ self.pool1.backward(grad).view(-1, 100)).T
        _set_grad(self.first.weight, kernel[:, :-1].reshape(self.first.weight.shape))
        _set_grad(self.first.bias, kernel[:, -1])


class _Pool:
    """ReLU, dropout and max pooling of (steps, 2, n)."""

    def __init__(self, z: Tensor, dropout: nn.Module) -> None:
        self.noise = dropout.noise(z)
        self.pairs = z.relu_().mul_(self.noise)
        self.out = torch.maximum(z[:, 0], z[:, 1])

    def backward(self, grad: Tensor) -> Tensor:
        grad = _keep(grad, self.out.abs(), 0, grad_input=grad)
        won = self.pairs.eq_(self.out[:, None])
        return won.mul_(self.noise).mul_(grad[:, None]).flatten(0, 1)


class _Dnn:
    def __init__(self, branch: nn.Sequential, frame: int) -> None:
        self.first, _, self.drop1, self.second, _, self.drop2, _, self.dense = branch

    def forward(self, x: Tensor) -> Tensor:
        self.samples = _with_ones(x.mT.flatten(0, 1))
        z = self.samples @ torch.cat([self.first.weight, self.first.bias[:, None]], 1).T
        self.hidden1, self.slope1 = _activate(z, self.drop1)
        self.hidden2, self.slope2 = _activate(self.second(self.hidden1), self.drop2)
        return self.dense(self.hidden2.view(len(x), -1))

    def backward(self, grad: Tensor) -> None:
        grad = _dense_back(self.dense, self.hidden2.view(len(grad), -1), grad)
        grad = _dense_back(self.second, self.hidden1, grad.view(-1, 50).mul_(self.slope2))
        weight = (self.samples.T @ grad.mul_(self.slope1)).T
        _set_grad(self.first.weight, weight[:, :-1])
        _set_grad(self.first.bias, weight[:, -1])


def _activate(z: Tensor, dropout: nn.Module) -> tuple[Tensor, Tensor]:
    """ReLU and dropout together are a product with their own slope."""
    slope = torch.ops.aten.threshold_backward(dropout.noise(z), z, 0)
    return z.mul_(slope), slope


def _with_ones(rows: Tensor) -> Tensor:
    """A column of ones, which turns a bias into one more weight."""
    return nn.functional.pad(rows, (0, 1), value=1)


def _dense_back(layer: nn.Linear, x: Tensor, grad: Tensor) -> Tensor:
    layer.weight.grad, layer.bias.grad = grad.T @ x, grad.sum(0)
    return grad @ layer.weight


def _set_grad(parameter: Tensor, grad: Tensor) -> None:
    parameter.grad = torch.empty_like(parameter).copy_(grad)


class Step:
    """Called with a batch, sets the gradient of Eq. 4 on every parameter and returns the loss."""

    def __init__(self, network: DdCNN, frame: int) -> None:
        kinds = (_Cnn, network.cnn), (_Dnn, network.dnn)
        self.branches = [kind(branch, frame) for kind, branch in kinds if branch is not None]

    @torch.no_grad()
    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        scores = torch.stack([branch.forward(x) for branch in self.branches]).log_softmax(-1)
        truth = nn.functional.one_hot(y, scores.shape[-1])
        own = (scores * truth).sum(-1)
        grads = (scores.exp() - truth) * (own.softmax(0) / len(x))[..., None]
        for branch, grad in zip(self.branches, grads, strict=True):
            branch.backward(grad)
        return math.log(len(self.branches)) - own.logsumexp(0).mean()
