"""DETR (Carion and others, 2020) with no torch: its ONNX graph is written from its weights."""

from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from sepose.errors import MALFORMED, blaming
from sepose.motion.inference.graphs import Graph
from sepose.motion.inference.runtimes import Session, open_session

WEIGHTS = "hf://facebook/detr-resnet-50"
PERSON_SCORE = 0.8  # since it is very sure of itself
_PERSON = 1  # COCO's id
_SCALE = np.array([480, 800])  # the most pixels along the shorter side and the longer
# A small image is enlarged only to the area of a square this wide. Under it, DETR misses people.
_LEAST_SIDE = 320
_STRIDE, _HEADS = 32, 8
_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_RESNET = "model.backbone.conv_encoder.model"


class Detr:
    """Resizes an image for `detr_graph`, in any runtime, and takes its people's boxes back."""

    person_score = PERSON_SCORE

    def __init__(self, network: Session, record: dict) -> None:
        self._network, self._record = network, record

    def __call__(self, image: np.ndarray) -> np.ndarray:
        size = np.array(image.shape[1::-1])
        zoom = min((_SCALE / np.sort(size)).min(), max(1, _LEAST_SIDE / np.sqrt(size.prod())))
        # Whole cells, so that there are few shapes: a runtime prepares afresh for each.
        cells = np.maximum(np.round(zoom * size / _STRIDE), 1).astype(int)
        places = np.mgrid[1 : cells[1] + 1, 1 : cells[0] + 1].reshape(2, -1).T / cells[::-1]
        resized = cv2.resize(image, tuple(_STRIDE * cells))
        boxes, chances = self._network(resized[None], places.astype(np.float32))
        people = chances[:, :-1].argmax(1) == _PERSON  # the last class is "nothing"
        middle, half, scores = boxes[people, :2], boxes[people, 2:] / 2, chances[people, _PERSON]
        corners = np.hstack([middle - half, middle + half]).clip(0, 1) * np.tile(size, 2)
        return np.column_stack([corners, scores])[np.argsort(-scores)]

    def describe(self) -> dict:
        return self._record


def open_detr(checkpoint: Path, runtime: str) -> Detr | None:
    """None if the weights are not laid out as the published ones are, and so need mmdet."""
    if checkpoint.suffix != ".safetensors":
        return None
    expected = (*MALFORMED, SafetensorError, RuntimeError)
    with blaming(checkpoint, "it is damaged, or not DETR's weights", expected):
        if not is_hub_detr(weights := load_file(checkpoint)):
            return None
        graph = detr_graph(weights)
        del weights  # 160 MB, of which the runtime makes two more copies
        record = {"detector": "detr", "detector_checkpoint": str(checkpoint)}
        return Detr(open_session(graph, runtime), record)


def is_hub_detr(weights: Mapping) -> bool:
    """Whether some weights are named as in `facebook/detr-resnet-50`."""
    return "class_labels_classifier.weight" in weights


def detr_graph(weights: Mapping[str, np.ndarray]) -> bytes:
    """The ONNX model for such weights, which give it its depth and its widths.

    It takes a (1, H, W, 3) BGR image, and the (H × W / 32², 2) y and x of each cell's far corner
    as shares of the image. It gives each query's centre and size, and its chance of each class.
    """
    layers = _Layers(weights)
    node, queries = layers.node, weights["model.query_position_embeddings.weight"]
    image = node.input("image", np.uint8, (1, "height", "width", 3))
    places = layers.sines(node.input("places", np.float32, ("cells", 2)))
    maps = layers.resnet(node.planes(image, _MEAN, _DEVIATION))
    maps = node("Conv", maps, *layers.pair("model.input_projection"))
    cells = node("Transpose", node("Reshape", maps, [layers.width, -1]))
    for name in layers.numbered("model.encoder.layers", "fc1"):
        placed = node("Add", cells, places)
        cells = layers.attend(f"{name}.self_attn", cells, placed, placed, cells)
        cells = layers.feed_forward(name, cells)
    keys, found = node("Add", cells, places), node("Identity", np.zeros_like(queries))
    for name in layers.numbered("model.decoder.layers", "fc1"):
        asking = node("Add", found, queries)
        found = layers.attend(f"{name}.self_attn", found, asking, asking, found)
        asking = node("Add", found, queries)
        found = layers.attend(f"{name}.encoder_attn", found, asking, keys, cells)
        found = layers.feed_forward(name, found)
    boxes = found = node("LayerNormalization", found, *layers.pair("model.decoder.layernorm"))
    for index, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        boxes = node(activation, layers.linear(f"bbox_predictor.layers.{index}", boxes))
    chances = node("Softmax", layers.linear("class_labels_classifier", found))
    shape = len(queries), len(weights["class_labels_classifier.bias"])
    return node.serialised({"boxes": (boxes, (len(queries), 4)), "chances": (chances, shape)})


class _Layers:
    """Each method adds a layer, with the weights under `name`, and returns its output."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.node, self._weights = Graph(), weights
        self.width = len(weights["model.input_projection.bias"])

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def numbered(self, name: str, part: str) -> list[str]:
        names = (f"{name}.{index}" for index in count())
        return list(takewhile(lambda block: f"{block}.{part}.weight" in self._weights, names))

    def resnet(self, maps: str) -> str:
        node = self.node
        maps = node("Relu", self._conv(_RESNET, "conv1", "bn1", maps, 2))
        maps = node("MaxPool", maps, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in (1, 2, 3, 4):
            for index, name in enumerate(self.numbered(f"{_RESNET}.layer{stage}", "conv1")):
                stride = 2 if stage > 1 and index == 0 else 1
                inner = node("Relu", self._conv(name, "conv1", "bn1", maps))
                inner = node("Relu", self._conv(name, "conv2", "bn2", inner, stride))
                if index == 0:
                    maps = self._conv(name, "downsample.0", "downsample.1", maps, stride)
                maps = node("Relu", node("Add", self._conv(name, "conv3", "bn3", inner), maps))
        return maps

    def sines(self, places: str) -> str:
        """The positional encoding: a sine and a cosine for each frequency, of y and then of x."""
        channels = np.arange(self.width // 2)
        rates = 2 * np.pi / 10_000 ** (channels // 2 * 2 / len(channels))
        angles = self.node("MatMul", places, np.kron(np.eye(2), rates).astype(np.float32))
        phases = np.tile(channels % 2 * np.pi / 2, 2).astype(np.float32)
        return self.node("Sin", self.node("Add", angles, phases))

    def linear(self, name: str, rows: str) -> str:
        return self.node("Gemm", rows, *self.pair(name), transB=1)

    def attend(self, name: str, rows: str, queries: str, keys: str, values: str) -> str:
        node = self.node

        def heads(role: str, source: str, order: list[int]) -> str:
            split = node("Reshape", self.linear(f"{name}.{role}_proj", source), [0, _HEADS, -1])
            return node("Transpose", split, perm=order)

        scaled = node(
            "Mul", heads("q", queries, [1, 0, 2]), np.sqrt(_HEADS / self.width, dtype="f")
        )
        shares = node("Softmax", node("MatMul", scaled, heads("k", keys, [1, 2, 0])))
        mixed = node("MatMul", shares, heads("v", values, [1, 0, 2]))
        joined = node("Reshape", node("Transpose", mixed, perm=[1, 0, 2]), [-1, self.width])
        return self._added(f"{name}_layer_norm", rows, self.linear(f"{name}.out_proj", joined))

    def feed_forward(self, name: str, rows: str) -> str:
        hidden = self.node("Relu", self.linear(f"{name}.fc1", rows))
        return self._added(f"{name}.final_layer_norm", rows, self.linear(f"{name}.fc2", hidden))

    def _added(self, norm: str, rows: str, change: str) -> str:
        return self.node("LayerNormalization", self.node("Add", rows, change), *self.pair(norm))

    def _conv(self, block: str, conv: str, norm: str, maps: str, stride: int = 1) -> str:
        """With its batch norm folded in."""
        kernel, (gain, bias) = self._weights[f"{block}.{conv}.weight"], self.pair(f"{block}.{norm}")
        mean, variance = (self._weights[f"{block}.{norm}.running_{s}"] for s in ("mean", "var"))
        gain = gain / np.sqrt(variance + 1e-5)
        folded, pads = (
            (kernel * gain[:, None, None, None], bias - mean * gain),
            kernel.shape[-1] // 2,
        )
        return self.node("Conv", maps, *folded, strides=[stride] * 2, pads=[pads] * 4)
