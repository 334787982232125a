"""The time of each config's network, over that of the first."""

from argparse import ArgumentParser
from functools import partial

import numpy as np
import torch

import sepose
from sepose.engine.cpu import reuse_freed_memory
from sepose.experiments.shared.timing import interleaved
from sepose.loading.model_checks import prediction_warp

BATCH, ROUNDS = 16, 25

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+")
    configs, jobs = parser.parse_args().configs, []
    reuse_freed_memory()
    for config in configs:
        model = sepose.load_model(config, device="cpu").to(memory_format=torch.channels_last)
        width, height = prediction_warp(model.cfg)["input_size"]
        crops = torch.randn(BATCH, height, width, 3).permute(0, 3, 1, 2)
        jobs.append(partial(torch.no_grad()(model), crops, None))
    seconds = np.array(interleaved(jobs, ROUNDS, "Timing"))
    for config, ratios in zip(configs, seconds / seconds[0], strict=True):
        print(f"{config}: {np.median(ratios):.2f}")
