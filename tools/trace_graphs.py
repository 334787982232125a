"""Write the shipped graphs again, after a change to their models' code or configs."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch

from sepose import load_model
from sepose.deploy.exporting import write_graph
from sepose.deploy.keypoint_graph import KeypointGraph
from sepose.deploy.model_facts import facts_of
from sepose.deploy.tracing import trace
from sepose.shipped import SHIPPED_GRAPHS


def export_without_weights(model: Any, output: Path) -> None:
    """Write a graph for one crop, which `open_onnx_model` fills from the model's checkpoint."""
    facts = facts_of(model)
    crop = torch.zeros(1, *facts.input_size[::-1], 3, dtype=torch.uint8)
    traced = trace(KeypointGraph(model, facts), {"crops": crop}, facts.outputs, {})
    proto = onnx.load_from_string(traced)
    renamed = {f"model.{name}": name for name in model.state_dict()}
    for tensor in proto.graph.initializer:
        if tensor.name in renamed:
            tensor.name, tensor.raw_data = renamed[tensor.name], b""
    for node in proto.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    write_graph(proto, asdict(facts), output)


if __name__ == "__main__":
    for name, path in SHIPPED_GRAPHS.items():
        export_without_weights(load_model(name, device="cpu"), path)
        print(f"Wrote {path}")
