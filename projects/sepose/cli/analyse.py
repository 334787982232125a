"""Find angles, steps, jumps and repetitions in the results of `sepose predict`, with a page."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, fields
from pathlib import Path

from sepose.cli.folders import add_results_arguments, for_each_folder, require_one_clip
from sepose.errors import InputError
from sepose.motion.analysis.options import ACTIVITIES, Options
from sepose.motion.jobs.workshop import KINDS, Workshop
from sepose.motion.results.folder import KEYPOINTS


def add_arguments(parser: ArgumentParser) -> None:
    add_results_arguments(parser)
    add_analysis_arguments(parser)
    add = parser.add_argument
    add("--person", type=int, metavar="N", help="analyse only this person")
    add("--capture-fps", type=float, metavar="FPS", help="the rate at which slow motion was filmed")
    add("--against", type=Path, metavar="BEFORE", help="compare with these earlier results")
    add("--afresh", action="store_true", help="forget the options of the last analysis")


def add_analysis_arguments(parser: ArgumentParser) -> None:
    """Those that `predict` takes too."""
    parser.add_argument(
        "--activity", type=str.lower, choices=ACTIVITIES, help="by default, it is found"
    )
    add_scale = parser.add_mutually_exclusive_group().add_argument
    add_scale("--height", help="the main person's, for a scale: 1.75 (metres), 175cm or 5ft9")
    add_scale(
        "--ruler",
        nargs=5,
        metavar=("X1", "Y1", "X2", "Y2", "LENGTH"),
        help="two pixels on the person's path and the distance between them, in metres or as 50cm",
    )


def options_from(options: Namespace, *besides: str) -> dict:
    """The options of an analysis that were given, once they are found to be sound."""
    given = {field.name: getattr(options, field.name, None) for field in fields(Options)}
    sound = asdict(Options.of(**{key: value for key, value in given.items() if key not in besides}))
    return {key: value for key, value in sound.items() if value is not None}


def for_a_batch(given: dict) -> dict:
    """Those options, for several clips that may be of several people."""
    return given | ({"shared_height": True} if "height" in given else {})


def run(options: Namespace) -> None:
    asked = options_from(options)
    before = options.against and Workshop(require_one_clip(options.against))
    if before and options.results.exists() and before.is_of(Workshop(options.results)):
        raise InputError(f"{options.against}: it cannot be compared with itself")

    def work(workshop: Workshop, path: Path) -> None:
        given = asked | (workshop.against(before) if before else {})
        workshop.refresh([kind for kind in KINDS if kind != "analysis"])
        own = for_a_batch(given) if options.several else given
        settings = own if options.afresh else workshop.options(own)
        if kept := [key for key in settings if key not in {*own, "shared_height"}]:
            flags = (f"--{key.replace('_', '-')} {settings[key]}" for key in kept)
            print(f"Keeping {', '.join(flags)} from the last analysis. --afresh forgets that")
        raw = path.name == KEYPOINTS
        print("Wrote", workshop.analyse(**settings | ({"raw": True} if raw else {})))
        workshop.refresh(["analysis"])
        if raw and workshop.has_refined():
            print(
                "That is of the raw keypoints, with no repair or correction. For the refined ones, "
                f"name {(workshop.root / workshop.table).parent}"
            )

    for_each_folder(options, work, index=True)
