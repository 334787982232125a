"""Write a model as ONNX, from 8-bit crops to keypoints, and check it against PyTorch."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.deploy.exporting import export
from sepose.errors import InputError
from sepose.experiments.shared.contenders import Entry, Setting, load_contenders
from sepose.files import require_free
from sepose.loading.models import load_model

CHECKED_PEOPLE = 500


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", help="a config file, or the name of a shipped one")
    add("checkpoint")
    add("-o", "--output", type=Path, required=True, metavar="MODEL.onnx")
    add("--data-root", metavar="DIR", help="check on the test set here, not on rendered figures")
    add("--overwrite", action="store_true", help="replace the file if it exists")


def run(options: Namespace) -> None:
    if options.output.suffix.lower() != ".onnx" or options.output.is_dir():
        raise InputError(f"{options.output}: -o takes a file that ends in .onnx")
    require_free(options.output, options.overwrite)
    if options.data_root:
        entry = Entry("the model", options.config, options.checkpoint)
        (loaded,), _ = load_contenders([entry], Setting(data_root=options.data_root, device="cpu"))
        model, people = loaded.model, loaded.dataset
        inputs = [people[index]["inputs"] for index in range(min(len(people), CHECKED_PEOPLE))]
    else:
        model, inputs = load_model(options.config, options.checkpoint, "cpu"), []
    for name, weights in model.state_dict().items():
        if weights.isnan().any():  # the decoder would hide it, and the check would pass
            raise InputError(f"{options.checkpoint}: its {name} holds a NaN")
    print(export(model, options.output, inputs, options.overwrite))
