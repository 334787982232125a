"""The CPU time of each config's network once `swap --equivariant` has converted it, over its own.

With --against, the time of each config's network as it is, over that one's. All run channels-last.
"""

import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

import sepose
from sepose.engine.cpu import reuse_freed_memory
from sepose.loading.configs import read_config
from sepose.loading.model_checks import prediction_warp
from sepose.models.phased_heatmaps import phased_part


def network(config: str | Path, batch: int) -> Callable[[], object]:
    """From crops to the heatmaps that are decoded."""
    cfg = read_config(config)
    cfg.load_from = None
    model = sepose.load_model(cfg, device="cpu").to(memory_format=torch.channels_last)
    for layer in model.modules():  # MMPose's own start gives denormal numbers, which are slow
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
    width, height = prediction_warp(cfg)["input_size"]
    crops, phased = torch.randn(batch, height, width, 3).permute(0, 3, 1, 2), phased_part(model)
    if phased is model:
        return lambda: model.sampled_maps(crops)
    return lambda: (phased.sampled_maps if phased else model.head)(model.extract_feat(crops))


@torch.no_grad()
def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+")
    parser.add_argument("--against", metavar="CONFIG")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    reuse_freed_memory()
    for config in options.configs:
        with tempfile.TemporaryDirectory() as folder:
            if options.against:
                pair = config, options.against
            else:
                pair = sepose.swap(config, Path(folder, "aps.py"), equivariant=True), config
            jobs = [network(each, options.batch) for each in pair]
        seconds = np.array([list(map(cpu_seconds, jobs)) for _ in range(options.rounds + 1)])[1:]
        each = 1000 * np.median(seconds[:, 1]) / options.batch
        print(f"{config}: {np.median(seconds[:, 0] / seconds[:, 1]):.2f} × {each:.1f} ms a crop")


if __name__ == "__main__":
    main()
