"""Count the parameters and multiply-accumulates of some configs."""

from argparse import ArgumentParser, Namespace

import torch
from torch.utils.flop_counter import FlopCounterMode

from egostan.models import EgoSTANBackbone
from sepose import InputError, load_model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs="+", help="config files, or names of shipped ones")


def run(options: Namespace) -> None:
    width = max(map(len, options.configs))
    print(f"{'':{width}}{'parameters':>14}{'GMACs':>9}")
    for config in options.configs:
        parameters, macs = count_cost(config)
        print(f"{config:{width}}{parameters:14,}{macs / 1e9:9.2f}")


def count_cost(config: str) -> tuple[int, int]:
    """A model's parameters, and the MACs of its convs, linears and attention on one window."""
    # On the meta device nothing is computed, and attention is two products that can be counted.
    with torch.device("meta"):
        model = load_model(config, device="meta")
    if not isinstance(model.backbone, EgoSTANBackbone):
        raise InputError(f"{config}: not an Ego-STAN config")
    width, height = model.head.decoder.input_size
    window = torch.empty(1, model.backbone.length, 3, height, width, device="meta")
    with FlopCounterMode(display=False) as counter:
        model.head(model.backbone(window))
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return parameters, counter.get_total_flops() // 2
