"""Convert Google's published BlazePose weights, which are under Apache-2.0, for `BlazeNet`.

It needs `pip install tflite`, and the file `pose_landmark_full.tflite` from the mediapipe 0.10.14
wheel (`pip install --no-deps mediapipe==0.10.14` is enough, as nothing of it is imported).
"""

import hashlib
import importlib.util
import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import tflite
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from sepose import load_model
from sepose.files import replacing
from sepose.loading.configs import read_config
from sepose.motion.skeleton import ATHLETE_JOINTS

IN_WHEEL = "modules/pose_landmark/pose_landmark_full.tflite"
SHA256 = "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
# The published maps that each of our joints starts from. The neck and head_top have none of their
# own, so they start from the middle of the shoulders, and of the eyes.
_LEFT_MAPS = {"eye": 2, "ear": 7, "shoulder": 11, "elbow": 13, "wrist": 15, "hip": 23}
_LEFT_MAPS |= {"knee": 25, "ankle": 27, "heel": 29, "big_toe": 31}
MAPS = {
    **{f"left_{part}": [index] for part, index in _LEFT_MAPS.items()},
    **{f"right_{part}": [index + 1] for part, index in _LEFT_MAPS.items()},
    **{"right_eye": [5], "nose": [0], "neck": [11, 12], "head_top": [2, 5]},
}
# Among the file's convs: where each lateral's pair starts, the classifier, and the trunk's last.
_LATERALS, _CLASSIFIER, _LAST_OF_TRUNK = (12, 20, 40, 55), 68, 54
_SEGMENTATION_LATERAL = 4


def published_convs(file: bytes) -> list[tuple[Tensor, Tensor]]:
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


def converted(file: bytes) -> nn.Module:
    """The `athlete` model, with the published weights."""
    convs = published_convs(file)
    branches = {first + n for first in (_SEGMENTATION_LATERAL, *_LATERALS) for n in (0, 1)}
    trunk = [convs[index] for index in range(_LAST_OF_TRUNK + 1) if index not in branches]
    laterals = [convs[first + n] for first in _LATERALS for n in (0, 1)]
    classifier = tuple(
        torch.stack([values[MAPS[joint]].mean(0) for joint in ATHLETE_JOINTS])
        for values in convs[_CLASSIFIER]
    )
    model = load_model(read_config("athlete"), device="cpu")
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d)]
    for layer, (weight, bias) in zip(layers, [*trunk, *laterals, classifier], strict=True):
        layer.load_state_dict({"weight": weight, "bias": bias})
    return model


def installed_file() -> Path | None:
    """The published file, if mediapipe is installed."""
    spec = importlib.util.find_spec("mediapipe")
    return Path(spec.origin).parent / IN_WHEEL if spec and spec.origin else None


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tflite", type=Path, nargs="?", default=installed_file())
    parser.add_argument("-o", "--output", default="work_dirs/blazepose.safetensors")
    options = parser.parse_args()
    if not (options.tflite and options.tflite.is_file()):
        sys.exit(f"{options.tflite or IN_WHEEL}: no such file. It comes with mediapipe 0.10.14")
    file = options.tflite.read_bytes()
    if hashlib.sha256(file).hexdigest() != SHA256:
        sys.exit(f"{options.tflite}: it is not the {Path(IN_WHEEL).name} of mediapipe 0.10.14")
    weights = {name: values.contiguous() for name, values in converted(file).state_dict().items()}
    with replacing(options.output) as partial:
        save_file(weights, partial, {"version": "1"})
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
