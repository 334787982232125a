"""Find and follow the people in a video, an image, or a folder of them."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import cv2

from sepose.cli import folders
from sepose.cli.analyse import add_analysis_arguments, for_a_batch, options_from
from sepose.deploy.predictor import Predictor
from sepose.errors import InputError
from sepose.motion.inference.runtimes import RUNTIMES
from sepose.motion.jobs.batch import inputs_in
from sepose.motion.jobs.prediction import Job
from sepose.motion.media.images import is_image, is_still
from sepose.motion.results.folder import claiming
from sepose.motion.results.provenance import noting
from sepose.shipped import DEFAULT_MODEL


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path)
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a folder")
    add(
        "--model",
        default=DEFAULT_MODEL,
        help="blaze, blaze-heavy, athlete, starter, a config, an alias such as body26, or an ONNX "
        "file (default: %(default)s)",
    )
    weights = "the model's weights, unless they are shipped or MMPose publishes them"
    add("--checkpoint", metavar="FILE", help=weights)
    add(
        "--detector",
        default="auto",
        help="blaze, which is small and shipped; detr, a download of 160 MB; auto (the default), "
        "which is blaze, and detr while several people are in view; or an mmdet config",
    )
    add("--detector-checkpoint", metavar="FILE", help="DETR's weights, or the mmdet config's")
    corners = ("X1", "Y1", "X2", "Y2")
    add("--box", type=float, nargs=4, metavar=corners, help="follow this person, with no detector")
    add(
        "--person",
        type=int,
        metavar="N",
        help="keep one person; 0 is the largest at the start. If refining must join their track, "
        "choose them in analyse or convert instead",
    )
    add("--start", type=float, default=0, metavar="SECONDS", help="as the file plays")
    add("--end", type=float, default=math.inf, metavar="SECONDS")
    add(
        "--fps",
        type=float,
        help="take a folder's images, or a TIFF's pages, as frames at this rate",
    )
    add("--capture-fps", type=float, metavar="FPS", help="the rate at which slow motion was filmed")
    add("--device", help="by default, the GPU if there is one")
    add("--runtime", choices=RUNTIMES, default="auto", help="by default, the fastest installed")
    every = "the most between detections (default: no limit for blaze and athlete, else 15)"
    add("--detect-every", type=int, metavar="FRAMES", help=every)
    add("--min-score", type=float, help="a joint that scores less is missing (default: by model)")
    add("--person-score", type=float, help="what a new person's box must score (built in: 0.8)")
    add("--no-steady", action="store_true", help="detect, crop and decode each frame afresh")
    add("--no-overlay", action="store_true", help="write no video or picture")
    add("--no-refine", action="store_true", help="leave a video's keypoints raw")
    add("--analyse", "--analyze", action="store_true", help="also find angles, steps and jumps")
    add_analysis_arguments(parser)
    folders.add_filter_arguments(parser)
    folders.add_export_arguments(parser)
    add("--overwrite", action="store_true", help="replace earlier results")


def run(options: Namespace) -> None:
    if options.box and (options.detector not in ("auto", "detr") or options.detector_checkpoint):
        raise InputError("--box uses no detector, so leave out one or the other")
    cv2.setNumThreads(1)  # on crops and thumbnails, its idle threads cost more than they save
    analysing = options.analyse or options.activity or options.height is not None or options.ruler
    job = Job(
        options.box,
        options.person,
        options.start,
        options.end,
        options.capture_fps,
        folders.smoothing_from(options),
        options.export,
        not options.no_overlay,
        options.overwrite,
        not options.no_refine,
        options_from(options, "person", "capture_fps") if analysing else None,
        options.fps,
    )
    source, output = options.input, options.output
    if options.fps and source.is_file() and (not is_image(source) or is_still(source)):
        raise InputError(
            f"{source}: --fps is for a folder of images or a TIFF's pages. For slow motion, "
            "use --capture-fps"
        )
    inputs = inputs_in(source, output, bool(options.fps)) if source.is_dir() else {source: output}
    with claiming(output):
        if inputs == {source: output}:
            job.check(source, output)
            job, predictor = _loaded(job, options)
            with folders.indexes_following(output):
                print(job.run(predictor, source, output))
        else:
            _run_batch(job, inputs, options)


def _run_batch(job: Job, inputs: dict[Path, Path], options: Namespace) -> None:
    job, predictor = _loaded(job, options)
    if job.analysis and len(inputs) > 1:
        job = replace(job, analysis=for_a_batch(job.analysis))

    def resume(source: Path) -> None:
        with claiming(inputs[source]):
            print(job.resume(predictor, source, inputs[source]))

    noted = f"predict {options.input.resolve().name}"
    folders.run_batch(options, options.output, inputs, resume, job.analysis is not None, noted)


def _loaded(job: Job, options: Namespace) -> tuple[Job, Predictor]:
    files = (options.model, options.checkpoint, options.detector, options.detector_checkpoint)
    with noting(*(Path(file).parent for file in files if file)) as said:
        predictor = _predictor(options)
    return replace(job, model_warnings=said), predictor


def _predictor(options: Namespace) -> Predictor:
    predictor = Predictor(
        options.model,
        options.checkpoint,
        detector=options.detector,
        detector_checkpoint=options.detector_checkpoint,
        device=options.device,
        runtime=options.runtime,
        steady=not options.no_steady,
        detect_every=options.detect_every,
        min_score=options.min_score,
        person_score=options.person_score,
    )
    predictor.describe(detecting=options.box is None)  # a bad detector fails once, not per file
    if options.model == "starter":
        print("The starter model is small, and has no feet. For analysis, leave out --model.")
    return predictor
