"""A trained Table 1 as ONNX, from raw frames to log probabilities."""

import numpy as np
from torch import nn

from ddcnn.model.branch import Predictor
from ddcnn.nn import DdCNN
from ddcnn.training.graph import Graph

_Layer = tuple[np.ndarray, np.ndarray]  # weight, bias


def to_predictor(network: DdCNN, offset: np.ndarray, span: np.ndarray, frame: int) -> Predictor:
    graph = Graph()
    scaled = graph("Div", graph("Sub", "input", offset), span.astype(float))
    scores = [
        graph("LogSoftmax", build(graph, scaled, _layers(branch)))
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


def _padded(array: np.ndarray, *axes: int) -> np.ndarray:
    """Zero filters up to a multiple of 16, for which ONNX Runtime has its fast kernels."""
    return np.pad(
        array, [(0, -n % 16 if axis in axes else 0) for axis, n in enumerate(array.shape)]
    )


def _cnn(graph: Graph, scaled: str, layers: list[_Layer]) -> str:
    first, second, (weight, bias) = layers
    x = graph("Unsqueeze", scaled, [2])
    for (kernel, shift), axes in ((first, (0,)), (second, (0, 1))):
        x = graph("Relu", graph("Conv", x, _padded(kernel, *axes), _padded(shift, 0)))
        x = graph("MaxPool", x, kernel_shape=[1, 2], strides=[1, 2])
    weight = _padded(weight.reshape(len(weight), len(second[1]), -1), 1)
    return graph("Gemm", graph("Flatten", x), weight.reshape(len(weight), -1).T, bias)


def _dnn(graph: Graph, scaled: str, layers: list[_Layer]) -> str:
    *hidden, (weight, bias) = layers
    x = graph("Reshape", graph("Transpose", scaled, perm=[0, 2, 1]), [-1, hidden[0][0].shape[1]])
    for matrix, shift in hidden:
        x = graph("Relu", graph("Gemm", x, matrix.T, shift))
    return graph("Gemm", graph("Reshape", x, [-1, weight.shape[1]]), weight.T, bias)
