"""Save a checkpoint of configs/starter.py as the package's own half-precision weights."""

from argparse import ArgumentParser

from safetensors.torch import save_file

from sepose import load_model
from sepose.files import replacing
from sepose.loading.sources import SHIPPED_WEIGHTS

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    weights = load_model("starter", parser.parse_args().checkpoint, "cpu").state_dict()
    packed = {
        # The norm layers' statistics are few, and some are too small for half precision.
        name: (tensor.half() if tensor.dim() > 1 else tensor).contiguous()
        for name, tensor in weights.items()
    }
    with replacing(SHIPPED_WEIGHTS["starter"]) as partial:
        save_file(packed, partial, {"version": "1"})
