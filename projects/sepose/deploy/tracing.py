"""From a PyTorch network to an ONNX model.

In torch 2.14, the newer exporter gives the same keypoints for `athlete` and for an APS model, but
takes about 30 times as long, which `sepose predict` would pay on its first start. It fails on
`starter`.
"""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sepose.compat import TRACING_EXPORTER
from sepose.motion.inference.runtimes import Session

OPSET = 17
BATCH = {0: "batch"}


def trace(
    network: nn.Module,
    examples: Mapping[str, Tensor],
    outputs: Sequence[str] = (),
    free_axes: Mapping[int, str] = BATCH,
) -> bytes:
    """`network`, with inputs named and shaped as `examples`, but for their `free_axes`."""
    axes = {name: dict(free_axes) for name in examples}
    axes |= {name: dict(BATCH) for name in outputs if 0 in free_axes}
    network.eval()
    with warnings.catch_warnings(), torch.no_grad(), io.BytesIO() as file:
        # The tracer warns of each check on a shape, although only `free_axes` can change.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            tuple(examples.values()),
            file,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            **TRACING_EXPORTER,
        )
        return file.getvalue()


def torch_session(network: nn.Module, inputs: int = 1) -> Session:
    """`network` itself, called as its ONNX model would be."""
    device = next(network.parameters()).device

    @torch.no_grad()
    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        found = network(*(torch.from_numpy(array).to(device) for array in arrays[:inputs]))
        return [part.cpu().numpy() for part in ([found] if isinstance(found, Tensor) else found)]

    return run
