"""On a rendered figure, compare a stock model's jitter with ours, or analyse a walk."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.files import command_line

_COLUMNS = {
    "PCK": "PCK",
    "EE circular(1,1)": "EE/circular(1,1)/mean",
    "EE window(1,1)": "EE/window(1,1)/mean",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--work-dir", type=Path, default=Path("work_dirs/demo"), help="default: %(default)s"
    )
    parser.add_argument(
        "--video", action="store_true", help="train nothing: render a walk, and analyse it"
    )


def run(options: Namespace) -> None:
    (_analyse_walk if options.video else _compare_models)(options.work_dir)


def _analyse_walk(folder: Path) -> None:
    from sepose.cli import main
    from sepose.synthetic.walk import FIRST_BOX, HEIGHT, write_walk

    write_walk(clip := folder / "walk.mp4")
    command = ["predict", str(clip), "-o", str(folder / "walk"), "--height", str(HEIGHT)]
    # A detector of real people is unsure of a drawing, and would have to be downloaded.
    command += ["--analyse", "--overwrite", "--box", *map(str, FIRST_BOX)]
    print(f"Rendered {clip}, which is synthetic. Running: sepose {command_line(*command)}")
    main(command)


def _compare_models(folder: Path) -> None:
    from sepose.experiments.demo import run_demo

    metrics = run_demo(folder)
    print("\nSynthetic figure. PCK at 0.1 of the box; mean EE in crop pixels.")
    print(" " * 8 + "".join(f"{title:>18}" for title in _COLUMNS))
    for model, values in metrics.items():
        print(f"{model:8}" + "".join(f"{values[key]:18.4f}" for key in _COLUMNS.values()))
    print(
        "\n'circular' rolls the crop, which is what the method guarantees. 'window' moves the box,"
        "\nas a detector does, and has no such guarantee."
        f"\nPictures: {folder / 'ee_curve.png'}, {folder / 'predictions.png'}"
    )
