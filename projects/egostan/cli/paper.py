"""Train the appendix's models, and make its tables. Run it again to carry on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmengine.config import DictAction

from egostan.experiments.paper.runs import Paper
from egostan.experiments.variants import VARIANTS
from sepose.errors import InputError

_STEPS, _SHARED_STEPS = 1500, 3000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="?", type=Path, help="xR-EgoPose's folder (default: render people)")
    add("--thin", action="store_true", help="train thin models on that folder, as on rendered data")
    add(
        "--work-dir",
        type=Path,
        default=Path("work_dirs/egostan_paper"),
        help="default: %(default)s",
    )
    add("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS), help="default: all")
    add(
        "--seeds",
        nargs="+",
        type=int,
        default=[22, 42, 102],
        metavar="N",
        help="default: 22 42 102",
    )
    add("--no-grid", action="store_true", help="leave out table 11's lengths and skips")
    add("--steps", type=int, metavar="N", help=f"of a thin model; more extends a run ({_STEPS})")
    add("--shared-steps", type=int, metavar="N", help=f"of their one encoder ({_SHARED_STEPS})")
    add("--cfg-options", nargs="+", action=DictAction, default={}, metavar="KEY=VALUE")


def run(options: Namespace) -> None:
    given = [n for n in (options.steps, options.shared_steps) if n is not None]
    thin = options.thin or options.data is None
    if given and not thin:
        raise InputError("--steps and --shared-steps are for thin models, so add --thin")
    if min(given, default=1) < 1:
        raise InputError(f"--steps and --shared-steps are 1 or more, not {min(given)}")
    steps = (options.steps or _STEPS, options.shared_steps or _SHARED_STEPS) if thin else None
    paper = Paper(options.work_dir, options.data, steps, options.cfg_options)
    print(paper.run(options.variants, options.seeds, not options.no_grid))
    print(f"\nTables and chart: {options.work_dir / 'tables.md'}, {options.work_dir / 'MPJPE.png'}")
