"""Writing an ONNX graph by hand, from weights that are NumPy arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8


class Graph:
    """Collects nodes. Values are named by strings, and any other input becomes a constant."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid("", _OPSET)]
        self.model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=opsets)
        self._graph = self.model.graph
        self._graph.name = "sepose"

    def input(self, name: str, dtype: type, shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and name its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def planes(self, image: str, mean: Any, deviation: Any) -> str:
        """From (1, H, W, 3) 8-bit BGR to (1, 3, H, W) normalised RGB."""
        planes = self("Gather", self("Transpose", image, perm=[0, 3, 1, 2]), [2, 1, 0], axis=1)
        mean, deviation = (np.asarray(v, np.float32).reshape(-1, 1, 1) for v in (mean, deviation))
        floats = self("Cast", planes, to=onnx.TensorProto.FLOAT)
        return self("Div", self("Sub", floats, mean), deviation)

    def serialised(self, outputs: Mapping[str, tuple[str, Sequence[int]]]) -> bytes:
        """The model, given the value and the shape of each of its named outputs."""
        for name, (value, shape) in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            described = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            self._graph.output.append(described)
        return self.model.SerializeToString()

    def _constant(self, value: Any) -> str:
        """Half floats are stored as they are, and widened when the model is loaded."""
        array, name = np.asarray(value), f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return self("Cast", name, to=onnx.TensorProto.FLOAT) if array.dtype == np.float16 else name
