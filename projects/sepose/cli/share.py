"""Write one file to send: a page with the video inside, or a video with its angles and counts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.folders import add_video_argument, indexes_following, one_clip
from sepose.errors import InputError
from sepose.files import require_free
from sepose.motion.analysis.figures import ANGLES
from sepose.motion.jobs.sharing import share
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.results import folder as names


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, help="a folder of results, with the options of its last analysis")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="an .html or .mp4 file")
    add("--title", help="by default, a page has the video's name")
    said = "a paragraph for the top of a page; give it again for another"
    add("--comment", action="append", default=[], metavar="TEXT", help=said)
    add("--person", type=int, metavar="N", help="by default, the main one")
    angles = f"by default, three that suit the activity. Any of {', '.join(ANGLES)}"
    add("--angles", nargs="+", type=str.lower, choices=ANGLES, default=[], metavar="A", help=angles)
    add_video_argument(parser)
    add("--overwrite", action="store_true", help="replace the file")


def run(options: Namespace) -> None:
    output, suffix = options.output, options.output.suffix.lower()
    if suffix not in (".html", ".htm", ".mp4"):
        raise InputError(f"{output}: its name must end in .html or .mp4")
    if options.comment and suffix == ".mp4":
        raise InputError("--comment is for a page. A video takes only --title")
    require_free(output, options.overwrite)
    path = one_clip(options)
    with indexes_following(path), names.claiming(names.table_in(path).parent):
        workshop = Workshop(path, video=options.video)
        ours = [workshop.root / file for file in workshop.provenance.written()]
        if output.resolve() in [file.resolve() for file in (*ours, workshop.video()) if file]:
            raise InputError(f"{output}: it belongs to these results. Choose another name")
        workshop.refresh()
        share(workshop, output, options.title, options.comment, options.person, options.angles)
    print(*workshop.said, f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)", sep="\n")
