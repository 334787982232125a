"""What lower precision does to a model's accuracy, EE and time, int8 included."""

import tempfile
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import sepose  # noqa: F401

# isort: split
from mmengine.dataset import pseudo_collate
from onnxruntime import quantization

from sepose.deploy import accelerating, tracing
from sepose.evaluation.disturbances import list_disturbances
from sepose.evaluation.measure import measure_equivariance
from sepose.experiments.shared.contenders import Contender, Entry, Setting, load_contenders
from sepose.experiments.shared.reports import markdown_table, number
from sepose.experiments.shared.timing import interleaved

PRECISIONS = {"float32": "openvino", "bfloat16": "openvino-bfloat16", "int8": "openvino"}
DISTURBANCES = list_disturbances(["circular", "box"], [1])
CALIBRATION_CROPS = 64


def crops_of(contender: Contender, count: int) -> torch.Tensor:
    count = min(count, len(contender.dataset))
    batch = pseudo_collate([contender.dataset[index] for index in range(count)])
    return contender.model.data_preprocessor(batch)["inputs"].contiguous()


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, crops: torch.Tensor) -> None:
        self.batches = iter(crops.split(8))

    def get_next(self) -> dict | None:
        batch = next(self.batches, None)
        return None if batch is None else {"images": batch.numpy()}


def trace_to_int8(crops: torch.Tensor, *arguments: object) -> bytes:
    """Quantise the convs, channel by channel, by their ranges on `crops`."""
    with tempfile.TemporaryDirectory() as folder:
        exact, rounded = Path(folder, "exact.onnx"), Path(folder, "int8.onnx")
        exact.write_bytes(tracing.trace(*arguments))
        quantization.quantize_static(
            exact,
            rounded,
            Calibration(crops),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return rounded.read_bytes()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name in ("config", "checkpoint", "data_root"):
        parser.add_argument(name)
    options = parser.parse_args()
    entries = [Entry(name, options.config, options.checkpoint) for name in PRECISIONS]
    contenders, _ = load_contenders(entries, Setting(data_root=options.data_root, device="cpu"))
    crops, rows = crops_of(contenders[0], CALIBRATION_CROPS), []
    for contender, (name, runtime) in zip(contenders, PRECISIONS.items(), strict=True):
        tracer = partial(trace_to_int8, crops) if name == "int8" else tracing.trace
        # Rounding is what is measured here, so the check for exactness must let int8 through.
        check = mock.DEFAULT if name == "int8" else accelerating._require_same
        with mock.patch.multiple(accelerating, trace=tracer, _require_same=check):
            contender.model = accelerating.accelerated_pose(
                contender.model, contender.input_size, runtime
            )
        accuracy = next(iter(contender.score(contender.predict(task="accuracy")).values()))
        people = range(len(contender.dataset))
        errors = list(
            measure_equivariance(contender.model, contender.dataset, DISTURBANCES, people)
        )
        means = [np.nanmean([person[mode] for person in errors]) for mode in DISTURBANCES]
        rows.append([name, number(100 * accuracy, 1), *(number(float(mean)) for mean in means)])
    jobs = [partial(contender.model.extract_feat, crops[:8]) for contender in contenders]
    seconds = np.median(interleaved(jobs, 15, "Timing"), 1)
    rows = [[*row, f"{time / seconds[0]:.2f}"] for row, time in zip(rows, seconds, strict=True)]
    print(markdown_table([["", "Accuracy", *map(str, DISTURBANCES), "Time"], *rows]))


if __name__ == "__main__":
    main()
