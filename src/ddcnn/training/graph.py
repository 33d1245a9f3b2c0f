"""Write a predictor as an ONNX graph, one operator at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ddcnn.model.branch import Predictor


class Graph:
    """`graph("Add", "input", array)` appends an operator and returns the name of its result."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def finish(self, scores: str, row_shape: Sequence[int], n_labels: int) -> Predictor:
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [scores], ["scores"])],
            "ddcnn",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["n", *row_shape])],
            [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["n", n_labels])],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return Predictor(model.SerializeToString())
