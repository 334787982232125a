"""Convert BlazePose's person detector, which Google publishes under Apache-2.0, to ONNX.

It needs `pip install tflite`, and the file `pose_solution_packed_assets.data`, which is a TFLite
model, from `npm pack @mediapipe/pose@0.5.1675469404`. The weights keep their 16 bits.
"""

import hashlib
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tflite

from sepose.files import replacing
from sepose.motion.inference.graphs import Graph
from sepose.shipped import PERSON_DETECTOR

SHA256 = "a63c614bef30d35947f13be361820b1e4e3bec9cfeebf4d11216a18373108e85"
SIDE, ANCHORS = 224, 2254
_TYPES = {tflite.TensorType.FLOAT16: np.float16, tflite.TensorType.INT32: np.int32}
_INDEX_TYPES = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}


def stored(model: Any, tensor: Any) -> np.ndarray:
    """A constant. A sparse one has its last axis in compressed rows."""
    values = model.Buffers(tensor.Buffer()).DataAsNumpy().view(_TYPES[tensor.Type()])
    shape, sparsity = tensor.ShapeAsNumpy(), tensor.Sparsity()
    if sparsity is None:
        return values.reshape(shape)
    last = sparsity.DimMetadata(len(shape) - 1)
    ends = _read(_INDEX_TYPES[last.ArraySegmentsType()], last.ArraySegments()).ValuesAsNumpy()
    columns = _read(_INDEX_TYPES[last.ArrayIndicesType()], last.ArrayIndices()).ValuesAsNumpy()
    dense = np.zeros((len(ends) - 1, shape[-1]), values.dtype)
    dense[np.repeat(np.arange(len(dense)), np.diff(ends)), columns] = values
    return dense.reshape(shape)


def converted(file: bytes) -> bytes:
    """From a (1, 224, 224, 3) BGR image to each anchor's 12 offsets, and its logit."""
    model, graph = tflite.Model.GetRootAsModel(file, 0), Graph()
    source, pads = model.Subgraphs(0), {}
    image = graph.input("image", np.uint8, (1, SIDE, SIDE, 3))
    values: dict[int, Any] = {source.Inputs(0): graph.planes(image, 127.5, 127.5)}
    for step in map(source.Operators, range(source.OperatorsLength())):
        kind = tflite.opcode2name(model.OperatorCodes(step.OpcodeIndex()).BuiltinCode())
        first, *rest = (
            values[index] if index in values else stored(model, source.Tensors(index))
            for index in step.InputsAsNumpy()
        )
        output = step.Outputs(0)
        shape = source.Tensors(output).ShapeAsNumpy().astype(np.int64)
        if kind in ("DENSIFY", "DEQUANTIZE"):
            values[output] = first
        elif kind == "PAD":  # left to the conv that follows
            values[output], pads[output] = first, rest[0][1:3].T.ravel().tolist()
        elif kind in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            values[output] = _conv(graph, step, kind, first, rest, pads.get(step.Inputs(0)))
        elif kind == "ADD":
            options = _read(tflite.AddOptions, step.BuiltinOptions())
            values[output] = _activated(graph, graph("Add", first, *rest), options)
        elif kind == "DEPTH_TO_SPACE":
            values[output] = graph("DepthToSpace", first, blocksize=2)
        elif kind == "RESIZE_BILINEAR":
            values[output] = graph("Resize", first, "", np.array([1, 1, 2, 2], "f"), mode="linear")
        elif kind == "RESHAPE":
            values[output] = graph("Reshape", graph("Transpose", first, perm=[0, 2, 3, 1]), shape)
        else:
            values[output] = graph({"CONCATENATION": "Concat"}[kind], first, *rest, axis=1)
    offsets, logits = (values[index] for index in source.OutputsAsNumpy())
    onnx.helper.set_model_props(graph.model, {"version": "1"})
    outputs = {"offsets": (offsets, (1, ANCHORS, 12)), "logits": (logits, (1, ANCHORS, 1))}
    return graph.serialised(outputs)


def _conv(graph: Graph, step: Any, kind: str, maps: Any, weights: list, pads: list | None) -> str:
    (weight, bias), whole = weights, kind == "CONV_2D"
    reader = tflite.Conv2DOptions if whole else tflite.DepthwiseConv2DOptions
    options = _read(reader, step.BuiltinOptions())
    same = weight.shape[1] // 2 * (options.Padding() == tflite.Padding.SAME)
    convolved = graph(
        "Conv",
        maps,
        weight.transpose((0, 3, 1, 2) if whole else (3, 0, 1, 2)),
        bias,
        group=1 if whole else len(bias),
        strides=[options.StrideH(), options.StrideW()],
        pads=pads or [same] * 4,
    )
    return _activated(graph, convolved, options)


def _activated(graph: Graph, maps: str, options: Any) -> str:
    kinds, kind = tflite.ActivationFunctionType, options.FusedActivationFunction()
    if kind == kinds.RELU6:
        return graph("Clip", maps, np.float32(0), np.float32(6))
    return graph("Relu", maps) if kind == kinds.RELU else maps


def _read(kind: Any, table: Any) -> Any:
    value = kind()
    value.Init(table.Bytes, table.Pos)
    return value


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tflite", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=PERSON_DETECTOR)
    options = parser.parse_args()
    file = options.tflite.read_bytes() if options.tflite.is_file() else b""
    if hashlib.sha256(file).hexdigest() != SHA256:
        sys.exit(f"{options.tflite}: it is not the detector of @mediapipe/pose 0.5.1675469404")
    with replacing(options.output) as partial:
        partial.write_bytes(converted(file))
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
