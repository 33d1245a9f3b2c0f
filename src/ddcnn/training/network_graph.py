"""A trained Table 1 as ONNX, from raw frames to log probabilities."""

from typing import Any

import numpy as np
from onnx import TensorProto
from torch import nn

from ddcnn.dsp.convolution import LONGEST, fourier_factors
from ddcnn.model.branch import Predictor
from ddcnn.nn import DdCNN
from ddcnn.training.graph import Graph

_Layer = tuple[np.ndarray, np.ndarray]  # weight, bias
_CELLS = 1024
_LARGEST_TABLE = 1600  # scores per cell, which makes 13 MB


def to_predictor(network: DdCNN, offset: np.ndarray, span: np.ndarray, frame: int) -> Predictor:
    graph = Graph()
    scaled = graph("Div", graph("Sub", "input", offset), span.astype(float))
    scores = [
        graph("LogSoftmax", build(graph, scaled, _layers(branch), frame))
        for build, branch in ((_cnn, network.cnn), (_dnn, network.dnn))
        if branch is not None
    ]
    mean = scores[0]
    if len(scores) == 2:
        top = graph("Max", *scores)
        total = graph("Add", *(graph("Exp", graph("Sub", each, top)) for each in scores))
        mean = graph("Add", top, graph("Log", graph("Mul", total, 0.5)))
    if network.head is not None:
        weight, bias = _layers(network.head)[0]
        mean = graph("LogSoftmax", graph("Gemm", graph("Exp", mean), weight.T, bias))
    return graph.finish(mean, [len(offset), frame], len(_layers(network)[-1][1]))


def _layers(module: nn.Module) -> list[_Layer]:
    values = [parameter.detach().cpu().numpy() for parameter in module.parameters()]
    return list(zip(values[::2], values[1::2], strict=True))


def _cnn(graph: Graph, scaled: str, layers: list[_Layer], frame: int) -> str:
    """Matrix products on (time, filters, n). Pooling is the larger of two products."""
    (first, first_bias), (second, second_bias), (dense, dense_bias) = layers
    length, width = (frame - 9) // 2, 11 * first.shape[1]
    steps = (length - 9) // 2
    x = graph("Transpose", scaled, perm=[2, 1, 0])
    x = graph("Gather", x, 2 * np.arange(length)[:, None] + np.arange(11))
    x = graph("Reshape", x, [length, width, -1])
    shifted = [np.pad(first[:, :, 0].T, [(k, 1 - k), (0, 0), (0, 0)]) for k in (0, 1)]
    x = graph("Max", *(graph("MatMul", each.reshape(width, -1).T, x) for each in shifted))
    x = graph("Max", x, -first_bias[:, None])  # relu(x + b) = max(x, -b) + b; b joins the next bias
    x = _convolved_and_pooled(graph, x, second[:, :, 0], length)
    shift = second_bias + second.sum(axis=(2, 3)) @ first_bias
    x = graph("Reshape", graph("Relu", graph("Add", x, shift[:, None])), [50 * steps, -1])
    weight = dense.reshape(-1, 50, steps).T.reshape(50 * steps, -1)
    return graph("Gemm", x, weight, dense_bias, transA=1)


def _convolved_and_pooled(graph: Graph, x: str, kernel: np.ndarray, length: int) -> str:
    """The second convolution: by Fourier transform, where that is faster."""
    if length > LONGEST:
        x = graph("Conv", graph("Transpose", x), kernel)
        return graph("Transpose", graph("MaxPool", x, kernel_shape=[2], strides=[2]))
    steps = (length - 9) // 2
    to_spectra, to_factors, from_products = fourier_factors(length, 10, 2 * steps)
    factors = graph("Reshape", graph("MatMul", to_factors, kernel.reshape(-1, 10).T), [-1, 50, 100])
    x = graph("MatMul", to_spectra, graph("Flatten", x))
    x = graph("Flatten", graph("MatMul", factors, graph("Reshape", x, [len(to_spectra), 100, -1])))
    x = graph("Max", *(graph("MatMul", from_products[k::2], x) for k in (0, 1)))
    return graph("Reshape", x, [steps, 50, -1])


def _dnn(graph: Graph, scaled: str, layers: list[_Layer], frame: int) -> str:
    *hidden, (weight, bias) = layers
    channels = hidden[0][0].shape[1]
    if channels == 1 and frame * len(bias) <= _LARGEST_TABLE:
        return graph("Add", _looked_up(graph, graph("Flatten", scaled), layers, frame), bias)
    x = graph("Reshape", graph("Transpose", scaled, perm=[0, 2, 1]), [-1, channels])
    return graph("Gemm", graph("Reshape", _mlp(graph, x, hidden), [-1, 50 * frame]), weight.T, bias)


def _mlp(graph: Graph, x: Any, hidden: list[_Layer]) -> str:
    for matrix, shift in hidden:
        x = graph("Relu", graph("Gemm", x, matrix.T, shift))
    return x


def _looked_up(graph: Graph, x: str, layers: list[_Layer], frame: int) -> str:
    """On one channel, what a sample adds to each score is piecewise linear in that sample.

    So a table holds a line for each cell of values, which is exact wherever no ReLU turns. Cells
    are even in x / (4 + |x|). The runtime works the table out once, as it loads the graph.
    """
    *hidden, (weight, bias) = layers
    even = np.linspace(-1, 1, _CELLS + 1).clip(1 / _CELLS - 1, 1 - 1 / _CELLS)[:, None]
    edges = 4 * even / (1 - np.abs(even))
    weight = weight.reshape(-1, frame, 50).T.reshape(50, -1)
    low, high = (
        graph("MatMul", _mlp(graph, each, hidden), weight) for each in (edges[:-1], edges[1:])
    )
    slope = graph("Div", graph("Sub", high, low), np.diff(edges, axis=0))
    lines = slope, graph("Sub", low, graph("Mul", slope, edges[:-1]))
    table = graph("Concat", *(graph("Reshape", each, [-1, len(bias)]) for each in lines), axis=1)
    cell = graph("Div", x, graph("Add", graph("Abs", x), 4.0))
    cell = graph("Min", graph("Mul", graph("Add", cell, 1.0), _CELLS / 2), _CELLS - 1.0)
    row = graph(
        "Add", graph("Mul", graph("Cast", cell, to=TensorProto.INT64), frame), np.arange(frame)
    )
    found = graph("Gather", table, row)
    sums = (
        graph("MatMul", graph("Unsqueeze", x, [1]), found),
        graph("MatMul", np.ones((1, frame)), found),
    )
    halves = (
        graph("Gather", sums[k], k * len(bias) + np.arange(len(bias)), axis=2) for k in (0, 1)
    )
    return graph("Flatten", graph("Add", *halves))
