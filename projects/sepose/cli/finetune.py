"""Teach a model your own joints, from COCO keypoints or DeepLabCut's labels."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path

from sepose.training.finetuning.job import Request, finetune


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", nargs="+", type=Path, help="COCO keypoints (.json), or DeepLabCut's (.csv)")
    add("--images", type=Path, metavar="DIR", help="their folder (default: that of the labels)")
    add("-o", "--output", type=Path, default=Path("finetuned"), metavar="DIR", help="for the model")
    add("--check", action="store_true", help="only check the labels, and picture a few")
    add(
        "--model",
        default=Request.model,
        help="the top-down model to start from. The default, %(default)s, learns best, but it and "
        "the result are for research only. For any other use, give blaze (Apache-2.0)",
    )
    add("--checkpoint", help="its weights, unless they are shipped or published")
    add("--keep-joints", action="store_true", help="keep the model's joints that you did not label")
    add("--category", metavar="NAME", help="which skeleton to learn, if the labels have several")
    add("--subject", metavar="NAME", help="'person', or what else the boxes hold")
    held = "of the people, to score the result on (%(default)s)"
    add("--held-back", type=float, default=Request.held_back, metavar="SHARE", help=held)
    add("--steps", type=int, default=Request.steps, metavar="N", help="of 8 crops (%(default)s)")
    whole = "train the whole network, and not only its head (default: only for a new subject)"
    add("--train-backbone", action=BooleanOptionalAction, help=whole)
    add("--overwrite", action="store_true", help="replace an earlier model in the folder")


def run(options: Namespace) -> None:
    finetune(Request(**{field.name: getattr(options, field.name) for field in fields(Request)}))
