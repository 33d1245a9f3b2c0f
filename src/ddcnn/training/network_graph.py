"""A trained Table 1 as ONNX, from raw frames to log probabilities."""

import numpy as np
from torch import nn

from ddcnn.dsp.convolution import LONGEST, fourier_factors
from ddcnn.model.branch import Predictor
from ddcnn.nn import DdCNN
from ddcnn.training.graph import Graph

_Layer = tuple[np.ndarray, np.ndarray]  # weight, bias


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
    """Matrix products with time on the first axis. Pooling is the larger of two products."""
    (first, first_bias), (second, second_bias), (dense, dense_bias) = layers
    length, width = (frame - 9) // 2, 11 * first.shape[1]
    steps = (length - 9) // 2
    x = graph("Transpose", scaled, perm=[2, 1, 0])
    x = graph("Gather", x, 2 * np.arange(length)[:, None] + np.arange(11))
    x = graph("Reshape", graph("Transpose", x, perm=[0, 3, 1, 2]), [-1, width])
    shifted = [np.pad(first[:, :, 0].T, [(k, 1 - k), (0, 0), (0, 0)]) for k in (0, 1)]
    x = graph("Max", *(graph("MatMul", x, each.reshape(width, -1)) for each in shifted))
    x = graph("Max", x, -first_bias)  # relu(x + b) is max(x, -b) + b, and b joins the next bias
    x = _convolved_and_pooled(graph, x, second[:, :, 0], length)
    x = graph("Relu", graph("Add", x, second_bias + second.sum(axis=(2, 3)) @ first_bias))
    x = graph("Flatten", graph("Transpose", x, perm=[1, 0, 2]))
    return graph("Gemm", x, dense.reshape(-1, 50, steps).T.reshape(50 * steps, -1), dense_bias)


def _convolved_and_pooled(graph: Graph, x: str, kernel: np.ndarray, length: int) -> str:
    """The second convolution, to (steps, n, 50): between Fourier transforms, where that is faster."""
    if length > LONGEST:
        x = graph("Transpose", graph("Reshape", x, [length, -1, 100]), perm=[1, 2, 0])
        x = graph("MaxPool", graph("Conv", x, kernel), kernel_shape=[2], strides=[2])
        return graph("Transpose", x, perm=[2, 0, 1])
    steps = (length - 9) // 2
    to_spectra, to_factors, from_products = fourier_factors(length, 10, 2 * steps)
    factors = graph("Reshape", graph("MatMul", to_factors, kernel.T.reshape(10, -1)), [-1, 100, 50])
    x = graph("MatMul", to_spectra, graph("Reshape", x, [length, -1]))
    x = graph("MatMul", graph("Reshape", x, [len(to_spectra), -1, 100]), factors)
    x = graph("Reshape", x, [len(to_spectra), -1])
    x = graph("Max", *(graph("MatMul", from_products[k::2], x) for k in (0, 1)))
    return graph("Reshape", x, [steps, -1, 50])


def _dnn(graph: Graph, scaled: str, layers: list[_Layer], frame: int) -> str:
    *hidden, (weight, bias) = layers
    x = graph("Reshape", graph("Transpose", scaled, perm=[0, 2, 1]), [-1, hidden[0][0].shape[1]])
    for matrix, shift in hidden:
        x = graph("Relu", graph("Gemm", x, matrix.T, shift))
    return graph("Gemm", graph("Reshape", x, [-1, weight.shape[1]]), weight.T, bias)
