"""Save the mean of some checkpoints as the package's own half-precision weights for a model."""

from argparse import ArgumentParser
from pathlib import Path

import torch
from safetensors.torch import save_file

from sepose import load_model
from sepose.files import replacing
from sepose.loading.checkpoints import read_checkpoint
from sepose.shipped import SHIPPED_WEIGHTS

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", choices=SHIPPED_WEIGHTS)
    add("checkpoints", nargs="+")
    add("--start", help="the weights that training began from, to mix back in")
    add("--share", type=float, default=0.3, help="theirs in the mix (default: %(default)s)")
    add("--new-joints", nargs="+", default=[], help="those that --start lacks, left unmixed")
    add("-o", "--output", type=Path, help="by default, the package's own file")
    options = parser.parse_args()
    states = [load_model(options.model, path, "cpu").state_dict() for path in options.checkpoints]
    start = load_model(options.model, device="cpu") if options.start else None
    if start:  # those weights may have more layers, as blaze's have
        start.load_state_dict(read_checkpoint(options.start), strict=False)
    packed = {}
    for name, first in states[0].items():
        mean = torch.stack([state[name] for state in states]).double().mean(0)
        if start:
            share = torch.full_like(mean, options.share)
            if name.startswith("head.classifier"):
                share[[start.dataset_meta["keypoint_name2id"][j] for j in options.new_joints]] = 0
            mean = mean.lerp(start.state_dict()[name].double(), share)
        # Biases and the norm layers' statistics are few, and some are too small for half precision.
        packed[name] = mean.to(torch.half if mean.dim() > 1 else first.dtype).contiguous()
    with replacing(options.output or SHIPPED_WEIGHTS[options.model]) as partial:
        save_file(packed, partial, {"version": "1"})
