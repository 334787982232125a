"""Compare the accuracy and EE of several models, as JSON and as one HTML page."""

from argparse import ArgumentParser, Namespace

from sepose.cli import config_options as shared
from sepose.errors import InputError
from sepose.evaluation.disturbances import ALL_MODES, MODES
from sepose.experiments.comparison.job import compare, summary_table, swapped_entries


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_models(parser, "work_dirs/compare", required=False)
    shared.add_people(parser)
    add = parser.add_argument
    add(
        "--swaps",
        nargs=2,
        metavar=("CONFIG", "CHECKPOINT"),
        help="compare this model as it is, with GDPE, and with `swap --steady`",
    )
    add("--crops", type=int, default=1, metavar="N", help="with --swaps, also try N crops")
    add("--modes", nargs="+", choices=ALL_MODES, default=MODES, help=f"default: {' '.join(MODES)}")
    add("--shifts", nargs="+", type=int, default=[1], metavar="S", help="default: 1")
    add("--no-curve", action="store_true", help="skip the curve's shifts of 1 to 8")
    add("--no-photos", action="store_true", help="leave photos of people out of the page")
    add("--seed", type=int, default=0, help="of the noise in the modes that have any")


def run(options: Namespace) -> None:
    entries = shared.entries(options)
    if options.swaps:
        config, checkpoint = options.swaps
        entries[:0] = swapped_entries(
            config, checkpoint, options.output, options.crops, options.overwrite
        )
    elif not entries:
        raise InputError("name the models, with --model or --swaps")
    elif options.crops != 1:
        raise InputError("--crops is only for --swaps")
    ee_options = {
        "modes": options.modes,
        "shifts": options.shifts,
        "curve": not options.no_curve,
        "seed": options.seed,
    }
    report = compare(
        entries,
        shared.setting(options),
        options.output,
        ee_options,
        options.people,
        options.overwrite,
        photos=not options.no_photos,
    )
    print(f"\n{summary_table(report)}", *report["data"]["notes"])
    print(f"Wrote {options.output / 'compare.html'} and {options.output / 'compare.json'}")
