"""Train the models of the shift-equivariance paper, and make its tables."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from sepose.cli import config_options as shared
from sepose.errors import InputError
from sepose.experiments.paper.published import TABLES
from sepose.experiments.paper.seeds import run_seeds
from sepose.experiments.paper.tables import run_tables
from sepose.experiments.paper.weights import PaperModels


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", choices=["lsp", "coco", "mpii"])
    add(
        "--tables", nargs="+", type=int, choices=TABLES, default=range(2, 7), help="default: 2 to 6"
    )
    add("--work-dir", type=Path, metavar="DIR", help="default: work_dirs/paper/DATA")
    add(
        "--checkpoint",
        nargs=2,
        action="append",
        default=[],
        metavar=("MODEL", "FILE"),
        help="use these weights for a model, such as ours or dark, rather than train it",
    )
    add("--seeds", nargs="+", type=int, metavar="N", help="train with each, and give the spread")
    add(
        "--equal-start",
        nargs="?",
        type=int,
        const=4,
        metavar="N",
        help="on LSP, give each model N epochs (4) before its last, all in its own layers",
    )
    add("--overwrite", action="store_true", help="measure finished tables again")
    add("--amp", action="store_true", help="train in mixed precision; measuring stays in float32")
    shared.add_setting(parser)
    shared.add_people(parser)
    shared.add_boxes(parser, "detr for LSP, and otherwise yolox")


def run(options: Namespace) -> None:
    if 1 in options.tables and options.data != "coco":
        raise InputError("table 1 uses ViTPose's COCO weights: run `sepose paper coco --tables 1`")
    folder = options.work_dir or Path("work_dirs/paper", options.data)
    given = dict(options.checkpoint)
    if options.equal_start is not None:
        if options.equal_start < 0:
            raise InputError(f"--equal-start is 0 epochs or more, not {options.equal_start}")
        if options.data != "lsp" or "common" in given:
            raise InputError("--equal-start is only for LSP, and takes the place of `common`")
        folder /= "equal_start"
    models = PaperModels(
        options.data, shared.setting(options), folder, given, options.amp, options.equal_start
    )
    boxes = shared.boxes(options, "detr" if options.data == "lsp" else "yolox")
    measure = partial(run_seeds, options.seeds) if options.seeds else run_tables
    tables = measure(options.tables, models, boxes, options.people, options.overwrite)
    print("", *tables, f"Each table's files are in {folder / 'tableN'}", sep="\n")
