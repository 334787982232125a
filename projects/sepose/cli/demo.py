"""On a rendered figure, compare a stock model's jitter with ours, or analyse a walk."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.files import command_line

_COLUMNS = ("circular(1,1)", "window(1,1)")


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
    from sepose.experiments.shared.reports import EE_CAPTION, markdown_table

    def row(name: str, pck: str, figures: dict[str, float], whose: str = "") -> list[str]:
        keys = (f"EE/{column}/{whose}" for column in _COLUMNS)
        return [
            name,
            pck,
            *(f"{figures[k + 'mean']:.2f} / {figures[k + 'median']:.2f}" for k in keys),
        ]

    metrics = run_demo(folder)
    rows = [row(name, f"{100 * figures['PCK']:.1f}", figures) for name, figures in metrics.items()]
    rows.append(row("fixed pose", "", metrics["Stock"], "fixed_pose_"))
    print(f"\n{markdown_table([['Synthetic figure', 'PCK', *_COLUMNS], *rows])}\n\n{EE_CAPTION}")
    print(
        "\n'circular' rolls the crop, which is what the method guarantees. 'window' moves the box,"
        "\nas a detector does, and has no such guarantee."
        f"\nPictures: {folder / 'ee_curve.png'}, {folder / 'predictions.png'}"
    )
