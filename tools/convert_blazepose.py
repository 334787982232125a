"""Convert Google's published BlazePose weights, which are under Apache-2.0, for our modules.

It needs `pip install tflite`, and pose_landmark_full.tflite or pose_landmark_heavy.tflite from
Google's npm package (`npm pack @mediapipe/pose@0.5.1675469404`).
"""

import hashlib
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tflite
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from sepose import load_model
from sepose.files import replacing
from sepose.loading.configs import read_config
from sepose.motion.skeleton import ATHLETE_JOINTS

Conv = tuple[Tensor, Tensor]


class Layout(NamedTuple):
    """Places among a file's convs. A lateral is a pair, of which this names the first."""

    model: str
    last_of_trunk: int
    laterals: tuple[int, ...]
    classifier: int
    regressor_laterals: tuple[int, ...]
    regressor: list[int]


LAYOUTS = {  # by the file's SHA-256
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f": Layout(
        "blaze", 54, (12, 20, 40, 55), 68, (69,), [*range(71, 93)]
    ),
    "59e42d71bcd44cbdbabc419f0ff76686595fd265419566bd4009ef703ea8e1fe": Layout(
        "blaze-heavy",
        100,
        (18, 32, 72, 101),
        160,
        (34, 74, 161),
        [103, 104, *range(116, 160), *range(163, 195)],
    ),
}
_MASK_LATERAL, _LANDMARKS, _AXIS = 4, 39, [33, 34]
# The published landmarks of each of our joints. The neck and head_top have none of their own, so
# they get the middle of the shoulders, and of the eyes.
_LEFT = {"eye": 2, "ear": 7, "shoulder": 11, "elbow": 13, "wrist": 15, "hip": 23}
_LEFT |= {"knee": 25, "ankle": 27, "heel": 29, "big_toe": 31}
SOURCES = {
    **{f"left_{part}": [index] for part, index in _LEFT.items()},
    **{f"right_{part}": [index + 1] for part, index in _LEFT.items()},
    **{"right_eye": [5], "nose": [0], "neck": [11, 12], "head_top": [2, 5]},
}


def published_convs(file: bytes) -> list[Conv]:
    """The weight and the bias of each conv, in the file's order and torch's layout."""
    model = tflite.Model.GetRootAsModel(file, 0)
    graph, constants, convs = model.Subgraphs(0), {}, []
    for step in map(graph.Operators, range(graph.OperatorsLength())):
        kind = tflite.opcode2name(model.OperatorCodes(step.OpcodeIndex()).BuiltinCode())
        if kind == "DEQUANTIZE":
            stored = graph.Tensors(step.Inputs(0))
            values = model.Buffers(stored.Buffer()).DataAsNumpy().view(np.float16)
            constants[step.Outputs(0)] = torch.tensor(values.reshape(stored.ShapeAsNumpy())).float()
        elif kind in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            axes = (0, 3, 1, 2) if kind == "CONV_2D" else (3, 0, 1, 2)
            convs.append((constants[step.Inputs(1)].permute(axes), constants[step.Inputs(2)]))
    return convs


def converted(file: bytes, layout: Layout) -> nn.Module:
    """The layout's model, with the published weights."""
    convs = published_convs(file)

    def pairs(*firsts: int) -> list[int]:
        return [first + n for first in firsts for n in (0, 1)]

    def by_landmark(values: Tensor) -> Tensor:
        return values.unflatten(0, (_LANDMARKS, -1))

    def for_joints(*outputs: Tensor) -> Tensor:
        rows = torch.cat(list(map(by_landmark, outputs)), 1)
        return torch.cat([rows[SOURCES[joint]].mean(0) for joint in ATHLETE_JOINTS])

    branches = pairs(_MASK_LATERAL, *layout.laterals, *layout.regressor_laterals)
    trunk = [index for index in range(layout.last_of_trunk + 1) if index not in branches]
    landmarks, metres, flag = convs[-3:]
    ordered = [
        *(convs[index] for index in [*trunk, *pairs(*layout.laterals)]),
        map(for_joints, convs[layout.classifier]),
        *(convs[index] for index in [*pairs(*layout.regressor_laterals), *layout.regressor]),
        map(for_joints, landmarks, metres),
        (
            torch.cat([by_landmark(values)[_AXIS, :2].flatten(0, 1), own])
            for values, own in zip(landmarks, flag, strict=True)
        ),
    ]
    model = load_model(read_config(layout.model), device="cpu")
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d)]
    for layer, (weight, bias) in zip(layers, ordered, strict=True):
        layer.load_state_dict({"weight": weight, "bias": bias})
    return model


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tflite", type=Path)
    parser.add_argument("-o", "--output", required=True, metavar="WEIGHTS.safetensors")
    options = parser.parse_args()
    if not options.tflite.is_file():
        sys.exit(f"{options.tflite}: no such file")
    file = options.tflite.read_bytes()
    layout = LAYOUTS.get(hashlib.sha256(file).hexdigest())
    if layout is None:
        sys.exit(f"{options.tflite}: it is neither of the two files that --help names")
    state = converted(file, layout).state_dict()
    with replacing(options.output) as partial:  # they were published in half precision
        save_file(
            {name: t.half().contiguous() for name, t in state.items()}, partial, {"version": "1"}
        )
    print(f"Wrote {options.output}, for {layout.model}")


if __name__ == "__main__":
    main()
