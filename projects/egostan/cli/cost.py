"""Count the parameters and multiply-accumulates of some configs."""

from argparse import ArgumentParser, Namespace

from egostan.experiments.cost import count_cost


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs="+", help="config files, or names of shipped ones")


def run(options: Namespace) -> None:
    width = max(map(len, options.configs))
    print(f"{'':{width}}{'parameters':>14}{'GMACs':>9}")
    for config in options.configs:
        parameters, macs = count_cost(config)
        print(f"{config:{width}}{parameters:14,}{macs / 1e9:9.2f}")
