"""Save the mean of some checkpoints as the package's own half-precision weights for a model."""

from argparse import ArgumentParser
from pathlib import Path

import torch
from safetensors.torch import save_file

from sepose import load_model
from sepose.files import replacing
from sepose.loading.sources import SHIPPED_WEIGHTS

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=SHIPPED_WEIGHTS)
    parser.add_argument("checkpoints", nargs="+", help="name one twice to give it twice the weight")
    parser.add_argument("-o", "--output", type=Path, help="by default, the package's own file")
    options = parser.parse_args()
    states = [load_model(options.model, path, "cpu").state_dict() for path in options.checkpoints]
    packed = {}
    for name, first in states[0].items():
        mean = torch.stack([state[name] for state in states]).double().mean(0).to(first.dtype)
        # Biases and the norm layers' statistics are few, and some are too small for half precision.
        packed[name] = (mean.half() if mean.dim() > 1 else mean).contiguous()
    with replacing(options.output or SHIPPED_WEIGHTS[options.model]) as partial:
        save_file(packed, partial, {"version": "1"})
