"""Open a clip's report in the browser, and correct its joints, people and events on the picture."""

import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path
from threading import Thread

from sepose.cli.folders import add_video_argument, indexes_following, one_clip
from sepose.motion.jobs.review import review
from sepose.motion.results.folder import run_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="a folder of results")
    add_video_argument(parser)
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")


def run(options: Namespace) -> None:
    def on_ready(address: str) -> None:
        print(f"Reviewing at {address}\nPress Finish there, or Ctrl-C here, to end.", flush=True)
        if not options.no_browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    path = one_clip(options)
    folder = run_folder((path if path.is_dir() else path.parent).resolve())
    with indexes_following(folder):
        for line in review(folder, options.video, on_ready):
            print(line)
